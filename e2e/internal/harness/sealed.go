package harness

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/lib/pq"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/seal"
)

// The helpers in this file are the only ones that know how an operation is stored.

// Stores reports whether any row of any table holds text: as text, as bytes, or inside a sealed value.
func (s *System) Stores(text string) bool {
	s.t.Helper()
	var tables, rows []string
	must(s.t, s.DB().Select(&tables, `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`))
	if len(tables) == 0 {
		s.t.Fatal("the database has no tables")
	}
	for i, table := range tables {
		tables[i] = `SELECT r::text FROM ` + pq.QuoteIdentifier(table) + ` r`
	}
	must(s.t, s.DB().Select(&rows, strings.Join(tables, " UNION ALL ")))
	for _, row := range rows {
		if strings.Contains(row, text) || strings.Contains(row, hex.EncodeToString([]byte(text))) {
			return true
		}
		for _, sealed := range sealedValue.FindAllStringSubmatch(row, -1) {
			if bytes.Contains(s.openAllParts(sealed[1]), []byte(text)) {
				return true
			}
		}
	}
	return false
}

// sealedValue matches a bytea that begins as a Zstandard frame does.
var sealedValue = regexp.MustCompile(`\\x(28b52ffd[0-9a-f]+)`)

func (s *System) openAllParts(inHex string) []byte {
	s.t.Helper()
	sealed, err := hex.DecodeString(inHex)
	must(s.t, err)
	parts := []*[]byte{new([]byte)}
	must(s.t, seal.Open(sealed, parts...))
	for seal.Open(sealed, parts...) == nil { // It fails once it is asked for one part too many.
		parts = append(parts, new([]byte))
	}
	var all []byte
	for _, part := range parts {
		all = append(all, *part...)
	}
	return all
}

// Record is an operation's stored JSON, and its events.
type Record struct {
	JSON   string
	Events []chain.Event

	content, result []byte
}

// Record reads that of the operation with this UUID.
func (s *System) Record(id string) Record {
	s.t.Helper()
	var sealed, record, packed, content, result []byte
	must(s.t, s.DB().Get(&sealed, `SELECT record FROM operations WHERE id = $1`, id))
	must(s.t, seal.Open(sealed, &record, &packed, &content, &result))
	events, err := audit.Unpack(uuid.MustParse(id), packed)
	must(s.t, err)
	return Record{string(record), events, content, result}
}

// EditRecord changes the record of an operation as a fault or an intruder would, and returns what puts it back.
// Unlike ReplaceRecord, it leaves the events' hashes as they are.
func (s *System) EditRecord(id string, edit func(*Record)) (repair func()) {
	s.t.Helper()
	store := func(r Record) {
		s.Tamper(`WITH open AS (UPDATE open_operations SET record = $2 WHERE id = $1) UPDATE history SET record = $2 WHERE id = $1`,
			id, seal.Seal([]byte(r.JSON), audit.Pack(nil, nil, r.Events), r.content, r.result))
	}
	was, edited := s.Record(id), s.Record(id)
	edit(&edited)
	store(edited)
	return func() { store(was) }
}

// sealFor links the events anew, as the chain of that operation.
func (r Record) sealFor(id string) (sealed []byte, size int) {
	var head chain.Head
	events := make([]chain.Event, len(r.Events))
	for i, event := range r.Events {
		event.Chain = id
		events[i] = head.Append(event)
	}
	encodedHead, _ := json.Marshal(head) // It has only plain fields.
	record := headMember.ReplaceAllLiteral([]byte(r.JSON), append([]byte(`"head":`), encodedHead...))
	packed := audit.Pack(nil, nil, events)
	return seal.Seal(record, packed, r.content, r.result), len(record) + len(packed)
}

var headMember = regexp.MustCompile(`"head":\{[^}]*\}`)

// ReplaceRecord stores another record for an open operation. It may have more events than the old one.
func (s *System) ReplaceRecord(id string, record Record) {
	s.t.Helper()
	had := len(s.Record(id).Events)
	sealed, size := record.sealFor(id)
	s.Tamper(`UPDATE open_operations SET record = $2, size = $3 WHERE id = $1`, id, sealed, size)
	for _, e := range s.Record(id).Events[had:] {
		s.Tamper(`INSERT INTO operation_events (at, operation, seq, kind, actor) VALUES ($1, $2, $3, $4, $5)`,
			e.At, id, e.Seq, e.Kind, e.Actor)
	}
}

const copySQL = `
	WITH copies AS (SELECT *, sha256(uuid_send(id)) AS hash
		FROM unnest($2::uuid[], $3::bytea[]) WITH ORDINALITY AS c (id, record, number)),
	stored AS (
		INSERT INTO history SELECT changed.* FROM history model, copies c, jsonb_populate_record(model, jsonb_build_object(
			'id', c.id, 'operation_id', c.id, 'record', c.record, 'fingerprint', c.hash,
			'business_key', CASE WHEN model.business_key IS NOT NULL THEN c.hash END)) AS changed
		WHERE model.id = $1 RETURNING *),
	listed AS (
		INSERT INTO operation_events SELECT at - c.number * interval '1 microsecond', c.id, seq, kind, actor, note
		FROM operation_events, copies c WHERE operation = $1 AND at = ANY($4::timestamptz[]))
	INSERT INTO history_changes SELECT 1, created_at, target, tool, state, milestones, waited FROM stored`

// CopyHistory stores count copies of a finished operation.
// Each has a newer UUID, a chain that verifies, and a fingerprint and a business key of its own.
// Its events are a microsecond before those of the last copy, since events are found by their times.
func (s *System) CopyHistory(model Operation, count int) {
	s.t.Helper()
	record := s.Record(model.ID)
	var times []time.Time
	for _, event := range record.Events {
		times = append(times, event.At)
	}
	ids, records := make([]string, count), make([][]byte, count)
	for i := range count {
		for j := range record.Events {
			record.Events[j].At = record.Events[j].At.Add(-time.Microsecond)
		}
		ids[i] = uuid.Must(uuid.NewV7()).String()
		records[i], _ = record.sealFor(ids[i])
	}
	s.Tamper(copySQL, model.ID, pq.Array(ids), pq.ByteaArray(records), pq.Array(times))
}

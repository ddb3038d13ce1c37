package audit

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/seal"
)

// An operation's events are packed, and sealed in its row after its record. The format is stored, and never changes.
// A hash is left out if it follows from the rest, as it does unless the log was changed before it was packed.
// The chain's head is in the record, so a later change still shows.

// Pack appends events to a packed chain. prev is the hash of that chain's last event.
func Pack(packed, prev []byte, events []Event) []byte {
	for _, e := range events {
		packed = seal.Join(packed,
			strconv.AppendInt(nil, int64(e.Seq), 10), strconv.AppendInt(nil, e.At.UnixMicro(), 10),
			[]byte(e.Kind), []byte(e.Actor), []byte(e.State), []byte(e.Digest), []byte(e.Note), e.StoredMessage,
			e.Evidence,
			unlessEqual(e.EvidenceHash, hashOfEvidence(e)), unlessEqual(e.Prev, prev), unlessEqual(e.Hash, e.Sum()))
		prev = e.Hash
	}
	return packed
}

// Unpack returns the events of an operation's packed chain, oldest first.
func Unpack(operation uuid.UUID, packed []byte) (events []Event, err error) {
	var prev []byte
	for len(packed) > 0 {
		e := Event{Chain: operation.String()}
		var seq, at, kind, actor, state, digest, note []byte
		packed, err = seal.Split(packed,
			&seq, &at, &kind, &actor, &state, &digest, &note, &e.StoredMessage, &e.Evidence, &e.EvidenceHash, &e.Prev,
			&e.Hash)
		if err != nil {
			return nil, err
		}
		// A damaged number is 0, which verification reports.
		e.Seq, _ = strconv.Atoi(string(seq))
		micros, _ := strconv.ParseInt(string(at), 10, 64)
		e.At = time.UnixMicro(micros).UTC()
		e.Kind, e.Actor, e.State = string(kind), string(actor), string(state)
		e.Digest, e.Note = string(digest), string(note)
		e.EvidenceHash = orElse(e.EvidenceHash, hashOfEvidence(e))
		e.Prev = orElse(e.Prev, prev)
		e.Hash = orElse(e.Hash, e.Sum())
		events = append(events, e)
		prev = e.Hash
	}
	return events, nil
}

func hashOfEvidence(e Event) []byte {
	if e.Evidence == nil {
		return nil
	}
	sum := sha256.Sum256(e.Evidence)
	return sum[:]
}

func unlessEqual(stored, derived []byte) []byte {
	if bytes.Equal(stored, derived) {
		return nil
	}
	return stored
}

func orElse(stored, derived []byte) []byte {
	if stored == nil {
		return derived
	}
	return stored
}

// sealedRow is an operation's record and events, as they are stored.
type sealedRow struct {
	ID     uuid.UUID
	Sealed []byte `db:"record"`
}

func (row sealedRow) open() (record []byte, events []Event, err error) {
	var packed []byte
	err = seal.Open(row.Sealed, &record, &packed)
	if err == nil {
		events, err = Unpack(row.ID, packed)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("read the events of operation %s: %w", row.ID, err)
	}
	return record, events, nil
}

// whole returns the sealed event that a row of the view `events` stands for.
// If that cannot be read, it returns the row, which has no hash and so does not verify.
func (row sealedRow) whole(e Event) Event {
	_, events, _ := row.open()
	for _, sealed := range events {
		if sealed.Seq == e.Seq {
			return sealed
		}
	}
	return e
}

// loadSealed returns the rows of those operations that exist, by their chains' names.
func loadSealed(ctx context.Context, db pg.DB, chains []string) (map[string]sealedRow, error) {
	var ids []uuid.UUID
	for _, name := range chains {
		if id, err := uuid.Parse(name); err == nil {
			ids = append(ids, id)
		}
	}
	var rows []sealedRow
	err := db.Select(ctx, &rows, `SELECT id, record FROM operations WHERE id = ANY($1::uuid[])`, pg.Array(ids))
	byChain := map[string]sealedRow{}
	for _, row := range rows {
		byChain[row.ID.String()] = row
	}
	return byChain, err
}

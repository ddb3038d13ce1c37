package store

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"golang.org/x/time/rate"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/seal"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/migrations"
	"github.com/countersign/countersign/ops/lifecycle"
)

// Migrate brings a database to this version's storage format.
func Migrate(ctx context.Context, db pg.DB, log *slog.Logger) error {
	move := func(ctx context.Context) error { return moveFormat2(ctx, db.AdHoc(), log) }
	return db.Migrate(ctx, pg.Migrations{
		Files: migrations.Files, Log: log, Before: map[int64]func(context.Context) error{migrations.EndOfFormat2: move},
	})
}

// moveFormat2 copies the operations of storage formats 1 and 2 in the order of their IDs, one transaction for each
// batch. So after an interruption it goes on from the highest ID that has arrived.
func moveFormat2(ctx context.Context, db pg.DB, log *slog.Logger) error {
	var at struct {
		Moved, Total int
		Last         uuid.UUID
	}
	err := db.Get(ctx, &at, `SELECT (SELECT count(*) FROM operations) AS moved,
		(SELECT count(*) FROM format_2_operations) AS total,
		(SELECT id FROM operations ORDER BY id DESC LIMIT 1) AS last`)
	if err != nil || at.Total == 0 {
		return err
	}
	progress := rate.Sometimes{Interval: 5 * time.Second}
	for {
		progress.Do(func() { log.Info("moving operations to storage format 3", "moved", at.Moved, "of", at.Total) })
		batch, err := readFormat2(ctx, db, at.Last)
		if err != nil {
			return err
		}
		if len(batch.writes) == 0 {
			return db.Exec(ctx, countSQL+`; TRUNCATE history_changes; ANALYZE open_operations, revisions,
				operation_events, stream_events`)
		}
		if err := db.Tx(ctx, func(tx pg.DB) error { return batch.store(ctx, tx) }); err != nil {
			return err
		}
		at.Moved += len(batch.writes)
		at.Last = batch.writes[len(batch.writes)-1].ID
	}
}

// format2Batch is some operations, ready to be stored.
type format2Batch struct {
	writes   []*Write
	replaced *pg.Columns
	// receipts are those of the erased operations, whose results format 2 did not erase at their targets.
	receipts []Receipt
}

var replacedShape = pg.Shape{
	"operation uuid", "number bigint", "size bigint", "has_other_params bool", "fingerprint bytea", "content bytea",
}

type format2Revision struct {
	Operation            uuid.UUID
	Number               int
	Fingerprint, Content []byte
}

// format2SQL reads up to 1,000 operations, and fewer if they are large. Their values are not sealed.
const format2SQL = `
	SELECT id, agent, operation_id, tool, run, created_at, state, target, revision, record::text, result,
		ARRAY(SELECT milestone FROM format_2_milestones
			WHERE milestone = ANY($2::text[]) AND operation = id) AS milestones,
		(SELECT waited FROM format_2_milestones WHERE milestone = 'approved' AND operation = id) AS waited
	FROM (SELECT *, sum(size) OVER (ROWS UNBOUNDED PRECEDING) - size AS bytes_before FROM (
		SELECT *, octet_length(record::text) + coalesce(octet_length(result), 0)
			+ (SELECT coalesce(sum(octet_length(content)), 0) FROM format_2_revisions WHERE operation = id) AS size
		FROM format_2_operations WHERE id > $1 ORDER BY id LIMIT 1000) AS found) AS measured
	WHERE bytes_before < 8000000 ORDER BY id`

func readFormat2(ctx context.Context, db pg.DB, after uuid.UUID) (batch format2Batch, err error) {
	rare := slices.DeleteFunc(lifecycle.MilestoneNames(), func(name string) bool {
		return name == string(lifecycle.WasApproved)
	})
	rows, err := selectRows(ctx, db, format2SQL, after, pg.Array(rare))
	if len(rows) == 0 {
		return batch, err
	}
	first, last := rows[0].ID, rows[len(rows)-1].ID
	var revisions []format2Revision
	err = db.Select(ctx, &revisions, `SELECT operation, number, fingerprint, content FROM format_2_revisions
		WHERE operation BETWEEN $1 AND $2 ORDER BY operation, number`, first, last)
	if err != nil {
		return batch, err
	}
	var events []audit.Event
	err = db.Select(ctx, &events, `SELECT `+audit.Columns+` FROM format_2_events WHERE chain BETWEEN $1 AND $2
		ORDER BY chain, seq`, first, last)
	if err != nil {
		return batch, err
	}
	revisionsOf, eventsOf := map[uuid.UUID][]format2Revision{}, map[string][]audit.Event{}
	for _, r := range revisions {
		revisionsOf[r.Operation] = append(revisionsOf[r.Operation], r)
	}
	for _, e := range events {
		eventsOf[e.Chain] = append(eventsOf[e.Chain], e)
	}
	batch.replaced = pg.NewColumns(len(replacedShape))
	for _, r := range rows {
		batch.add(r, revisionsOf[r.ID], eventsOf[r.ID.String()])
	}
	return batch, nil
}

// add keeps the bytes of the record and the content as they are, even if they cannot be read.
func (b *format2Batch) add(r *row, revisions []format2Revision, events []audit.Event) {
	o, record := r.withoutRecord(), r.Record
	if err := decodeRecord(o, record); err != nil {
		markUnreadable(o, err)
	} else if fillFormat1(o) {
		record = lifecycle.Encode(&o.Record)
	}
	var content []byte
	for i, revision := range revisions {
		if revision.Number == o.RevisionNumber {
			content = revision.Content
			continue
		}
		hasOtherParams := i+1 < len(revisions) && !slices.Equal(revision.Fingerprint, revisions[i+1].Fingerprint)
		b.replaced.Add(o.ID, revision.Number, len(revision.Content), hasOtherParams, revision.Fingerprint,
			seal.Seal(revision.Content))
	}
	if o.Erased && len(o.Attempts) > 0 {
		b.receipts = append(b.receipts, Receipt{Target: o.Target, Marker: o.Marker})
	}
	o.Result = r.Result
	if decodeIfAny(content, &o.Revision) != nil { // Only the search's text is made from it.
		o.Revision = nil
	}
	w := &Write{Change: &lifecycle.Change{Operation: o, Events: events, Revised: true}}
	w.sealAs(record, audit.Pack(nil, nil, events), content)
	b.writes = append(b.writes, w)
}

// fillFormat1 derives what storage format 1 did not keep: an attempt's target, and whether it was accepted.
func fillFormat1(o *lifecycle.Operation) (hasChanged bool) {
	for i := range o.Attempts {
		if a := &o.Attempts[i]; a.Target == "" {
			statusAccepts := a.Status/100 == 2 || slices.Contains([]int{301, 302, 303, 409}, a.Status)
			a.Accepted = a.Accepted || a.Outcome == target.Unknown && statusAccepts
			a.Target = o.Target
			hasChanged = true
		}
	}
	if o.Doubt != nil && o.Doubt.Target == "" {
		o.Doubt.Target = o.Target
		hasChanged = true
	}
	return hasChanged
}

// keptColumns are copied from the old row, so that one whose record cannot be read still holds its key and its twins.
var keptColumns = map[string]string{
	"version": "", "since": "", "fingerprint": "", "attempts": "", "audience": "", "erased": "", "business_key": "",
	"key_held_until": "", "expires_at": "", "due_at": "", "alarm_at": "", "lease_until": "", "needs_operator": "",
	"serial_key": "", "delegations": "",
	"doubted_until": `CASE WHEN o.in_doubt THEN 'infinity'
		WHEN o.state <> ALL('{failed,rejected,denied,expired,cancelled}') THEN o.doubt_ended_at END`,
}

func (b *format2Batch) store(ctx context.Context, tx pg.DB) error {
	for _, to := range []table{openTable, historyTable} {
		q := &statement{route: route{to: to}}
		q.writes = slices.DeleteFunc(slices.Clone(b.writes), func(w *Write) bool { return w.route().to != to })
		if len(q.writes) == 0 {
			continue
		}
		changes, l := q.changes()
		var values []string
		for name := range strings.SplitSeq(l.names, ", ") {
			if value, isKept := keptColumns[name]; isKept {
				values = append(values, cmp.Or(value, "o."+name)+` AS `+name)
			} else {
				values = append(values, "c."+name)
			}
		}
		stored := `SELECT ` + strings.Join(values, ", ") + `
			FROM changes c, LATERAL (SELECT * FROM format_2_operations WHERE id = c.id OFFSET 0) AS o`
		parts := slices.Concat([]string{changes, stored, listEvents(q)}, q.insertions(l))
		if err := tx.Exec(ctx, with(parts), q.Args...); err != nil {
			return err
		}
	}
	if err := tx.Exec(ctx, `INSERT INTO revisions `+replacedShape.Unnest(1), pg.Args(b.replaced)...); err != nil {
		return err
	}
	return noteReceiptsToErase(ctx, tx, b.receipts)
}

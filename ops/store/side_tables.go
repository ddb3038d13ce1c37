package store

import (
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/seal"
	"github.com/countersign/countersign/ops/lifecycle"
)

// sideTables are what a change can write beside its operation. Each gives one part of the statement, or "".
var sideTables = []func(*statement) string{
	listEvents, keepReplacedRevisions, queueNotices, countAttempts, noteOwnWrites, takeCharges, giveGrants,
	takeRunSteps, useGrants, freeReadSlots, noteReplies, noteFollowedLinks,
}

func listEvents(q *statement) string {
	rows := q.rows(audit.ListingShape, func(rows *pg.Columns, w *Write) {
		for _, e := range w.Events {
			audit.AddListing(rows, w.ID, e)
		}
	})
	return around(`INSERT INTO operation_events
		SELECT at, operation, seq, kind, actor, nullif(note, '') FROM`, rows, ifStored)
}

// keepReplacedRevisions reads each operation's row as it was before the statement.
func keepReplacedRevisions(q *statement) string {
	rows := q.rows(pg.Shape{"operation uuid", "fingerprint bytea", "size bigint", "content bytea"},
		func(rows *pg.Columns, w *Write) {
			if w.Revised && w.RevisionNumber > 1 {
				rows.Add(w.ID, w.Fingerprint, w.Row.ContentSize, seal.Seal(w.Row.SmallContent))
			}
		})
	return around(`INSERT INTO revisions
		SELECT o.id, o.revision, r.size, o.fingerprint <> r.fingerprint, o.fingerprint,
			coalesce(r.content, o.content) FROM`,
		rows, `, LATERAL (SELECT * FROM operations WHERE id = r.operation OFFSET 0) AS o`+ifStored)
}

func queueNotices(q *statement) string {
	shape := pg.Shape{"operation uuid", "id uuid", "channel text", "notice text", "summary text"}
	rows := q.rows(shape, func(rows *pg.Columns, w *Write) {
		for _, n := range q.config.Outbox(w.Change) {
			rows.Add(w.ID, lifecycle.NewID(w.Now), n.Channel, string(n.JSON), pg.NullIfZero(chain.Storable(n.Summary)))
		}
	})
	return around(`INSERT INTO outbox (id, operation, channel, notice, summary, created_at, due_at)
		SELECT id, operation, channel, notice::json, summary, statement_timestamp(), statement_timestamp() FROM`, rows,
		ifStored)
}

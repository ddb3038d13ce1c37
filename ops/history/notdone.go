package history

import (
	"context"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// notDoneSQL is the FROM and WHERE for the writes that were approved and have lately ended without success, of those
// that a person decided or asked for. tags is the placeholder for their own tags, and period an interval.
func notDoneSQL(tags, period string) string {
	return `FROM history o WHERE ` + goneWrong + ` AND o.since > statement_timestamp() - ` + period + `
		AND 'not_done' = ANY(o.milestones) AND o.state || '' <> 'succeeded' AND o.audience && ` + tags + `::text[]`
}

// goneWrong is spelled as the index of that name spells it.
const goneWrong = `o.milestones && '{duplicate,not_confirmed,not_done}'`

// ownTags are shared with the operations that v has decided or asked for, or that were decided in v's name.
func (v Reader) ownTags() any { return pg.Array(approvals.RequesterTags(&v.Person)) }

// NotDone returns the writes that v had a part in, which were approved, and have ended without success within DuplicatesFor.
func (r *Reports) NotDone(ctx context.Context, v Reader) ([]*lifecycle.Operation, error) {
	return r.findBrief(ctx, `SELECT o.id, o.size `+notDoneSQL("$1", "make_interval(secs => $2)")+`
		ORDER BY o.since DESC LIMIT $3`, v.ownTags(), DuplicatesFor.Seconds(), DefaultPageSize)
}

package history

import (
	"cmp"
	"context"
	"slices"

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
func (v Viewer) ownTags() any { return pg.Array(approvals.RequesterTags(&v.Person)) }

// FollowUps are the writes that ended within DuplicatesFor, and did not go as they were approved.
type FollowUps struct {
	// Duplicates and NotConfirmed leave out what has been undone.
	Duplicates, NotConfirmed []*lifecycle.Brief
	// NotDone ended without success, and the viewer decided or asked for them.
	NotDone []*lifecycle.Brief
}

// FollowUps returns the latest of each kind that v may see.
func (r *Reader) FollowUps(ctx context.Context, v Viewer) (FollowUps, error) {
	duplicates, duplicatesErr := r.recentlyReached(ctx, v, lifecycle.HadDuplicate)
	notConfirmed, notConfirmedErr := r.recentlyReached(ctx, v, lifecycle.WasNotConfirmed)
	notDone, err := r.findBrief(ctx, `SELECT o.id, o.size `+notDoneSQL("$1", "make_interval(secs => $2)")+`
		ORDER BY o.since DESC LIMIT $3`, v.ownTags(), DuplicatesFor.Seconds(), DefaultPageSize)
	return FollowUps{
		Duplicates:   slices.DeleteFunc(duplicates, func(o *lifecycle.Brief) bool { return o.CopiesLeft() <= 1 }),
		NotConfirmed: slices.DeleteFunc(notConfirmed, (*lifecycle.Brief).IsUndone),
		NotDone:      notDone,
	}, cmp.Or(duplicatesErr, notConfirmedErr, err)
}

// recentlyReached returns the latest that v may see of those that ended within DuplicatesFor with that milestone.
func (r *Reader) recentlyReached(ctx context.Context, v Viewer, m lifecycle.Milestone) ([]*lifecycle.Brief, error) {
	return r.findBrief(ctx, `WITH reached AS MATERIALIZED (SELECT id, size, audience FROM operations o
			WHERE `+goneWrong+` AND $5 = ANY(milestones) AND since > statement_timestamp() - make_interval(secs => $1))
		SELECT id, size FROM reached WHERE $2 OR audience && $3::text[] ORDER BY id DESC LIMIT $4`,
		DuplicatesFor.Seconds(), v.SeesAll(), pg.Array(approvals.ViewerTags(v.Person)), DefaultPageSize, string(m))
}

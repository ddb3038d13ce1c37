package history

import (
	"cmp"
	"context"
	"slices"
	"time"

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

// FollowUps are the writes of the last DuplicatesFor whose outcomes a person should learn.
type FollowUps struct {
	// Duplicates and NotConfirmed leave out what has been undone.
	Duplicates, NotConfirmed []*lifecycle.Brief
	// NotDone ended without success, and the viewer decided or asked for them.
	NotDone []*lifecycle.Brief
	// Approved are the latest others that the viewer approved, whatever has become of them.
	Approved []*lifecycle.Brief
}

// FollowUps returns the latest of each kind that v may see.
func (r *Reader) FollowUps(ctx context.Context, v Viewer, now time.Time) (FollowUps, error) {
	duplicates, duplicatesErr := r.recentlyReached(ctx, v, lifecycle.HadDuplicate)
	notConfirmed, notConfirmedErr := r.recentlyReached(ctx, v, lifecycle.WasNotConfirmed)
	notDone, err := r.findBrief(ctx, `SELECT o.id, o.size `+notDoneSQL("$1", "make_interval(secs => $2)")+`
		ORDER BY o.since DESC LIMIT $3`, v.ownTags(), DuplicatesFor.Seconds(), DefaultPageSize)
	approved, approvedErr := r.latelyApproved(ctx, v, now)
	return FollowUps{
		Approved:     approved,
		Duplicates:   slices.DeleteFunc(duplicates, func(o *lifecycle.Brief) bool { return o.CopiesLeft() <= 1 }),
		NotConfirmed: slices.DeleteFunc(notConfirmed, (*lifecycle.Brief).IsUndone),
		NotDone:      notDone,
	}, cmp.Or(duplicatesErr, notConfirmedErr, approvedErr, err)
}

// A person's inbox follows their last approvedShown approvals, among the last approvedAmong writes that concern them.
const approvedShown, approvedAmong = 5, 200

// latelyApproved leaves out those that the inbox lists as unknown or as not done.
func (r *Reader) latelyApproved(
	ctx context.Context, v Viewer, now time.Time,
) (approved []*lifecycle.Brief, err error) {
	var rows []listed
	err = r.db.AdHoc().Select(ctx, &rows, `SELECT id, size FROM (
		SELECT id, size, since FROM operations o
		WHERE `+forLists+` AND o.id >= $1 AND o.audience && $2::text[] AND NOT o.is_read
			AND (o.state = 'pending' OR o.waited IS NOT NULL AND o.state IN ('queued', 'executing', 'succeeded'))
		ORDER BY o.id DESC LIMIT $3) AS latest ORDER BY since DESC`,
		lifecycle.FirstIDAt(now.Add(-DuplicatesFor)), v.ownTags(), approvedAmong)
	// The tags do not tell what v approved from what was asked for v, so the records are read until there are enough.
	for chunk := range slices.Chunk(rows, 2*approvedShown) {
		found, err := r.loadBrief(ctx, chunk)
		found = slices.DeleteFunc(found, func(o *lifecycle.Brief) bool { return !v.HasApproved(o) })
		approved = append(approved, found...)
		if err != nil || len(approved) >= approvedShown {
			return approved[:min(len(approved), approvedShown)], err
		}
	}
	return approved, err
}

// HasApproved reports whether o's current revision has an approval that v gave, or that was given in v's name.
func (v Viewer) HasApproved(o *lifecycle.Brief) bool {
	return slices.ContainsFunc(o.Ballot.Given, func(a approvals.Approval) bool {
		return a.By.Key() == v.Key() || a.For != nil && a.For.Key() == v.Key()
	})
}

// recentlyReached returns the latest that v may see of those that ended within DuplicatesFor with that milestone.
func (r *Reader) recentlyReached(ctx context.Context, v Viewer, m lifecycle.Milestone) ([]*lifecycle.Brief, error) {
	return r.findBrief(ctx, `WITH reached AS MATERIALIZED (SELECT id, size, audience FROM operations o
			WHERE `+goneWrong+` AND $5 = ANY(milestones) AND since > statement_timestamp() - make_interval(secs => $1))
		SELECT id, size FROM reached WHERE $2 OR audience && $3::text[] ORDER BY id DESC LIMIT $4`,
		DuplicatesFor.Seconds(), v.SeesAll(), pg.Array(approvals.ViewerTags(v.Person)), DefaultPageSize, string(m))
}

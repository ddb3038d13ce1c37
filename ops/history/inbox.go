package history

import (
	"context"
	"time"

	"github.com/lib/pq"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// InboxSize is how many rows of each queue the inbox shows, and so the largest batch.
const InboxSize = MaxPageSize

// The queues are read from the table of open work, so their cost does not grow with history.
const (
	// For someone who covers for others, $5 and $6 have the tags that ask and that bar each seat, their own included.
	toApprove = `o.state = 'pending' AND o.audience && $1::text[] AND NOT o.audience && $2::text[]
		AND ($5::text[] IS NULL OR EXISTS (SELECT FROM unnest($5::text[], $6::text[]) AS seat(asks, bars)
			WHERE o.audience && asks::text[] AND NOT o.audience && bars::text[]))`
	inDoubt = `o.state = 'unknown' AND ($3 OR o.audience && $4::text[])`
)

// Counts is what waits for one person.
type Counts struct {
	Pending, Unknown, NeedsOperator int
	// Newest is when the latest of them arrived. LastNotDone is when a write that they approved last came to nothing.
	Newest, LastNotDone time.Time
	// ExecutorAlive is false when no replica on the configuration in charge has been heard from lately.
	ExecutorAlive bool
	// IncidentIsOpen is set while the database may have forgotten writes that agents could replay.
	IncidentIsOpen bool
	Now            time.Time
}

// NeedingAction counts what v can act on.
func (c Counts) NeedingAction(v Viewer) int {
	if v.Operator {
		return c.Pending + c.NeedsOperator
	}
	return c.Pending
}

// Inbox is what waits for one person, most urgent first.
type Inbox struct{ Pending, Unknown []*lifecycle.Brief }

func (v Viewer) queueArguments() []any {
	own, seats := approvals.GroupTags(v.Person), pg.NewColumns(2)
	addSeat := func(asks, bars []string) {
		asksLiteral, _ := pq.StringArray(asks).Value() // Neither can fail.
		barsLiteral, _ := pq.StringArray(bars).Value()
		seats.Add(asksLiteral, barsLiteral)
	}
	for _, cover := range v.Covers {
		addSeat(approvals.GroupTags(cover.Giver), approvals.CoverExclusionTags(v.Person, cover.Giver))
	}
	if !seats.Empty() {
		addSeat(own, []string{})
	}
	return append([]any{
		pg.Array(append(own, v.coveredTags()...)), pg.Array(approvals.ExclusionTags(v.Person)),
		v.SeesAll(), pg.Array(approvals.ViewerTags(v.Person)),
	}, pg.Args(seats)...)
}

// Counts counts what waits for v.
func (r *Reader) Counts(ctx context.Context, v Viewer) (counts Counts, err error) {
	err = r.db.Get(ctx, &counts, `
		SELECT p.pending, u.unknown, u.needs_operator, greatest(p.newest, u.newest, 'epoch') AS newest,
			coalesce(n.newest, 'epoch') AS last_not_done, statement_timestamp() AS now,
			`+store.ExecutorAliveSQL+` AS executor_alive, `+incidentIsOpen+`
		FROM (SELECT count(*) AS pending, max(since) AS newest FROM open_operations o WHERE `+toApprove+`) AS p,
			(SELECT count(*) AS unknown, count(*) FILTER (WHERE needs_operator) AS needs_operator, max(since) AS newest
				FROM open_operations o WHERE `+inDoubt+`) AS u,
			(SELECT max(o.since) AS newest `+notDoneSQL("$7", "interval '1 day'")+`) AS n`,
		append(v.queueArguments(), v.ownTags())...)
	return counts, err
}

// Inbox returns up to limit of each of v's queues.
func (r *Reader) Inbox(ctx context.Context, v Viewer, limit int) (inbox Inbox, err error) {
	found, err := r.findBrief(ctx, `
		(`+selectOpenListed+` WHERE `+toApprove+` ORDER BY o.expires_at, o.created_at LIMIT $7) UNION ALL
		(`+selectOpenListed+` WHERE `+inDoubt+` ORDER BY o.needs_operator DESC, o.created_at LIMIT $7)`,
		append(v.queueArguments(), limit)...)
	for _, o := range found {
		switch o.State {
		case lifecycle.Pending:
			inbox.Pending = append(inbox.Pending, o)
		case lifecycle.Unknown:
			inbox.Unknown = append(inbox.Unknown, o)
		default: // It has moved on since it was found.
		}
	}
	return inbox, err
}

// DuplicatesFor is how long a duplicate or an unconfirmed write stays in the inbox, since we never learn of its repair.
const DuplicatesFor = 7 * 24 * time.Hour

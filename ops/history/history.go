package history

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/lifecycle"
)

var errNoRevision = fault.New(fault.NotFound, msg.NoSuchRevision)

// History lists an operation's revisions, oldest first: revision n is at index n-1.
type History []HistoryEntry

// HistoryEntry is one revision, without its content.
type HistoryEntry struct {
	Digest string          `db:"digest"`
	Cause  lifecycle.Cause `db:"cause"`
	// Approved and Authored say whether the viewer approved it, and whether their edit made it.
	Approved bool `db:"approved"`
	Authored bool `db:"authored"`
}

// latest returns the number of the last revision that matches, or 0.
func (h History) latest(matches func(HistoryEntry) bool) int {
	for i, entry := range slices.Backward(h) {
		if matches(entry) {
			return i + 1
		}
	}
	return 0
}

// history reads the event log, in which the first event to carry a digest is the one that made that revision.
func (r *Reports) history(ctx context.Context, v Reader, o *lifecycle.Operation) (h History, err error) {
	err = r.db.Select(ctx, &h, `
		SELECT digest, (array_agg(kind ORDER BY seq))[1] AS cause,
			bool_or(kind = $4 AND split_part(actor, ' ', 1) = $3) AS approved,
			bool_or(kind = $5 AND split_part(actor, ' ', 1) = $3) AS authored
		FROM events WHERE chain = $1 AND seq <= $2 AND digest <> '' GROUP BY digest ORDER BY min(seq)`,
		o.ID.String(), o.Head.Seq, v.actorID(), lifecycle.KindApproved, string(lifecycle.CauseEdited))
	return h, err
}

// WithChanges adds to d the earlier revisions that v needs to compare it with.
// seen is the digest that v's form or link carried, or empty.
func (r *Reports) WithChanges(ctx context.Context, v Reader, d Detail, seen string) (_ Detail, err error) {
	if d.RevisionNumber == 1 || d.Revision == nil {
		return d, nil
	}
	if d.History, err = r.history(ctx, v, d.Operation); err != nil {
		return d, err
	}
	earlier := func(matches func(HistoryEntry) bool) (*lifecycle.Revision, error) {
		if number := d.History.latest(matches); number < d.RevisionNumber {
			return r.revision(ctx, d.ID, number)
		}
		return nil, nil
	}
	if d.LastApproved, err = earlier(func(e HistoryEntry) bool { return e.Approved }); err != nil {
		return d, err
	}
	if d.LastApproved != nil && d.LastApproved.Digest == seen {
		d.LastSeen = d.LastApproved
	} else if d.LastSeen, err = earlier(func(e HistoryEntry) bool { return e.Digest == seen }); err != nil {
		return d, err
	}
	if d.LastSeen == nil && d.LastApproved == nil {
		d.LastSeen, err = earlier(func(e HistoryEntry) bool { return e.Authored })
	}
	if err != nil || d.LastSeen != nil || d.LastApproved != nil {
		return d, err
	}
	d.Original, err = r.revision(ctx, d.ID, 1)
	if err == nil && d.RevisionNumber > 2 {
		d.Previous, err = r.revision(ctx, d.ID, d.RevisionNumber-1)
	}
	return d, err
}

// Comparison is any two revisions of an operation.
type Comparison struct {
	*lifecycle.Operation
	History  History
	From, To *lifecycle.Revision
}

// Compare returns two revisions of o. If to is 0, it is the current one; if from is 0, it is the first.
func (r *Reports) Compare(ctx context.Context, v Reader, o *lifecycle.Operation, from, to int) (c Comparison, err error) {
	c.Operation = o
	if to == 0 {
		to = c.RevisionNumber
	}
	if from == 0 {
		from = 1
	}
	if c.From, err = r.Revision(ctx, c.Operation, from); err != nil {
		return c, err
	}
	if c.To, err = r.Revision(ctx, c.Operation, to); err != nil {
		return c, err
	}
	c.History, err = r.history(ctx, v, c.Operation)
	return c, err
}

// Revision returns one revision of o.
func (r *Reports) Revision(ctx context.Context, o *lifecycle.Operation, number int) (found *lifecycle.Revision, err error) {
	if number == o.RevisionNumber {
		found = o.Revision
	} else if number < o.RevisionNumber {
		found, err = r.revision(ctx, o.ID, number)
	}
	if found == nil && err == nil {
		return nil, errNoRevision
	}
	return found, err
}

// revision returns nil if there is no such revision, or its content was erased.
func (r *Reports) revision(ctx context.Context, id uuid.UUID, number int) (found *lifecycle.Revision, err error) {
	if number < 1 {
		return nil, nil
	}
	var content []byte
	err = r.db.Get(ctx, &content, `SELECT content FROM revisions WHERE operation = $1 AND number = $2`, id, number)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err == nil && content != nil {
		err = json.Unmarshal(content, &found)
	}
	return found, err
}

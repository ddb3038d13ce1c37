package history

import (
	"context"
	"slices"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/lifecycle"
)

var errNoRevision = fault.New(fault.NotFound, msg.NoSuchRevision)

// History lists an operation's revisions, oldest first: revision n is at index n-1.
type History []HistoryEntry

// HistoryEntry is one revision, without its content.
type HistoryEntry struct {
	Digest string
	Cause  lifecycle.Cause
	// Approved and Authored say whether the viewer approved it, and whether their edit made it.
	Approved bool
	Authored bool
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

// revisionsOf reads o's events, in which the first to carry a digest is the one that made that revision.
func revisionsOf(v Reader, o *lifecycle.Operation) (h History, err error) {
	events, err := audit.Unpack(o.ID, o.Row.Events)
	for _, e := range events {
		if len(h) == 0 || h[len(h)-1].Digest != e.Digest {
			h = append(h, HistoryEntry{Digest: e.Digest, Cause: lifecycle.Cause(e.Kind)})
		}
		entry := &h[len(h)-1]
		entry.Approved = entry.Approved || v.did(e, lifecycle.KindApproved)
		entry.Authored = entry.Authored || v.did(e, string(lifecycle.CauseEdited))
	}
	return h, err
}

// WithChanges adds to d the earlier revisions that v needs to compare it with.
// seen is the digest that v's form or link carried, or empty.
func (r *Reports) WithChanges(ctx context.Context, v Reader, d Detail, seen string) (_ Detail, err error) {
	if d.RevisionNumber == 1 || d.Revision == nil {
		return d, nil
	}
	if d.History, err = revisionsOf(v, d.Operation); err != nil {
		return d, err
	}
	earlier := func(matches func(HistoryEntry) bool) (*lifecycle.Revision, error) {
		if number := d.History.latest(matches); number < d.RevisionNumber {
			return r.store.Revision(ctx, d.ID, number)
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
	d.Original, err = r.store.Revision(ctx, d.ID, 1)
	if err == nil && d.RevisionNumber > 2 {
		d.Previous, err = r.store.Revision(ctx, d.ID, d.RevisionNumber-1)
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
	c.History, err = revisionsOf(v, c.Operation)
	return c, err
}

// Revision returns one revision of o.
func (r *Reports) Revision(ctx context.Context, o *lifecycle.Operation, number int) (found *lifecycle.Revision, err error) {
	if number == o.RevisionNumber {
		found = o.Revision
	} else if number < o.RevisionNumber {
		found, err = r.store.Revision(ctx, o.ID, number)
	}
	if found == nil && err == nil {
		return nil, errNoRevision
	}
	return found, err
}

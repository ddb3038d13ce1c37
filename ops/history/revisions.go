package history

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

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
func revisionsOf(v Viewer, o *lifecycle.Operation) (h History, err error) {
	events, err := audit.Unpack(o.ID, o.Row.Events)
	for _, e := range events {
		if len(h) == 0 || h[len(h)-1].Digest != e.Digest {
			h = append(h, HistoryEntry{Digest: e.Digest, Cause: lifecycle.Cause(e.Kind)})
		}
		entry := &h[len(h)-1]
		entry.Approved = entry.Approved || v.did(e, msg.KindApproved)
		entry.Authored = entry.Authored || v.did(e, string(lifecycle.CauseEdited))
	}
	return h, err
}

// withChanges adds to d the earlier revisions that v needs to compare it with.
// seen is the digest that v's form or link carried, or empty.
func (r *Reader) withChanges(ctx context.Context, v Viewer, d Detail, seen string) (_ Detail, err error) {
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

// Compare returns two revisions of an operation that v may see. A from of 0 is the first, and a to of 0 the current.
func (r *Reader) Compare(ctx context.Context, v Viewer, id uuid.UUID, from, to int) (c Comparison, err error) {
	c.Operation, err = r.Get(v, id)
	if err != nil {
		return c, err
	}
	c.From, err = r.revision(ctx, c.Operation, cmp.Or(from, 1))
	if err != nil {
		return c, err
	}
	c.To, err = r.revision(ctx, c.Operation, cmp.Or(to, c.RevisionNumber))
	if err != nil {
		return c, err
	}
	c.History, err = revisionsOf(v, c.Operation)
	return c, err
}

// Revision returns one revision of an operation that v may see.
func (r *Reader) Revision(ctx context.Context, v Viewer, id uuid.UUID, number int) (*lifecycle.Revision, error) {
	o, err := r.Get(v, id)
	if err != nil {
		return nil, err
	}
	return r.revision(ctx, o, number)
}

func (r *Reader) revision(ctx context.Context, o *lifecycle.Operation, number int) (found *lifecycle.Revision, err error) {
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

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

// addChanges adds to d the earlier revisions that v needs to compare it with.
// seen is the digest that v's form or link carried, or empty.
func (r *Reader) addChanges(ctx context.Context, v Viewer, d *Detail, seen string) (err error) {
	if d.RevisionNumber == 1 || d.Revision == nil {
		return nil
	}
	d.History, err = revisionsOf(v, d.Operation)
	// earlier returns nil for the current revision, for 0, and after an error.
	earlier := func(number int) (found *lifecycle.Revision) {
		if err == nil && 0 < number && number < d.RevisionNumber {
			found, err = r.store.Revision(ctx, d.ID, number)
		}
		return found
	}
	d.LastApproved = earlier(d.History.latest(func(e HistoryEntry) bool { return e.Approved }))
	d.LastSeen = d.LastApproved
	if d.LastSeen == nil || d.LastSeen.Digest != seen {
		d.LastSeen = earlier(d.History.latest(func(e HistoryEntry) bool { return e.Digest == seen }))
	}
	if d.LastSeen == nil && d.LastApproved == nil {
		d.LastSeen = earlier(d.History.latest(func(e HistoryEntry) bool { return e.Authored }))
	}
	if d.LastSeen == nil && d.LastApproved == nil {
		d.Original = earlier(1)
		if d.RevisionNumber > 2 {
			d.Previous = earlier(d.RevisionNumber - 1)
		}
	}
	return err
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
	var fromErr, toErr error
	c.From, fromErr = r.revision(ctx, c.Operation, cmp.Or(from, 1))
	c.To, toErr = r.revision(ctx, c.Operation, cmp.Or(to, c.RevisionNumber))
	c.History, err = revisionsOf(v, c.Operation)
	return c, cmp.Or(fromErr, toErr, err)
}

// Revision returns one revision of an operation that v may see.
func (r *Reader) Revision(ctx context.Context, v Viewer, id uuid.UUID, number int) (*lifecycle.Revision, error) {
	o, err := r.Get(v, id)
	if err != nil {
		return nil, err
	}
	return r.revision(ctx, o, number)
}

func (r *Reader) revision(ctx context.Context, o *lifecycle.Operation, n int) (found *lifecycle.Revision, err error) {
	if n == o.RevisionNumber {
		found = o.Revision
	} else if n < o.RevisionNumber {
		found, err = r.store.Revision(ctx, o.ID, n)
	}
	if found == nil && err == nil {
		return nil, fault.New(fault.NotFound, msg.NoSuchRevision)
	}
	return found, err
}

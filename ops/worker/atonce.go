package worker

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/countersign/countersign/internal/batch"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// errBatchRefused says that the database refused a batch of submissions on account of one of them.
var errBatchRefused = errors.New("the batch was refused")

// SaveAndSend stores an approval. If it is the last one and the target has room, the
// same commit begins the first attempt, and this replica sends it. Otherwise a later Claim will.
func (d *Dispatcher) SaveAndSend(approval *lifecycle.Change) error {
	if !lifecycle.CanBeginAtOnce(approval, d.checker.Tool(approval.Operation)) {
		return d.store.Save(approval)
	}
	ownErr, batchErr := d.lanes[approval.Target].approvals.Do(approval)
	return cmp.Or(batchErr, ownErr)
}

// InsertAndSend is SaveAndSend for a new operation. Its errors are those of store.Insert.
func (d *Dispatcher) InsertAndSend(n store.InsertRequest) error {
	if lifecycle.CanBeginAtOnce(n.Change, d.checker.Tool(n.Operation)) {
		ownErr, batchErr := d.submissionsOf(store.Locks{Target: n.Target, Agent: n.Agent}).Do(n)
		if !errors.Is(batchErr, errBatchRefused) {
			return cmp.Or(batchErr, ownErr)
		}
	}
	return d.store.Insert(n)
}

func (d *Dispatcher) submissionsOf(locks store.Locks) *batch.Batcher[store.InsertRequest, error] {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.submissions[locks] == nil {
		d.submissions[locks] = batch.NewSized(d.beginSubmitted, store.InsertRequest.Size)
	}
	return d.submissions[locks]
}

// beginSubmitted stores a batch of one agent's submissions for one target.
func (d *Dispatcher) beginSubmitted(ctx context.Context, newcomers []store.InsertRequest) (errs []error, err error) {
	_, err = d.beginAtOnce(ctx, store.Locks{Target: newcomers[0].Target, Agent: newcomers[0].Agent}, func(l *store.Locked) (admitted []*lifecycle.Change, err error) {
		admitted, errs, err = l.Admit(ctx, newcomers)
		return admitted, err
	})
	if store.IsBadRow(err) && len(newcomers) > 1 {
		return nil, errBatchRefused
	}
	return errs, err
}

// beginApproved stores a batch of last approvals for one target.
func (d *Dispatcher) beginApproved(ctx context.Context, approvals []*lifecycle.Change) ([]error, error) {
	isStored, err := d.beginAtOnce(ctx, store.Locks{Target: approvals[0].Target}, func(*store.Locked) ([]*lifecycle.Change, error) { return approvals, nil })
	if store.IsBadRow(err) && len(approvals) > 1 {
		err = nil // Each approval starts over as after a conflict, and the one at fault fails when it comes alone.
	}
	errs := make([]error, len(approvals))
	for i, c := range approvals {
		if !isStored[c] {
			errs[i] = store.ErrConflict
		}
	}
	return errs, err
}

// beginAtOnce commits the changes that queue gives, each with its first attempt if that can begin, and hands those on to be sent.
func (d *Dispatcher) beginAtOnce(ctx context.Context, locks store.Locks, queue func(*store.Locked) ([]*lifecycle.Change, error)) (isStored map[*lifecycle.Change]bool, err error) {
	lane := d.lanes[locks.Target]
	lane.mu.RLock()
	defer lane.mu.RUnlock()
	var queuing, changes []*lifecycle.Change
	work, stored, err := d.withTargetLock(ctx, locks, func(l *store.Locked) (_ []*lifecycle.Change, err error) {
		if queuing, err = queue(l); err != nil {
			return nil, err
		}
		changes, err = d.withFirstAttempts(ctx, lane, l, queuing)
		return changes, err
	})
	isStored = map[*lifecycle.Change]bool{}
	for i, c := range changes {
		isStored[queuing[i]] = slices.Contains(stored, c)
	}
	for _, w := range work {
		lane.onLeased(w)
	}
	return isStored, err
}

// withFirstAttempts returns the changes in order, each with its first attempt if this replica can begin that now.
func (d *Dispatcher) withFirstAttempts(ctx context.Context, lane *lane, l *store.Locked, queuing []*lifecycle.Change) ([]*lifecycle.Change, error) {
	if lane.onLeased == nil || l.Gate.Backlog {
		return queuing, nil
	}
	operations := make([]*lifecycle.Operation, len(queuing))
	for i, c := range queuing {
		operations[i] = c.Operation
	}
	served, err := lane.served(ctx, l, operations)
	changes := slices.Clone(queuing)
	for i, c := range queuing {
		if slices.Contains(served, c.Operation) {
			changes[i] = lifecycle.BeginAtOnce(c, l.Gate, d.checker.Tool(c.Operation))
		}
	}
	return changes, err
}

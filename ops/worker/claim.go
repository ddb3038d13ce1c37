package worker

import (
	"context"
	"slices"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/ops/checks"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// claimSize bounds one claim, and so how long it holds the target's lock.
const claimSize = 64

// withTargetLock commits the changes that step makes under a target's lock, and returns the work that they leased.
func (d *Dispatcher) withTargetLock(
	ctx context.Context, target string, step func(*store.Locked) ([]*lifecycle.Change, error),
) (work []*Work, stored int, err error) {
	l, err := d.store.WithTargetLock(ctx, target, step)
	if err != nil {
		d.markNotSent(l.Stored...)
		return nil, 0, err
	}
	for _, w := range l.Stored {
		if w.LeaseUntil.After(l.Gate.Now) {
			work = append(work, newWork(w.Operation, l.Gate, l.OpenedAt))
		}
	}
	return work, len(l.Stored), nil
}

// Claim leases as much of a target's due work as its limits allow. full says
// that more may be waiting for a slot.
func (d *Dispatcher) Claim(ctx context.Context, target string) (work []*Work, full bool, err error) {
	work, full, err = d.claimUpTo(ctx, d.lanes[target], claimSize)
	if store.IsBadRow(err) { // One at a time, the operation at fault is found and set aside when its turn comes.
		return d.claimUpTo(ctx, d.lanes[target], 1)
	}
	return work, full, err
}

func (d *Dispatcher) claimUpTo(ctx context.Context, lane *lane, limit int) (work []*Work, full bool, err error) {
	var due []*lifecycle.Operation
	failed := map[*lifecycle.Operation]error{}
	work, _, err = d.withTargetLock(ctx, lane.Name, func(l *store.Locked) (changes []*lifecycle.Change, err error) {
		if lane.hasOverdueWrite() {
			l.Gate.Writing++ // Its slot is free again, but its turn is not over.
		}
		room := min(l.Gate.FreeSlots(), limit)
		full = room <= 0
		if full || !l.Gate.IsOpen() {
			return nil, nil
		}
		due, err = lane.loadDue(ctx, l, room)
		if err != nil {
			return nil, err
		}
		full = store.MayHaveMore(due, room) || l.Gate.RecoveryDue
		due, err = lane.served(ctx, l, due)
		if err != nil {
			return nil, err
		}
		underLock := checks.Sources{Trail: func(o *lifecycle.Brief) (approvals.Trail, error) { return l.Trail(ctx, o) }}
		for _, o := range onePerTurnKey(due) {
			review := func() lifecycle.Review { return d.checker.Review(o, o.Revision.Params, underLock) }
			c, cause := store.Try(o, func(o *lifecycle.Operation) *lifecycle.Change {
				return lifecycle.Claim(o, l.Gate, d.checker.Tool(o), lane.readTimeout(), review)
			})
			if cause != nil {
				failed[o] = cause
			} else if c != nil {
				changes = append(changes, c)
			}
		}
		return changes, err
	})
	if store.IsBadRow(err) && len(due) == 1 {
		failed[due[0]] = err
		err = nil
	}
	for o, cause := range failed {
		d.store.SetAside(ctx, o, cause)
		d.Wake(lane.Name) // It took the place of other work.
	}
	return work, full, err
}

// onePerTurnKey drops a queued operation if an earlier one in the list takes one of its turn keys.
func onePerTurnKey(due []*lifecycle.Operation) (kept []*lifecycle.Operation) {
	taken := map[string]bool{}
	isTaken := func(key []byte) bool { return taken[string(key)] }
	for _, o := range due {
		if o.State == lifecycle.Queued && slices.ContainsFunc(o.TurnKeys(), isTaken) {
			continue
		}
		kept = append(kept, o)
		for _, key := range o.TurnKeys() {
			taken[string(key)] = true
		}
	}
	return kept
}

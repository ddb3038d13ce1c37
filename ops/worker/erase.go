package worker

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// Erase removes the content of a batch of operations whose retention has run out. It reports whether more may be due.
// It asks no target: EraseReceipts does that later, so that one which is down delays nothing else.
func (u *Upkeep) Erase(ctx context.Context) (more bool, err error) {
	due, err := u.Store.DueForErasure(ctx, batchSize)
	if len(due) == 0 {
		return false, err
	}
	changes := u.tryEach(ctx, due, lifecycle.Erase)
	hasUndos := slices.ContainsFunc(changes, func(c *lifecycle.Change) bool { return len(c.Undos) > 0 })
	err = u.Store.SaveErased(ctx, changes, u.receiptsOf)
	return err == nil && (len(due) == batchSize || hasUndos), err
}

// receiptsOf names the receipts that o's attempts may have left, also at a target that is no longer configured.
func (u *Upkeep) receiptsOf(o *lifecycle.Operation) (receipts []store.Receipt) {
	if o.IsRead {
		return nil
	}
	for _, attempt := range o.Attempts {
		if t := u.Catalog.Targets[attempt.Target]; t == nil || KeepsReceipts(t) {
			receipt := store.Receipt{Target: attempt.Target, AccountHash: attempt.AccountHash, Marker: o.Marker}
			receipts = append(receipts, receipt)
		}
	}
	return receipts
}

// KeepsReceipts reports whether the target holds a copy of each write's result.
func KeepsReceipts(t *catalog.Target) bool {
	_, keeps := t.Client.(target.ReceiptKeeper)
	return keeps
}

// EraseReceipts has a target erase a batch of the results that are erased here. It reports whether more may be due.
// For a target that keeps no receipts, it only drops what was noted while the target's kind was not known.
func (u *Upkeep) EraseReceipts(ctx context.Context, t *catalog.Target) (more bool, err error) {
	var places []string
	for _, configured := range u.Catalog.Targets {
		places = append(places, configured.AccountHash)
	}
	due, err := u.Store.ReceiptsToErase(ctx, t.Name, t.AccountHash, places, batchSize)
	if len(due) == 0 {
		return false, err
	}
	if keeper, keeps := t.Client.(target.ReceiptKeeper); keeps {
		var markers []string
		for _, receipt := range due {
			markers = append(markers, receipt.Marker)
		}
		if err := keeper.EraseReceipts(ctx, markers); err != nil {
			return false, fmt.Errorf("the target %s still holds erased results: %w", t.Name, err)
		}
	}
	err = u.Store.ForgetReceipts(ctx, due)
	return err == nil && len(due) == batchSize, err
}

// eraseReceipts runs a loop for each target until ctx ends, so that one which does not answer holds up no other.
func (e *Executor) eraseReceipts(ctx context.Context) {
	var loops sync.WaitGroup
	for _, t := range e.Upkeep.Catalog.Targets {
		interval := time.Hour // Only leftovers are cleared.
		if KeepsReceipts(t) {
			interval = eraseInterval
		}
		step := func(ctx context.Context) (bool, error) { return e.Upkeep.EraseReceipts(ctx, t) }
		loops.Go(func() { e.every(ctx, interval, "erase receipts", untilDone(step)) })
	}
	loops.Wait()
}

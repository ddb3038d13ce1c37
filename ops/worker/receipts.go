package worker

import (
	"context"
	"sync"
	"time"
)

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

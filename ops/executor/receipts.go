package executor

import (
	"context"
	"sync"
	"time"

	"github.com/countersign/countersign/ops/internal/upkeep"
)

// eraseReceipts runs a loop for each target until ctx ends, so that one which does not answer holds up no other.
func (e *Executor) eraseReceipts(ctx context.Context) {
	var loops sync.WaitGroup
	for _, t := range e.Upkeep.Catalog.Targets {
		interval := time.Hour // Only leftovers are cleared.
		if upkeep.KeepsReceipts(t) {
			interval = eraseInterval
		}
		step := func(ctx context.Context) (bool, error) { return e.Upkeep.EraseReceipts(ctx, t) }
		loops.Go(func() { e.every(ctx, interval, "erase receipts", untilDone(step)) })
	}
	loops.Wait()
}

package worker

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/countersign/countersign/ops/store"
)

// sweepInterval spaces the re-checks of open operations while a deploy lasts.
const sweepInterval = 10 * time.Second

// followElection sends heartbeats, and applies this configuration to the open
// operations whenever another may have touched them.
func (e *Executor) followElection(ctx context.Context) {
	var inCharge, needsSweep atomic.Bool
	inCharge.Store(true) // The sweep asks again before it changes anything.
	needsSweep.Store(true)

	var sweeping sync.WaitGroup
	defer sweeping.Wait()
	sweeping.Go(func() {
		e.every(ctx, sweepInterval, "apply configuration", func(ctx context.Context) error {
			if !inCharge.Load() || !needsSweep.Swap(false) {
				return nil
			}
			done, err := e.Upkeep.ApplyConfiguration(ctx)
			if !done {
				needsSweep.Store(true)
			}
			return err
		})
	})

	var steadySince, lastBeat time.Time
	e.every(ctx, store.HeartbeatInterval, "heartbeat", func(ctx context.Context) error {
		if time.Since(lastBeat) > 3*store.HeartbeatInterval {
			steadySince = time.Now()
		}
		status, err := e.Replica.Heartbeat(ctx, time.Since(steadySince) >= store.TakeoverAfter)
		if err != nil {
			return err
		}
		lastBeat = time.Now()
		if inCharge.Swap(status.InCharge) != status.InCharge {
			e.Log.Info("the configuration in charge has changed", "this_replica_sends", status.InCharge)
		}
		if status.Mixed {
			needsSweep.Store(true)
		}
		return e.Store.NoteAlive(ctx)
	})
	if err := e.Replica.Leave(context.WithoutCancel(ctx)); err != nil {
		e.Log.Warn("other replicas were not told of the shutdown", "error", err)
	}
}

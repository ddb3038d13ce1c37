package worker

import (
	"context"
	"sync/atomic"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/ops/lifecycle"
)

// Followers says when to look at the operations that await others: at each poll, and at once
// when an operation ends on this replica. While there are none, it costs nothing.
type Followers struct {
	exist   atomic.Bool
	wakeups chan struct{}
}

// NewFollowers returns one that knows of no follower yet.
func NewFollowers() *Followers { return &Followers{wakeups: make(chan struct{}, 1)} }

// Exist notes whether any operation awaits another.
func (f *Followers) Exist(exist bool) { f.exist.Store(exist) }

// Wake signals that a predecessor may have ended. Signals coalesce.
func (f *Followers) Wake() {
	if !f.exist.Load() {
		return
	}
	select {
	case f.wakeups <- struct{}{}:
	default:
	}
}

func (e *Executor) processFollowers(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.Followers.wakeups:
		}
		err := fault.Catch(func() error { return untilDone(e.Upkeep.ProcessFollowers)(ctx) })
		if err != nil && ctx.Err() == nil {
			e.Log.Warn("operations that follow others were not looked at; the next poll tries again", "error", err)
		}
	}
}

// ProcessFollowers releases or cancels a batch of the followers that are due. It reports whether more may be.
func (u *Upkeep) ProcessFollowers(ctx context.Context) (more bool, err error) {
	due, err := u.Store.DueFollowers(ctx, batchSize)
	if err != nil {
		return false, err
	}
	before := map[*lifecycle.Operation][]*lifecycle.Brief{}
	for _, o := range due {
		before[o], err = u.Store.Predecessors(ctx, o)
		if err != nil {
			return false, err
		}
	}
	follow := func(o *lifecycle.Operation) *lifecycle.Change { return lifecycle.Follow(o, before[o]) }
	changes := u.tryEach(ctx, due, follow)
	err = u.Store.SaveAll(ctx, changes)
	return err == nil && len(changes) > 0, err // One that is cancelled may have followers of its own.
}

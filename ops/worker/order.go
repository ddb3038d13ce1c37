package worker

import (
	"context"

	"github.com/countersign/countersign/ops/lifecycle"
)

// ProcessFollowers lets go, or cancels, a batch of operations whose predecessors have ended. It reports whether more
// may be due.
func (u *Upkeep) ProcessFollowers(ctx context.Context) (more bool, err error) {
	due, err := u.Store.DueFollowers(ctx, batchSize)
	if err != nil {
		return false, err
	}
	var changes []*lifecycle.Change
	for _, o := range due {
		predecessors, err := u.Store.Predecessors(ctx, o)
		if err != nil {
			return false, err
		}
		c := u.tryOrSetAside(ctx, o, func() *lifecycle.Change { return lifecycle.Follow(o, predecessors) })
		if c != nil {
			changes = append(changes, c)
		}
	}
	err = u.Store.SaveAll(ctx, changes)
	return err == nil && len(changes) > 0, err // One that is cancelled may have followers of its own.
}

package worker

import (
	"context"
	"errors"

	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// ApplyConfiguration brings the open operations under this replica's configuration. Call it until it is done.
func (u *Upkeep) ApplyConfiguration(ctx context.Context) (done bool, err error) {
	err = errors.Join(u.Store.SaveRetention(ctx), u.endOutdatedAuthority(ctx))
	done = err == nil
	// Those that hold a resource come first, so that the ones waiting for it still find it held.
	states := []lifecycle.State{lifecycle.Executing, lifecycle.Unknown, lifecycle.Queued, lifecycle.Pending}
	for _, state := range states {
		ids, failure := u.Store.IDsInState(ctx, state)
		if failure != nil {
			return false, failure
		}
		for _, id := range ids {
			if ctx.Err() != nil {
				return false, ctx.Err()
			}
			o, failure := u.Store.Update(id, func(o *lifecycle.Operation) (*lifecycle.Change, error) {
				c, err := u.reconfigure(ctx, o)
				if err == nil && c != nil && c.RequiresInCharge {
					err = u.Replica.RequireInCharge(ctx)
				}
				return c, err
			})
			switch {
			case errors.Is(failure, store.ErrNotInCharge):
				return false, failure
			case failure != nil:
				done, err = false, failure
			case o.IsLeased() && lifecycle.ToolMovedOrGone(o, u.Checker.Tool(o)):
				done = false
			}
		}
	}
	return done, err
}

func (u *Upkeep) reconfigure(ctx context.Context, o *lifecycle.Operation) (*lifecycle.Change, error) {
	if o.State.Sent() {
		return lifecycle.ReconfigureSent(o, u.Checker.Tool(o), u.heldAt(o)), nil
	}
	if !lifecycle.NeedsReview(o, u.Catalog.Hash) {
		return nil, nil
	}
	if ended := lifecycle.EnforceLimits(o); ended != nil {
		return ended, nil
	}
	return lifecycle.ApplyConfiguration(o, u.Checker.Review(o, o.Revision.Params, u.Sources(ctx)))
}

// heldAt names the target at which a sent operation holds its resource: the one
// that got the request, unless that has only been renamed to its tool's.
func (u *Upkeep) heldAt(o *lifecycle.Operation) string {
	sentTo := o.Attempts[len(o.Attempts)-1].Target
	was, tool := u.Catalog.Targets[sentTo], u.Catalog.Tools[o.Tool]
	if tool != nil && (was == nil || was.URL == tool.Target.URL && was.Account == tool.Target.Account) {
		return tool.Target.Name
	}
	return sentTo
}

package ops

import (
	"context"
	"errors"

	"github.com/countersign/countersign/ops/renames"
	"github.com/countersign/countersign/ops/store"
)

// HandOver puts next, which a reload has made, in s's place in the election. Call it before next is used.
// Calls that s has begun still finish, and one that needs the configuration in charge goes on in next.
func (s *Service) HandOver(ctx context.Context, next *Service) error {
	occasion := store.AtChange
	if next.Catalog.Hash == s.Catalog.Hash {
		occasion = store.AtReread
	}
	if err := next.store.Adopt(ctx, renames.OutlineOf(next.Catalog), occasion); err != nil {
		return err
	}
	for name, limiter := range s.perMinute { // A reload must not hand an agent a new minute.
		if fresh := next.perMinute[name]; fresh != nil && fresh.Burst() == limiter.Burst() {
			next.perMinute[name] = limiter
		}
	}
	next.store.TakeOverFrom(s.store)
	s.successor.Store(next)
	if err := next.replica.Succeed(ctx, s.replica); err != nil {
		s.successor.Store(nil)
		return err
	}
	return nil
}

// retry runs step until it meets no conflict. If a reload takes charge from s meanwhile, the successor goes on.
func (s *Service) retry(step func(*Service) error) error {
	err := store.RetryOnConflict(func() error { return step(s) })
	if next := s.successor.Load(); next != nil && errors.Is(err, store.ErrNotInCharge) {
		return next.retry(step)
	}
	return err
}

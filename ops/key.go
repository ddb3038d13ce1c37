package ops

import (
	"cmp"
	"context"
	"slices"

	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// KeyCancels counts what came of cancelling a key's operations.
type KeyCancels struct {
	// Cancelled had not been sent. Sent had, and can only be kept from being sent again.
	Cancelled, Sent int
	// WithoutKey came with a token or from an earlier release, so they name no key and were left alone.
	WithoutKey int
}

// HoldForKey sends back for approval what would have gone on the word of a revoked key alone, and counts the key's
// operations that then wait for a person. A claim does the same, so this only spares the approvers a wait.
func (s *Service) HoldForKey(ctx context.Context, agent, keyID string) (pending int, err error) {
	open, err := s.store.OpenOf(ctx, agent)
	for _, id := range open {
		o, failure := s.store.Update(id, limitsStep)
		err = cmp.Or(err, failure)
		if failure == nil && o.State == lifecycle.Pending && slices.Contains(o.AgentKeys, keyID) {
			pending++
		}
	}
	return pending, err
}

// CancelForKey cancels the open operations that were submitted or amended with a key that has been revoked.
func (s *Service) CancelForKey(ctx context.Context, agent, keyID, actor string) (done KeyCancels, err error) {
	open, err := s.store.OpenOf(ctx, agent)
	for _, id := range open {
		o, failure := s.store.Update(id, func(o *lifecycle.Operation) (*lifecycle.Change, error) {
			if !slices.Contains(o.AgentKeys, keyID) {
				return nil, nil
			}
			return lifecycle.CancelBecause(o, msg.KeyWasRevoked(keyID), actor, ""), nil
		})
		switch {
		case failure != nil:
			err = cmp.Or(err, failure) // One bad row does not spare the rest.
		case len(o.AgentKeys) == 0:
			done.WithoutKey++
		case !slices.Contains(o.AgentKeys, keyID):
		case o.State == lifecycle.Cancelled:
			done.Cancelled++
		case o.Effect() != lifecycle.EffectNone:
			done.Sent++
		}
	}
	return done, err
}

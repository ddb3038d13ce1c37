package store

import (
	"context"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/pg"
)

// ConfirmCover hands a cover to decide, or nil if there is none. If that returns an event, its actor confirms the cover
// to its present end.
func (s *Store) ConfirmCover(
	ctx context.Context, id uuid.UUID, decide func(*approvals.Delegation) (*audit.Event, error),
) error {
	return s.db.Locked(ctx, pauseLock, func(tx pg.DB) error {
		cover, err := findDelegation(ctx, tx, id)
		if err != nil {
			return err
		}
		e, err := decide(cover)
		if err != nil || e == nil {
			return err
		}
		err = tx.Exec(ctx, `UPDATE delegations SET confirmed_until = expires_at, confirmed_by = $2
			WHERE id = $1`, id, chain.Storable(e.Actor))
		if err != nil {
			return err
		}
		return audit.Write(ctx, tx, *e)
	})
}

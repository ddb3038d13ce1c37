package ops

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
)

// ConfirmCover lets a cover go on to its end on an operator's word, where the provider cannot be asked about its giver.
// seen is the cover's Stamp on the operator's page.
func (s *Service) ConfirmCover(ctx context.Context, v history.Viewer, id uuid.UUID, seen string) error {
	return s.NoteRefusal(ctx, v.Actor(), msg.ToConfirmCover(id.String()), s.confirmCover(ctx, v, id, seen))
}

func (s *Service) confirmCover(ctx context.Context, v history.Viewer, id uuid.UUID, seen string) error {
	return s.store.ConfirmCover(ctx, id, func(d *approvals.Delegation) (*audit.Event, error) {
		switch {
		case d == nil || d.Kind != approvals.KindCover || !v.SeesDelegation(*d):
			return nil, fault.New(fault.NotFound, msg.NoSuchDelegation)
		case !v.MayConfirm(*d):
			return nil, fault.New(fault.Forbidden, msg.MayNotConfirm)
		case !d.RevokedAt.IsZero() || d.Stamp() != seen:
			return nil, fault.New(fault.WrongState, msg.CoverHasChanged)
		case d.IsConfirmed() || d.VouchedUntil.IsZero():
			return nil, nil
		}
		confirmed := msg.CoverConfirmed(d.ID.String(), d.Giver.Label(), d.ExpiresAt.Format(time.RFC3339))
		return new(delegationEvent(*d, msg.KindCoverConfirmed, v, confirmed)), nil
	})
}

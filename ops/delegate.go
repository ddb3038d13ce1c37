package ops

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// NameCover lets the deputy, a mail address, decide in v's place until that time. It replaces any earlier
// cover of v's. If seen is set, to that cover's Stamp or approvals.NoCover, one that has changed since is not replaced.
func (s *Service) NameCover(ctx context.Context, v history.Viewer, seen, deputy string, until time.Time) error {
	now, err := s.store.Now(ctx)
	if err != nil {
		return err
	}
	cover := approvals.Delegation{
		ID: lifecycle.NewID(now), Kind: approvals.KindCover, Giver: v.Person, GivenAt: now,
		Holder: identity.NormalizeAddress(deputy), ExpiresAt: until.UTC(),
	}
	if err := s.checkCover(cover, now); err != nil {
		return s.NoteRefusal(ctx, v.Actor(), msg.ToNameCover, err)
	}
	replaced, err := s.store.SaveCover(ctx, cover, seen, store.CoverEvents{
		Given: func(d approvals.Delegation) audit.Event {
			given := msg.CoverGiven(d.ID.String(), d.Holder, d.ExpiresAt.Format(time.RFC3339))
			return delegationEvent(d, msg.KindCoverGiven, v, given)
		},
		Revoked: func(d approvals.Delegation) audit.Event { return revocationEvent(d, v) },
	})
	for _, d := range replaced {
		s.voidApprovalsUnder(ctx, d.ID)
	}
	return s.NoteRefusal(ctx, v.Actor(), msg.ToNameCover, err)
}

func (s *Service) checkCover(cover approvals.Delegation, now time.Time) error {
	switch {
	case !human.IsAddress(cover.Holder):
		return fault.Invalid("/cover", msg.CoverNeedsAddress)
	case !s.Catalog.CanHaveAddress(cover.Holder):
		return fault.Invalid("/cover", msg.CoverIsNotNamed)
	default:
		return cover.CheckCover(now)
	}
}

// Revoke ends a grant or a cover, for its giver or an operator. Approvals under it of
// what has not been sent are void. Revoking it again changes nothing.
func (s *Service) Revoke(ctx context.Context, v history.Viewer, id uuid.UUID) error {
	return s.NoteRefusal(ctx, v.Actor(), msg.ToRevoke(id.String()), s.revoke(ctx, v, id))
}

func (s *Service) revoke(ctx context.Context, v history.Viewer, id uuid.UUID) error {
	d, err := s.store.Delegation(ctx, id)
	switch {
	case err != nil:
		return err
	case d == nil || !v.SeesDelegation(*d):
		return fault.New(fault.NotFound, msg.NoSuchDelegation)
	case !v.MayRevoke(*d):
		return fault.New(fault.Forbidden, msg.MayNotRevoke)
	}
	if err := s.store.Revoke(ctx, id, revocationEvent(*d, v)); err != nil {
		return err
	}
	s.voidApprovalsUnder(ctx, id)
	return nil
}

// voidApprovalsUnder takes what waits under a revoked delegation back to its approvers.
// An operation that this misses learns of the revocation before it could be sent.
func (s *Service) voidApprovalsUnder(ctx context.Context, id uuid.UUID) {
	waiting, err := s.store.WaitingUnder(context.WithoutCancel(ctx), id)
	for i := 0; i < len(waiting) && err == nil; i++ {
		_, err = s.store.Update(waiting[i], limitsStep)
	}
	if err != nil {
		s.log.Warn("some operations under a revoked grant or cover go back to their approvers only when they come due",
			"delegation", id, "error", err)
	}
}

func revocationEvent(d approvals.Delegation, by history.Viewer) audit.Event {
	if d.Kind == approvals.KindGrant {
		return delegationEvent(d, d.RevocationKind(), by, msg.GrantRevoked(d.ID.String(), d.Giver.Label()))
	}
	return delegationEvent(d, d.RevocationKind(), by, msg.CoverRevoked(d.ID.String(), d.Holder, d.Giver.Label()))
}

// delegationEvent makes an event for the delegation's own stream.
func delegationEvent(d approvals.Delegation, kind string, by history.Viewer, message msg.Message) audit.Event {
	return audit.Event{Chain: d.Stream(), Kind: kind, Actor: by.Actor(), Message: message}
}

// ConfirmCover lets a cover go on to its end on an operator's word, where the provider cannot vouch for its giver.
// seen is the cover's Stamp on the operator's page.
func (s *Service) ConfirmCover(ctx context.Context, v history.Viewer, id uuid.UUID, seen string) error {
	err := s.store.ConfirmCover(ctx, id, func(d *approvals.Delegation) (*audit.Event, error) {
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
	return s.NoteRefusal(ctx, v.Actor(), msg.ToConfirmCover(id.String()), err)
}

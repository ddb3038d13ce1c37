package ops

import (
	"context"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// Fates returns those of the operations that v was asked about, and can no longer see.
func (s *Service) Fates(ctx context.Context, v Viewer, ids ...uuid.UUID) ([]history.Fate, error) {
	return s.reports.Fates(ctx, v.reader(), ids)
}

// outOfSight is the refusal for an operation that v cannot see. Only someone who was asked about it learns that it exists.
func (v Viewer) outOfSight(o *lifecycle.Operation) error {
	if v.reader().FateOf(o) == nil {
		return store.ErrNotFound
	}
	return fault.New(fault.WrongState, msg.NoLongerYours)
}

// IsOutOfSight reports whether err refused someone an operation of which they may still learn the Fate.
func IsOutOfSight(err error) bool {
	return err != nil && fault.From(err).Message.ID == msg.NoLongerYours.ID
}

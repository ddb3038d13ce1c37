package history

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// Fate is what became of an operation, without its content, for someone who was asked and can no longer see it.
type Fate struct {
	ID     uuid.UUID
	State  lifecycle.State
	Effect lifecycle.Effect
	// Since is when it came to that state.
	Since time.Time
	// AsksOthers is set if its content or its rule has changed. Otherwise it came to the reader only as a deputy.
	AsksOthers bool
}

// fateOf returns nil unless v, or someone for whom v covers, was asked about o.
func (v Viewer) fateOf(o *lifecycle.Brief) *Fate {
	asksOthers, wasCovered := v.In(o.Ballot.AskedBefore), false
	for _, cover := range v.Covers {
		if o.State.Final() && o.Since.Before(cover.GivenAt) { // A cover tells nothing of what ended before it.
			continue
		}
		asksOthers = asksOthers || cover.Giver.In(o.Ballot.AskedBefore)
		wasCovered = wasCovered || cover.Giver.In(o.Ballot.Asked())
	}
	if !asksOthers && !wasCovered {
		return nil
	}
	return &Fate{ID: o.ID, State: o.State, Effect: o.Effect(), Since: o.Since, AsksOthers: asksOthers}
}

// Fates returns those of the operations that v was asked about, and can no longer see.
func (r *Reader) Fates(ctx context.Context, v Viewer, ids ...uuid.UUID) (fates []Fate, err error) {
	found, err := r.findBrief(ctx, selectListed+` WHERE o.id = ANY($1::uuid[]) ORDER BY o.id`, pg.Array(ids))
	for _, o := range found {
		if fate := v.fateOf(o); fate != nil && !v.Sees(o) {
			fates = append(fates, *fate)
		}
	}
	return fates, err
}

// CheckSees refuses an operation that v cannot see. Only someone who was asked about it learns that it exists.
func (v Viewer) CheckSees(o *lifecycle.Brief) error {
	if v.Sees(o) {
		return nil
	}
	if v.fateOf(o) == nil {
		return store.ErrNotFound
	}
	return fault.New(fault.WrongState, msg.NoLongerYours)
}

// IsOutOfSight reports whether err refused someone an operation of which they may still learn the Fate.
func IsOutOfSight(err error) bool {
	return err != nil && fault.From(err).Message.ID == msg.NoLongerYours.ID
}

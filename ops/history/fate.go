package history

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// Fate is what became of an operation, for someone who was asked about it and can no longer see it. It has none of the content.
type Fate struct {
	ID     uuid.UUID
	State  lifecycle.State
	Effect lifecycle.Effect
	// Since is when it came to that state.
	Since time.Time
	// AsksOthers is set if its content or its rule has changed. Otherwise it came to the reader only as a deputy.
	AsksOthers bool
}

// FateOf returns nil unless v, or someone for whom v covers, was asked about o. A cover tells nothing of what ended before it was given.
func (v Reader) FateOf(o *lifecycle.Operation) *Fate {
	asksOthers, wasCovered := v.In(o.Ballot.AskedBefore), false
	for _, cover := range v.Covers {
		if o.State.Final() && o.Since.Before(cover.GivenAt) {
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
func (r *Reports) Fates(ctx context.Context, v Reader, ids []uuid.UUID) (fates []Fate, err error) {
	found, err := r.findBrief(ctx, selectListed+` WHERE o.id = ANY($1::uuid[]) ORDER BY o.id`, pg.Array(ids))
	for _, o := range found {
		if fate := v.FateOf(o); fate != nil && !v.Sees(o) {
			fates = append(fates, *fate)
		}
	}
	return fates, err
}

package lifecycle

import (
	"slices"
	"time"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/msg"
)

// CountsUntil is when a charge of o's stops counting towards its cap, or zero while o is open.
func (o *Operation) CountsUntil(charge approvals.Charge) time.Time {
	switch {
	case !o.State.Final():
		return time.Time{}
	case o.Effect() == EffectNone:
		return o.Since
	default:
		return o.Since.Add(time.Duration(charge.Millis) * time.Millisecond)
	}
}

// setCharges replaces the operation's charges with those of a review.
func (c *Change) setCharges(charges approvals.Charges) {
	if !c.Charges.Equal(charges) {
		c.Released, c.Charges, c.Recharged = c.Charges.Without(charges), charges, true
	}
}

// capsMessage names the caps that are exceeded. It has no amounts, since retention cannot erase an event's words.
func (o *Operation) capsMessage() (m msg.Message) {
	for _, name := range o.Charges.Exceeded() {
		m = m.Then(msg.ExceedsCap(name))
	}
	return m
}

func withoutLabels(charges approvals.Charges) approvals.Charges {
	charges = slices.Clone(charges)
	for i := range charges {
		charges[i].Label = ""
	}
	return charges
}

package lifecycle

import (
	"time"

	"github.com/countersign/countersign/approvals"
)

// CountsUntil is when a charge of o's stops counting towards its cap, or zero while o is open.
func (o *Brief) CountsUntil(charge approvals.Charge) time.Time {
	switch {
	case !o.State.Final():
		return time.Time{}
	case o.Effect() == EffectNone:
		return o.Since
	default:
		return o.Since.Add(time.Duration(charge.Millis) * time.Millisecond)
	}
}

func (c *Change) setCharges(charges approvals.Charges) {
	if !c.Charges.Equal(charges) {
		c.Released = c.Charges.Without(charges)
		c.Charges, c.Recharged = charges, true
	}
}

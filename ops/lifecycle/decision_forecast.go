package lifecycle

import "github.com/countersign/countersign/approvals"

// MayHaveStoppedOthers reports whether an operation that followed o could have been cancelled because of it, now or earlier.
func (o *Operation) MayHaveStoppedOthers() bool {
	_, stopsNow := o.whyNextIsCancelled("")
	return stopsNow || o.InDoubt() || !o.DoubtEndedAt.IsZero()
}

// A page says what a decision would do by making it on a copy, which is never stored.

// Forecast is what a decision would do if it were made now, and the operation passed its checks again.
type Forecast struct {
	// After is the operation as it would then stand. It is nil if the decision would be refused.
	After *Operation
	// StopsFollowers is set if whatever follows the operation would be cancelled.
	StopsFollowers bool
}

func forecastOf(c *Change, err error) Forecast {
	if c == nil || err != nil {
		return Forecast{}
	}
	_, stopsFollowers := c.whyNextIsCancelled("")
	return Forecast{After: c.Operation, StopsFollowers: stopsFollowers}
}

// ForecastApproval says what v's approval would do.
func ForecastApproval(o *Operation, v approvals.Voter) Forecast {
	if CheckApprove(o, v, o.Seen()) != nil {
		return Forecast{}
	}
	c := newChange(o)
	return forecastOf(c, c.countApproval(v, ""))
}

// ForecastRejection says what v's rejection would do.
func ForecastRejection(o *Operation, v approvals.Voter) Forecast {
	return forecastOf(Reject(o, v, o.Seen(), ""))
}

// ForecastCancel says what a person's cancel would do.
func ForecastCancel(o *Operation, actor string) Forecast {
	return forecastOf(Cancel(o, actor, ""), nil)
}

package lifecycle

import (
	"time"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

// A page must not promise what the rules will not do. So each forecast here
// runs those same rules, on a copy of the operation whose clock is moved forward.

// at returns a change on a copy of o as it would be at t, if nothing else happened by then.
func (o *Operation) at(t time.Time) *Change {
	c := newChange(o)
	c.Now = latest(o.Now, t)
	return c
}

// WithExpiryApplied returns o with the limits enforced, whether or not a timer has stored that yet.
func (o *Brief) WithExpiryApplied() *Brief { return o.after(o.Now) }

// after returns o as it would stand at t, if only time passed. No limit depends on the content.
func (o *Brief) after(t time.Time) *Brief {
	if o.State.Final() {
		return o
	}
	c := (&Operation{Brief: *o}).at(t)
	c.enforceLimits()
	return &c.Brief
}

// EndsUnsentBy reports whether o, which is waiting, would have ended by t if it had not been sent.
func (o *Brief) EndsUnsentBy(t time.Time) bool { return o.after(t).State.Final() }

// GivesUpAt is when o, which is waiting, ends if it has not been sent. It may be zero during a pause.
func (o *Brief) GivesUpAt() time.Time {
	if o.Paused() {
		return o.Ballot.ExpiresAt
	}
	return earliest(o.Deadline(), o.Ballot.ExpiresAt)
}

// StateIfNotApplied is the state in which the verdict "not applied" would leave o, which is unknown or errored.
func (o *Operation) StateIfNotApplied() State {
	settled, _ := Settle(o, "", Settlement{Verdict: VerdictNotApplied}, nil) // Only "send again" can fail.
	return settled.State
}

// RecoveryAt is RecoveryOf at a later time, by which a deadline or a key may have run out.
func RecoveryAt(o *Operation, tool *target.Tool, isAuthorized bool, t time.Time) Recovery {
	return RecoveryOf(o.at(t).Operation, tool, isAuthorized)
}

// Prospect is what would be done if an attempt's answer were lost.
type Prospect struct {
	// IsConfigured is false if the tool has been removed.
	IsConfigured bool
	// Retries is set for a read that has another attempt.
	IsRead, Retries bool
	// LooksUp is set if a lookup could find the write, and ByMarker if that is by its marker.
	LooksUp, ByMarker bool
	// Fences is set if a receipt shows whether it was applied, and a miss keeps it from ever being so.
	Fences bool
	// ResendFor is how long it could be sent again under its idempotency key, or 0.
	ResendFor time.Duration
	// ProvesAbsence is set if a miss after Quiet proves that nothing happened, and SendsAfterProof if a send follows.
	ProvesAbsence, SendsAfterProof bool
	Quiet                          time.Duration
}

// ProspectOf is for the attempt that o has in flight or, if it is waiting, for one that began now. tool may be nil.
func ProspectOf(o *Operation, tool *target.Tool) Prospect {
	if tool == nil {
		return Prospect{}
	}
	c := newChange(o)
	if c.State.Waiting() {
		c.Budget.Attempts, c.Budget.Millis = tool.Budget.Attempts, tool.Budget.Deadline.Milliseconds()
		c.Budget.QueuedAt = earliest(c.Budget.QueuedAt, c.Now)
		c.addAttempt(tool)
	}
	c.markInDoubt(c.lastAttempt())
	r := RecoveryOf(c.Operation, tool, true)
	provenAt := r.QuietUntil
	if r.Fences {
		provenAt = c.Now
	}
	p := Prospect{
		IsConfigured: true, IsRead: tool.IsRead(), Retries: tool.IsRead() && c.AttemptsLeft() > 0,
		LooksUp: r.CanLookUp && !r.Unmarked, ByMarker: tool.LooksUpByMarker(), Fences: r.Fences, Quiet: tool.Quiet,
		ProvesAbsence: r.CanProveAbsence, SendsAfterProof: r.CanProveAbsence && c.couldSendAt(provenAt),
	}
	if r.CanResend {
		p.ResendFor = earliest(c.Deadline(), c.firstSentAt().Add(tool.ResendWindow())).Sub(c.Now)
	}
	return p
}

// ProspectOfTool is for a made-up operation. Its marker is empty, so its request counts as carrying it.
func ProspectOfTool(tool *target.Tool) Prospect {
	return ProspectOf(&Operation{Brief: Brief{State: Queued, Now: time.Unix(0, 0)}, Revision: &Revision{}}, tool)
}

// checkResendWouldLast refuses to send again what the limits would end at once.
func checkResendWouldLast(o *Operation) error {
	again := newChange(o)
	again.Budget.QueuedAt = time.Time{} // As in a new revision.
	if again.RunCancelled || again.pastDeadline() {
		return fault.New(fault.WrongState, msg.ResendWouldEnd)
	}
	return nil
}

// couldSendAt reports whether the limits would still allow an attempt at t, were the operation queued.
func (o *Operation) couldSendAt(t time.Time) bool {
	c := o.at(t)
	c.restartDeadlineIfStalled()
	isCancelled := c.CancelRequested || c.RunCancelled
	return !isCancelled && c.AttemptsLeft() > 0 && !c.Ballot.Lapsed(c.Now) && !c.pastDeadline()
}

// MayHaveStoppedOthers reports whether a follower of o could have been cancelled because of it.
func (o *Brief) MayHaveStoppedOthers() bool {
	_, stopsNow := o.whyFollowersStop("")
	return stopsNow || o.InDoubt() || !o.DoubtEndedAt.IsZero()
}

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
	_, stopsFollowers := c.whyFollowersStop("")
	return Forecast{After: c.Operation, StopsFollowers: stopsFollowers}
}

func ForecastApproval(o *Operation, v approvals.Voter) Forecast {
	if CheckApprove(&o.Brief, v, o.Seen()) != nil {
		return Forecast{}
	}
	c := newChange(o)
	return forecastOf(c, c.countApproval(v, ""))
}

func ForecastRejection(o *Operation, v approvals.Voter) Forecast {
	return forecastOf(Reject(o, v, o.Seen(), ""))
}

func ForecastCancel(o *Operation, actor string) Forecast {
	return forecastOf(Cancel(o, actor, ""), nil)
}

package lifecycle

import (
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
)

// A page must not promise what the rules will not do. So each forecast here
// runs those same rules, on a copy of the operation whose clock is moved forward.

// at returns a change on a copy of o as it would be at t, if nothing else happened by then.
func (o *Operation) at(t time.Time) *Change {
	c := newChange(o)
	c.Now = latest(o.Now, t)
	return c
}

// WithExpiryApplied returns o as it stands once an expiry, a spent budget or a run's cancel is applied, whether or not a timer has stored that yet.
func (o *Operation) WithExpiryApplied() *Operation {
	if change := EnforceLimits(o); change != nil {
		return change.Operation
	}
	return o
}

// EndsUnsentBy reports whether o, which is waiting, would have ended by t if it had not been sent.
func (o *Operation) EndsUnsentBy(t time.Time) bool { return o.at(t).WithExpiryApplied().State.Final() }

// GivesUpAt is when o, which is waiting, ends if it has not been sent. It is zero if only a pause's end would set that.
func (o *Operation) GivesUpAt() time.Time {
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
func RecoveryAt(o *Operation, tool *Tool, isAuthorized bool, t time.Time) Recovery {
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
	// ProvesAbsence is set if a miss after Quiet proves that nothing happened, and SendsAfterProof if it could then still be sent.
	ProvesAbsence, SendsAfterProof bool
	Quiet                          time.Duration
}

// ProspectOf is for the attempt that o has in flight or, if it is waiting, for one that began now. tool may be nil.
func ProspectOf(o *Operation, tool *Tool) Prospect {
	if tool == nil {
		return Prospect{}
	}
	c := newChange(o)
	if c.State.Waiting() {
		c.Budget.Attempts, c.Budget.Millis = tool.Attempts, tool.Deadline.Milliseconds()
		c.Budget.QueuedAt = earliest(c.Budget.QueuedAt, c.Now)
		c.addAttempt(tool)
	}
	c.markInDoubt(&c.Attempts[len(c.Attempts)-1])
	r := RecoveryOf(c.Operation, tool, true)
	p := Prospect{
		IsConfigured: true, IsRead: tool.IsRead, Retries: tool.IsRead && c.AttemptsLeft() > 0,
		LooksUp: r.CanLookUp && !r.Unmarked, ByMarker: tool.ByMarker, ProvesAbsence: r.CanProveAbsence, Quiet: tool.Quiet,
		Fences: r.Fences,
	}
	if r.CanResend {
		p.ResendFor = earliest(c.Deadline(), c.firstSentAt().Add(tool.ResendWindow)).Sub(c.Now)
	}
	c.State, c.Doubt = Queued, nil
	provenAt := r.QuietUntil
	if r.Fences {
		provenAt = c.Now
	}
	p.SendsAfterProof = p.ProvesAbsence && !c.CancelRequested && !c.EndsUnsentBy(provenAt)
	return p
}

// ProspectOfTool is for the first attempt of any operation of a tool.
func ProspectOfTool(tool Tool) Prospect {
	tool.SendsMarker = func(*Operation) bool { return true } // A tool with such a lookup must send one.
	return ProspectOf(&Operation{State: Queued, Now: time.Unix(0, 0), Revision: &Revision{}}, &tool)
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

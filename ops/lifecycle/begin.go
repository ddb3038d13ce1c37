package lifecycle

import (
	"errors"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/limits"
)

const (
	// LeaseMargin is the time after a request's deadline in which its replica can still record the outcome.
	LeaseMargin = 5 * time.Second
	// lookupTimeouts is how many of the target's timeouts a whole lookup may take, over all its pages.
	lookupTimeouts = 3
)

// tryBegin is the only way to begin an attempt. The caller has just seen the
// checks pass. Nothing may be sent until the change is known to be stored.
// If no attempt begins, the operation has ended or goes on waiting.
func (c *Change) tryBegin(g *limits.Gate, tool *Tool) {
	if !c.mayPass(g) {
		return
	}
	claimed := *c.Operation
	c.copyToolSettings(tool)
	c.enforceLimits()
	if c.State.Final() || !c.Ballot.Met() || c.IsHeldByIncident() {
		return
	}
	if c.State == Queued && c.IsGuardedBy(ByKey) && !c.keyCoversForgotten(tool) {
		c.RestoreRisk.IsNew = false // Whoever has approved it was told that the key would cover it.
		c.move(OnForgotten, event{kind: kindForgotten, message: msg.KeyNoLongerGuards})
		return
	}
	if c.State == Queued && tool.TakesTurns() && !c.hasTurnKeysOf(&claimed) {
		return // It was claimed without regard to these keys, and must come due again.
	}
	hadSlot := c.IsLeased()
	attempt := c.addAttempt(tool)
	e := event{kind: KindAttemptStarted, message: msg.AttemptBegan(c.AttemptsUsed(), c.Budget.Attempts)}
	if c.Doubt != nil {
		e = e.then(msg.RepeatsUnderKey)
	}
	c.move(OnSend, e)
	c.Began, c.SentUnder = true, c.Delegations()
	c.lease(g, hadSlot, attempt.leaseEnd(c.Now))
	g.CountAttempt(c.AttemptsUsed())
}

// addAttempt records an attempt that begins now, and returns it.
func (c *Change) addAttempt(tool *Tool) Attempt {
	deadline := c.Now.Add(tool.Timeout)
	c.Attempts = append(c.Attempts, Attempt{
		Revision: c.RevisionNumber, StartedAt: c.Now, Deadline: deadline, QuietUntil: deadline.Add(tool.Quiet),
		Contract: tool.Contract, Target: tool.Target, Account: tool.Account, AccountHash: tool.AccountHash(), BaseLength: len(tool.URL),
	})
	return c.Attempts[len(c.Attempts)-1]
}

// CanBeginAtOnce reports whether the commit of an approval or a submission could also begin the
// first attempt, which spares a write and a claim. Either has just run every check,
// so it can unless an object, a resource, a grant, a cover or its turn must be checked under the target's lock.
func CanBeginAtOnce(queuing *Change, tool *Tool) bool {
	return queuing.Refusal == nil && queuing.State == Queued && len(queuing.Attempts) == 0 &&
		!tool.HasObject && !tool.Serialize && len(queuing.Ballot.Delegations()) == 0 &&
		!queuing.AwaitsTurn() && (tool.IsRead || !tool.WritesInTurn)
}

// BeginAtOnce adds the first attempt to such a change, unless other work is waiting for a slot.
func BeginAtOnce(queuing *Change, g *limits.Gate, tool *Tool) *Change {
	c := queuing.continued()
	if c.Now = g.Now; !g.Backlog {
		c.tryBegin(g, tool)
	}
	return c
}

// Claim takes an operation that is due. An unknown outcome gets a lease for a lookup, and an applied write
// for its confirmation. A queued one is reviewed and begun at once, or gets a lease if its review would
// take too long to do under the lock.
func Claim(o *Operation, g *limits.Gate, tool *Tool, timeout time.Duration, review func() Review) *Change {
	c := newChange(o)
	if c.Now = g.Now; c.State == Unknown || c.State == Succeeded {
		c.reserve(g, lookupTimeouts*timeout)
		return c
	}
	if c.enforceLimits(); c.State != Queued || !c.mayPass(g) {
		return c.ifLogged()
	}
	if c.Row.IsLarge() || tool != nil && tool.HasObject {
		c.reserve(g, timeout) // The review must check large parameters, or read an object.
	} else if r := review(); errors.Is(r.Err, ErrSlowReview) {
		c.reserve(g, timeout)
	} else {
		c.beginIfReviewPasses(g, tool, r)
	}
	return c
}

// ErrSlowReview ends a review under a target's lock, if it would have to ask for a business key's holder or a cap's total.
var ErrSlowReview = errors.New("the review must ask the database")

// BeginAfterReview goes on with a queued operation that Claim gave a lease for its review.
func BeginAfterReview(o *Operation, g *limits.Gate, tool *Tool, review Review) *Change {
	c := newChange(o)
	c.Now = g.Now
	switch c.enforceLimits(); {
	case c.State != Queued:
	case !c.mayPass(g):
		c.dueAfter(0)
	default:
		c.beginIfReviewPasses(g, tool, review)
	}
	return c
}

// beginIfReviewPasses acts on a review: it begins an attempt, or denies, revises or postpones the operation.
func (c *Change) beginIfReviewPasses(g *limits.Gate, tool *Tool, review Review) {
	stands, err := c.applyReview(review)
	if err != nil {
		c.postpone(err, tool)
	}
	if !stands {
		return
	}
	if c.tryBegin(g, tool); c.State == Queued {
		c.dueAfter(0)
	}
}

// postpone puts off a send whose checks could not be made, as when its object
// cannot be read. No attempt is spent; the deadline bounds the wait.
func (c *Change) postpone(cause error, tool *Tool) {
	c.dueAfter(max(tool.Backoff, min(c.Now.Sub(c.Since)/2, maxBackoff)))
	if c.Head.At.After(c.Since) {
		return // An event since it was queued has said so already.
	}
	why := msg.WaitsForChecks
	if tool.HasObject {
		why = msg.WaitsForObject
	}
	c.log(event{kind: "send_postponed", message: why, evidence: Evidence{Detail: fault.From(cause).Message.String()}})
}

// reserve takes a slot, and the resource if it is serialized, for a read that
// must come before any send. If the lease runs out, the work is simply due again.
func (c *Change) reserve(g *limits.Gate, allowed time.Duration) {
	c.lease(g, false, c.Now.Add(allowed))
	c.DueAt = c.LeaseUntil
}

// dueAfter gives up any reservation, and makes the operation due after wait.
func (c *Change) dueAfter(wait time.Duration) {
	c.LeaseUntil, c.DueAt = time.Time{}, c.Now.Add(wait)
}

// GiveUpLease makes o due at once, if it is still under the lease that claimed was given for a read. A replica that stops has cut that read short.
func GiveUpLease(o, claimed *Operation) *Change {
	if o.State == Executing || !HoldsLease(o, claimed, o.Now) {
		return nil
	}
	c := newChange(o)
	c.dueAfter(0)
	return c
}

// HoldsLease reports whether o, loaded just now, is still under the lease that claimed was given.
func HoldsLease(o, claimed *Operation, now time.Time) bool {
	return o.State == claimed.State && o.LeaseUntil.Equal(claimed.LeaseUntil) && o.LeaseUntil.After(now)
}

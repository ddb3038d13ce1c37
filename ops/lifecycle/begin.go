package lifecycle

import (
	"errors"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/limits"
)

const (
	// LeaseMargin is the time after a request's deadline in which its replica can still record the outcome.
	LeaseMargin = 5 * time.Second
	// lookupTimeouts is how many of the target's timeouts a whole lookup may take, over all its pages.
	lookupTimeouts = 3
)

type Attempt struct {
	Revision  int       `json:"revision"`
	StartedAt time.Time `json:"started_at"`
	// Nothing is sent after Deadline, and nothing is taken to land after QuietUntil.
	Deadline   time.Time `json:"deadline"`
	QuietUntil time.Time `json:"quiet_until"`
	// Contract identifies the target's URL and the recovery contract that it was sent under.
	Contract string `json:"contract"`
	// Target and Account say where it was sent.
	Target  string `json:"target,omitzero"`
	Account string `json:"account,omitzero"`
	// AccountHash is a hash of the address and the account.
	AccountHash string `json:"place,omitzero"`
	// BaseLength is how much of the request's URL was the target's own.
	BaseLength int `json:"base_length,omitzero"`
	// Outcome is empty while the attempt is in flight.
	Outcome target.Outcome `json:"outcome,omitzero"`
	Status  int            `json:"status,omitzero"`
	// Answered is set once the sender has reported, as opposed to its lease lapsing.
	Answered bool `json:"answered,omitzero"`
	// Accepted is set when the target took the request without saying what came of it.
	Accepted bool `json:"accepted,omitzero"`
	// Free is set when it does not count against the budget: the target was unreachable, or our token had ended.
	Free bool `json:"free,omitzero"`
	// IsStandIn is set if it stands for any sends that the database has forgotten.
	IsStandIn bool `json:"stand_in,omitzero"`
}

// tryBegin is the only way to begin an attempt. The caller has just seen the checks pass. No write may be sent until
// the change is known to be stored. If no attempt begins, the operation has ended or goes on waiting.
func (c *Change) tryBegin(g *limits.Gate, tool *target.Tool) {
	if !c.passesGate(g) {
		return
	}
	claimed := c.Brief
	c.copyToolSettings(tool)
	c.enforceLimits()
	if c.State.Final() || !c.Ballot.Met() || c.IsHeldByIncident() {
		return
	}
	if c.State == Queued && c.hasLostKeyGuard(tool) {
		c.RestoreRisk.IsNew = false // Its approvers relied on the key, so now an operator must decide.
		c.move(OnForgotten, event{kind: msg.KindForgotten, message: msg.KeyNoLongerGuards})
		return
	}
	if c.State == Queued && takesTurns(tool) && !c.hasTurnKeysOf(&claimed) {
		return // It was claimed without regard to these keys, and must come due again.
	}
	hadSlot := c.IsLeased()
	c.addAttempt(tool)
	e := event{kind: msg.KindAttemptStarted, message: msg.AttemptBegan(c.AttemptsUsed(), c.Budget.Attempts)}
	if c.Doubt != nil {
		e = e.then(msg.RepeatsUnderKey)
	}
	c.move(OnSend, e)
	c.Began = true
	c.SentUnder = c.Delegations()
	c.lease(g, hadSlot, c.lastAttempt().leaseEnd(c.Now))
	g.CountAttempt(c.AttemptsUsed())
}

func (c *Change) addAttempt(tool *target.Tool) {
	deadline := c.Now.Add(tool.Timeout)
	c.Attempts = append(c.Attempts, Attempt{
		Revision: c.RevisionNumber, StartedAt: c.Now, Deadline: deadline, QuietUntil: deadline.Add(tool.Quiet),
		Contract: tool.Contract, Target: tool.Target, Account: tool.Account,
		AccountHash: tool.AccountHash, BaseLength: len(tool.URL),
	})
}

func (o *Brief) lastAttempt() *Attempt { return &o.Attempts[len(o.Attempts)-1] }

// CanBeginAtOnce reports whether the commit that queues an operation can also begin its first attempt. Every check has
// just run, so it can, unless something must be checked under the target's lock.
func CanBeginAtOnce(queued *Change, tool *target.Tool) bool {
	return queued.Refusal == nil && queued.State == Queued && len(queued.Attempts) == 0 &&
		tool.Object == nil && !tool.Serialize && len(queued.Delegations()) == 0 &&
		!queued.AwaitsTurn() && (tool.IsRead() || !tool.WritesInTurn)
}

// BeginAtOnce adds the first attempt to such a change, unless other work is waiting for a slot.
func BeginAtOnce(queued *Change, g *limits.Gate, tool *target.Tool) *Change {
	c := queued.Clone()
	c.Now = g.Now
	if !g.Backlog {
		c.tryBegin(g, tool)
	}
	return c
}

// MayBeStoredWithAnswer reports whether o's first attempt may be sent before o is stored. It must be a new read, which
// uses up no step of a run and no link. And we must have chosen its ID, so that nobody can poll it until we answer.
func MayBeStoredWithAnswer(o *Operation) bool {
	return o.Row.Version == 0 && o.IsRead && o.Run == "" && o.Egress.Pass.Link == nil && o.HasOurID
}

// Claim takes an operation that is due. An unknown outcome gets a lease for a lookup, and an applied write for its
// confirmation. A queued one is reviewed and begun, or gets a lease if its review is too slow to do under the lock.
func Claim(o *Operation, g *limits.Gate, tool *target.Tool, timeout time.Duration, review func() Review) *Change {
	c := newChange(o)
	c.Now = g.Now
	if c.State == Unknown || c.State == Succeeded {
		c.reserve(g, lookupTimeouts*timeout)
		return c
	}
	c.enforceLimits()
	if c.State != Queued || !c.passesGate(g) {
		return c.ifLogged()
	}
	if c.Row.IsLarge() || tool != nil && tool.Object != nil {
		c.reserve(g, timeout) // The review must check large parameters, or read an object.
	} else if r := review(); errors.Is(r.Err, ErrSlowReview) {
		c.reserve(g, timeout)
	} else {
		c.beginIfReviewPasses(g, tool, r)
	}
	return c
}

// ErrSlowReview ends a review under a target's lock that would have to read one of its Sources, such as an object.
var ErrSlowReview = errors.New("the review must ask the target or the database")

// BeginAfterReview goes on with a queued operation that Claim gave a lease for its review.
func BeginAfterReview(o *Operation, g *limits.Gate, tool *target.Tool, review Review) *Change {
	c := newChange(o)
	c.Now = g.Now
	c.enforceLimits()
	switch {
	case c.State != Queued:
	case !c.passesGate(g):
		c.dueAfter(0)
	default:
		c.beginIfReviewPasses(g, tool, review)
	}
	return c
}

// beginIfReviewPasses acts on a review: it begins an attempt, or denies, revises or postpones the operation.
func (c *Change) beginIfReviewPasses(g *limits.Gate, tool *target.Tool, review Review) {
	stands, err := c.applyReview(review)
	if err != nil {
		c.postpone(err, tool)
	}
	if !stands {
		return
	}
	c.tryBegin(g, tool)
	if c.State == Queued {
		c.dueAfter(0)
	}
}

// postpone puts off a send whose checks could not be made, as when its object
// cannot be read. No attempt is spent; the deadline bounds the wait.
func (c *Change) postpone(cause error, tool *target.Tool) {
	c.dueAfter(max(tool.Budget.Backoff, min(c.Now.Sub(c.Since)/2, maxBackoff)))
	if c.Head.At.After(c.Since) {
		return // An event since it was queued has said so already.
	}
	why := msg.WaitsForChecks
	if tool.Object != nil {
		why = msg.WaitsForObject
	}
	detail := fault.From(cause).Message.String()
	c.log(event{kind: msg.KindSendPostponed, message: why, evidence: Evidence{Detail: detail}})
}

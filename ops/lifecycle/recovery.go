package lifecycle

import (
	"time"

	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

const (
	// maxInconclusive is how many inconclusive lookups in a row are tolerated before
	// the next way of recovery is tried: a resend, or an operator.
	maxInconclusive = 3
	// slowestLookup spaces the lookups that go on while an operator is awaited.
	slowestLookup = time.Hour
	// overdueAfter is how long past the deadline and the quiet time an operator is called, even with no lookup made.
	overdueAfter = 5 * time.Minute
)

// Doubt is what is known while an attempt's outcome is not.
type Doubt struct {
	// These are of the latest attempt that may have landed.
	Deadline   time.Time `json:"deadline"`
	QuietUntil time.Time `json:"quiet_until"`
	Contract   string    `json:"contract"`
	Target     string    `json:"target,omitzero"`
	Account    string    `json:"account,omitzero"`

	Job Job `json:"job,omitzero"`
	// Rounds counts the rounds of reconciliation, for their backoff.
	Rounds       int          `json:"rounds,omitzero"`
	Lookups      int          `json:"lookups,omitzero"`
	LastLookup   target.Match `json:"last_lookup,omitzero"`
	LastLookupAt time.Time    `json:"last_lookup_at,omitzero"`
	// Inconclusive counts the latest lookups in a row that were so.
	Inconclusive int `json:"inconclusive,omitzero"`
	// HasOtherWrite is set once a lookup has found the receipt of another write under the operation's ID.
	HasOtherWrite bool `json:"other_write,omitzero"`
	// IsDisconnected is set once the connection through which it was sent has ended.
	IsDisconnected bool `json:"disconnected,omitzero"`
	// Asked is set from an operator's "reconcile now" until it is done.
	Asked         bool `json:"asked,omitzero"`
	NeedsOperator bool `json:"needs_operator,omitzero"`
}

// Recovery is what can still be done about an unknown outcome. Reconcile acts on
// it, and the operator's page explains it.
type Recovery struct {
	// Reconfigured is set when the tool's target or contract is not what the
	// attempt was sent under, so that no miss and no resend can be trusted.
	Reconfigured bool
	CanLookUp    bool
	// CanPoll is set when the target took the write as a job, and can be asked about it.
	CanPoll bool
	// Unmarked is set when the lookup is for a marker that the request did not carry.
	Unmarked bool
	// Accepted is set when the target took the request without giving an outcome. It may then land at any time.
	Accepted bool
	// Fences is set when a lookup that misses also keeps the request from ever landing.
	Fences bool
	// HasOtherWrite is set when the target has the receipt of another write under the operation's ID.
	HasOtherWrite bool
	// IsDisconnected is set when the target can no longer be asked as the account that sent it.
	IsDisconnected bool
	// CanProveAbsence is set when a miss after QuietUntil proves that nothing happened.
	CanProveAbsence bool
	// CanResend is set when the request, once approved, may be sent again under its idempotency key.
	CanResend   bool
	WhyNoResend msg.Message
	// QuietUntil is when a request that has not shown up is taken never to.
	QuietUntil time.Time
}

// RecoveryOf says what can be done about o, which is in doubt and has its content
// loaded. tool may be nil. isAuthorized says whether o's caller may still ask for it.
func RecoveryOf(o *Operation, tool *target.Tool, isAuthorized bool) Recovery {
	if o.Doubt.HasOtherWrite {
		// Nothing is left to try. No quiet time is needed, since the other write's receipt stops every attempt.
		return Recovery{HasOtherWrite: true, QuietUntil: o.Doubt.LastLookupAt}
	}
	if o.Doubt.IsDisconnected {
		return Recovery{IsDisconnected: true, Accepted: o.wasAccepted(), QuietUntil: o.Doubt.QuietUntil}
	}
	r := Recovery{Reconfigured: o.isReconfigured(tool), Accepted: o.wasAccepted(), QuietUntil: o.Doubt.QuietUntil}
	if tool != nil {
		// A quiet time that was raised since counts; one that was lowered does not.
		r.QuietUntil = latest(r.QuietUntil, o.Doubt.Deadline.Add(tool.Quiet))
		r.CanLookUp = tool.Lookup != nil && (!r.Reconfigured || tool.LooksUpByMarker()) ||
			tool.HasReceipts && (!r.Reconfigured || tool.Lookup == nil)
		r.CanPoll = o.HasJob() && tool.Poll != nil && !r.Reconfigured
		r.Fences = tool.HasReceipts && !r.Reconfigured
		r.Unmarked = r.CanLookUp && tool.LooksUpByMarker() && !o.CarriesMarker(tool)
		r.CanProveAbsence = r.canProveAbsence(tool) && !o.MayHaveUsedOtherConnection() &&
			!(o.IsHeldByIncident() && o.RestoreRisk.Unprovable)
	}
	switch {
	case r.Reconfigured:
		r.WhyNoResend = msg.NoResendReconfigured
	case o.IsHeldByIncident(), o.hasLostKeyGuard(tool), o.IsGuardedBy(ByPerson) && !o.Ballot.Met(),
		o.MayHaveUsedOtherConnection():
		r.WhyNoResend = msg.NoResendOfForgotten
	case r.CanPoll:
		r.WhyNoResend = msg.NoResendOfJob
	case tool.Idempotency == nil:
		r.WhyNoResend = msg.NoResendWithoutKey
	case o.CancelRequested || o.RunCancelled:
		r.WhyNoResend = msg.NoResendAfterCancel
	case o.usesRevokedDelegation(), o.usesRevokedHostGrant() && o.Ballot.IsUnseen():
		r.WhyNoResend = msg.NoResendAfterRevoke
	case o.approverLostAccess():
		r.WhyNoResend = msg.NoResendAfterLoss
	case o.usesRevokedKey():
		r.WhyNoResend = msg.NoResendOfRevokedKey
	case o.AttemptsLeft() == 0:
		r.WhyNoResend = msg.NoResendWithoutAttempts
	case o.pastDeadline():
		r.WhyNoResend = msg.NoResendPastDeadline
	case !o.Now.Before(o.firstSentAt().Add(tool.ResendWindow())):
		r.WhyNoResend = msg.NoResendPastRetention
	case !isAuthorized:
		r.WhyNoResend = msg.NoResendUnauthorized
	default:
		r.CanResend = true
	}
	return r
}

func (c *Change) markInDoubt(attempt *Attempt) {
	if c.Doubt == nil {
		c.Doubt = &Doubt{}
	}
	d := c.Doubt
	d.Deadline, d.QuietUntil = attempt.Deadline, latest(d.QuietUntil, attempt.QuietUntil)
	d.Inconclusive = 0
	d.Contract, d.Target, d.Account = attempt.Contract, attempt.Target, attempt.Account
}

// firstSentAt is when the target may first have seen the current revision's key.
func (o *Brief) firstSentAt() time.Time {
	for _, attempt := range o.Attempts {
		if attempt.Revision == o.RevisionNumber && !attempt.IsStandIn && attempt.Outcome != target.NotSent {
			return attempt.StartedAt
		}
	}
	return time.Time{}
}

// planRecovery sets when the outcome is next reconciled, and calls an operator if nothing is left to try.
func (c *Change) planRecovery(tool *target.Tool, isAuthorized bool) {
	r, d := RecoveryOf(c.Operation, tool, isAuthorized), c.Doubt
	if r.CanPoll {
		c.planPoll(tool)
		return
	}
	isLookupOver := d.LastLookup == target.Miss || d.Inconclusive >= maxInconclusive
	lookedAfterQuiet := isLookupOver && !d.LastLookupAt.Before(r.QuietUntil)
	isStuck := !r.CanResend && (!r.CanLookUp || r.Reconfigured || lookedAfterQuiet || !c.Now.Before(c.overdueAt()))
	if isStuck {
		c.callOperator(r.whyStuck(d))
	}
	d.NeedsOperator = isStuck
	if isStuck && !r.CanLookUp {
		c.unschedule()
		return
	}
	c.planNextRound(tool)
	if r.CanLookUp && d.LastLookupAt.Before(r.QuietUntil) {
		// The first lookup after the quiet time is the one that counts.
		c.DueAt = earliest(c.DueAt, latest(r.QuietUntil, c.Now))
	}
}

// planNextRound backs off, and further still while an operator is awaited.
func (c *Change) planNextRound(tool *target.Tool) {
	wait := backoffCeiling(tool.Budget.Backoff, c.Doubt.Rounds)
	if c.Doubt.NeedsOperator {
		wait = max(wait, min(c.Now.Sub(c.Since)/2, slowestLookup))
	}
	c.dueAfter(wait/2 + jitter(wait/2))
}

// overdueAt is when an unknown outcome goes to an operator although no lookup could be made, as in a long outage.
func (o *Brief) overdueAt() time.Time {
	if o.HasJob() {
		return o.Doubt.Job.Until
	}
	return latest(o.Deadline(), o.Doubt.QuietUntil).Add(overdueAfter)
}

func (c *Change) callOperator(why msg.Message) {
	if !c.Doubt.NeedsOperator {
		c.Doubt.NeedsOperator = true
		c.log(event{kind: msg.KindNeedsOperator, message: msg.OperatorNeeded.Then(why)})
		c.notify(NoticeNeedsOperator)
	}
}

func (r Recovery) whyStuck(d *Doubt) msg.Message {
	lookup := msg.MissIsNoProof
	switch {
	case r.HasOtherWrite:
		return msg.IDWasUsedBefore
	case r.IsDisconnected:
		return msg.StuckDisconnected
	case r.Reconfigured:
		return msg.StuckReconfigured
	case !r.CanLookUp:
		lookup = msg.ToolHasNoLookup
	case r.Unmarked:
		lookup = msg.RequestHadNoMarker
	case d.LastLookup == target.Inconclusive:
		lookup = msg.LookupsInconclusive
	case d.LastLookupAt.Before(r.QuietUntil):
		lookup = msg.NoLookupAfterQuiet
	case r.Accepted:
		lookup = msg.MissButAccepted
	}
	return msg.Stuck(lookup, r.WhyNoResend)
}

package lifecycle

import (
	"bytes"
	"slices"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

// Review is the result of putting a stored revision through the checks of intake
// again. That is done at each approval, before each send and after a deploy.
type Review struct {
	// Draft is what intake would make of the same parameters now. It is nil if Err is set.
	Draft *Draft
	// Err is a refusal, or says why the checks could not be made.
	Err error
}

type LastReview struct {
	// ConfigHash is the hash of the configuration under which it was last checked.
	ConfigHash string `json:"config"`
	// Stale is set when the target refused it because the object had changed. A new revision must come before any send.
	Stale bool `json:"stale,omitzero"`
}

// applyReview denies, holds or revises a waiting operation if the review calls for it,
// and reports whether the revision stands. An error means that the checks could not be made.
func (c *Change) applyReview(review Review) (stands bool, err error) {
	if fault.Is(review.Err, fault.NotConnected) {
		c.awaitConnection(fault.From(review.Err))
		return false, nil
	}
	if fault.IsFinalRefusal(review.Err) {
		c.deny(fault.From(review.Err))
		return false, nil
	}
	if review.Err != nil {
		return false, review.Err
	}
	d := new(*review.Draft)
	d.TwinInDoubt = c.TwinInDoubt // The operation may have been loaded again since the review.
	if c.isStaleButUnchanged(d) {
		why := msg.ConditionRefused.Then(msg.CheckTheCondition)
		c.fail(OnStaleUnchanged, string(target.Refused), why, event{kind: msg.KindConditionRefused, message: why})
		return false, nil
	}
	ballot, ruleChanged := c.Ballot.Under(d.Rule, c.User)
	switch cause := c.outdatedBy(d, ballot.Met()); {
	case cause != "" && c.RevisionNumber >= maxRevisions:
		c.deny(fault.New(fault.ConditionFailed, msg.NeverStoodStill(c.RevisionNumber)))
		return false, nil
	case cause != "":
		c.RequiresInCharge = true
		return false, c.revise(d, cause, event{})
	case ruleChanged:
		c.updateRule(ballot)
	}
	// No approval covers these, so a change in them needs no revision.
	c.followConnection(d.Connection)
	c.setCharges(d.Charges)
	c.setExposure(d)
	c.RequiresInCharge = c.RequiresInCharge || c.Recharged || !c.BusinessKey.Equal(d.BusinessKey)
	c.BusinessKey = d.BusinessKey
	return c.State.Waiting(), nil
}

// updateRule takes over the ballot as it stands under the rule now in force, and tells those who are newly asked.
func (c *Change) updateRule(ballot approvals.Ballot) {
	wereAsked := c.Ballot.Asked()
	c.Ballot = ballot
	c.RequiresInCharge = true
	c.log(event{kind: msg.KindRuleUpdated, message: msg.RuleUpdated})
	c.enforceLimits() // The new rule may expire sooner.
	isNew := func(entry string) bool { return !slices.Contains(wereAsked, entry) }
	if c.State == Pending && slices.ContainsFunc(ballot.Asked(), isNew) {
		c.notify(NoticePending)
	}
}

// isStaleButUnchanged reports whether a conditional write lost, and a new revision would repeat it exactly.
// Where there are receipts we made the comparison ourselves, so the object did change, and has changed back.
func (o *Operation) isStaleButUnchanged(d *Draft) bool {
	was := o.Revision
	if !o.Stale || o.State != Queued || was.Object == nil || d.Object == nil || d.Tool.HasReceipts {
		return false
	}
	isSameVersion := bytes.Equal(was.Object.Version, d.Object.Version)
	return isSameVersion && o.Target == d.Tool.Target && was.Request.Equal(d.Request)
}

// outdatedBy says why d calls for a new revision, or returns "".
func (o *Operation) outdatedBy(d *Draft, ballotMet bool) Cause {
	was := o.Revision
	switch {
	case was.Connection.AccountID() != d.Connection.AccountID():
		return CauseAccountChanged
	case (was.Object == nil) != (d.Object == nil):
		return CauseRequestChanged
	case o.Stale || was.Object != nil && !bytes.Equal(was.Object.Version, d.Object.Version):
		return CauseObjectChanged
	case was.Resource != d.Resource, !was.Request.Equal(d.Request),
		o.approvedTarget() != d.Tool.Target, o.IsRead != d.Tool.IsRead():
		if o.ConfigHash == d.ConfigHash && was.Object != nil {
			return CauseObjectChanged // It changed in a field that the request uses and the version leaves out.
		}
		return CauseRequestChanged
	case d.Charges.ExceedsMoreThan(o.Charges):
		return CauseCapExceeded // The approvals were given before the cap was exceeded.
	case o.State == Queued && !ballotMet && d.Egress.IsHeld() && !o.Egress.IsHeld():
		return CauseHeldForEgress
	case o.State == Queued && !ballotMet:
		return CauseRuleChanged
	case o.Ballot.MustReopenFor(o.TwinInDoubt && !o.IsRead):
		return CauseTwinInDoubt
	default:
		return ""
	}
}

// approvedTarget is the target for which the revision was made. Target follows the tool while in doubt.
func (o *Brief) approvedTarget() string {
	for _, attempt := range o.Attempts {
		if attempt.Revision == o.RevisionNumber {
			return attempt.Target
		}
	}
	return o.Target
}

func (c *Change) deny(refusal *fault.Error) {
	c.RequiresInCharge = true
	code := string(refusal.Code)
	e := event{kind: msg.KindDenied, message: msg.Denied(code), evidence: Evidence{Detail: refusal.Message.String()}}
	c.fail(OnCheckFailed, code, refusal.Message, e)
}

func NeedsReview(o *Operation, configHash string) bool {
	return o.State.Waiting() && o.ConfigHash != configHash && !o.IsLeased()
}

// ApplyConfiguration brings a waiting operation under a new configuration, so
// that nobody is asked to approve what would not be sent.
func ApplyConfiguration(o *Operation, review Review) (*Change, error) {
	c := newChange(o)
	stands, err := c.applyReview(review)
	if stands {
		c.ConfigHash = review.Draft.ConfigHash // The next sweep need not read its object again.
	}
	return c, err
}

// ToolMovedOrGone reports whether o's tool has another target now, or is nil. o might then never be claimed.
func ToolMovedOrGone(o *Operation, tool *target.Tool) bool {
	return tool == nil || tool.Target != o.Target
}

// ReconfigureSent is for an operation that has been sent, and so cannot be
// revised. It keeps its resource held at the target named heldAt, and keeps it within an executor's reach.
func ReconfigureSent(o *Operation, tool *target.Tool, heldAt string) *Change {
	c := newChange(o)
	if tool != nil {
		c.setTurnKeys(tool, heldAt)
	}
	replan := !o.IsLeased() && ToolMovedOrGone(o, tool) && (tool != nil || !o.DueAt.IsZero())
	if !replan && c.hasTurnKeysOf(&o.Brief) {
		return nil
	}
	c.RequiresInCharge = true
	if replan {
		c.planRecovery(tool, true)
		if tool != nil {
			c.Target = tool.Target
		}
	}
	return c
}

package lifecycle

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

// maxRevisions stops an object whose version differs on every read, or an
// agent that amends in a loop, from revising for ever.
const maxRevisions = 50

// maxKeptSummary is how many characters of its summary a revision keeps. No list shows more.
const maxKeptSummary = 500

// Revision is one version of an operation's content. It never changes once
// stored, and Request is sent as it stands here.
type Revision struct {
	Number    int       `json:"number"`
	Cause     Cause     `json:"cause"`
	Author    string    `json:"author"`
	CreatedAt time.Time `json:"created_at"`
	Digest    string    `json:"digest"`
	// Summary is the start of what pages called it. The audit log reads only this far, so it stands before the content.
	Summary string `json:"summary,omitzero"`

	Params jsontext.Value `json:"params"`
	// Reason is the agent's own account, which nobody has checked.
	Reason string         `json:"reason,omitzero"`
	User   *identity.User `json:"user,omitzero"`
	// Connection is the one that was found for it. Its account is part of the binding.
	Connection *target.Connection `json:"connection,omitzero"`
	Resource   string             `json:"resource,omitzero"`
	Object     *target.Object     `json:"object,omitzero"`
	Facts      []target.Fact      `json:"facts,omitempty"`
	Displays   []target.Display   `json:"displays,omitempty"`
	Request    target.Request     `json:"request"`
}

// DisplayOf says how to show a parameter or a fact. It is zero for one that is shown as it is.
func (r *Revision) DisplayOf(name string, isFact bool) target.Display {
	for _, d := range r.Displays {
		if d.Name == name && d.IsFact == isFact {
			return d
		}
	}
	return target.Display{}
}

// Draft is content that has passed every check under the configuration now in force.
type Draft struct {
	// Revision has only the content: Params, Reason, User, Connection, Resource, Object and Request.
	Revision
	Tool *target.Tool
	// StoredTool is the name under which the tool's calls are recognized. A rename does not change it.
	StoredTool  string
	Rule        approvals.Rule
	BusinessKey BusinessKey
	Charges     approvals.Charges
	Trail       approvals.Trail
	Egress      approvals.Egress
	ConfigHash  string
	// Grants are those that could approve it, if it is a new operation's.
	Grants []approvals.Delegation
	// After has the operations that it follows, if it is a new operation's.
	After []*Brief
	// Incident is the latest one, if it is a new operation's.
	Incident Incident
	// TwinInDoubt is set when another operation with this content may have been applied.
	TwinInDoubt bool
	// Describe renders what pages say of it. Most drafts only confirm a revision, and never need that.
	Describe func() target.Description
}

// Cause is why a revision was made. It is also the kind of that event.
type Cause string

var (
	CauseSubmitted      = Cause(msg.KindSubmitted)
	CauseAmended        = Cause(msg.KindAmended)
	CauseEdited         = Cause(msg.KindEdited)
	CauseObjectChanged  = Cause(msg.KindObjectChanged)
	CauseRequestChanged = Cause(msg.KindRequestChanged)
	CauseAccountChanged = Cause(msg.KindAccountChanged)
	CauseRuleChanged    = Cause(msg.KindRuleChanged)
	CauseTwinInDoubt    = Cause(msg.KindTwinInDoubt)
	CauseCapExceeded    = Cause(msg.KindCapExceeded)
	CauseHeldForEgress  = Cause(msg.KindHeldForEgress)
	CauseMayBeReplay    = Cause(msg.KindMayBeReplay) // no longer made, but stored revisions have it
	CauseSendAgain      = Cause(msg.KindSendAgain)
)

var causes = map[Cause]struct {
	by      approvals.Author
	message msg.Message
}{
	CauseSubmitted:      {approvals.ByAgent, msg.Submitted},
	CauseAmended:        {approvals.ByAgent, msg.Amended},
	CauseEdited:         {approvals.ByApprover, msg.Edited},
	CauseObjectChanged:  {approvals.BySystem, msg.ObjectChanged},
	CauseRequestChanged: {approvals.BySystem, msg.RequestChanged},
	CauseAccountChanged: {approvals.BySystem, msg.AccountChanged},
	CauseRuleChanged:    {approvals.BySystem, msg.RuleChanged},
	CauseTwinInDoubt:    {approvals.BySystem, msg.TwinInDoubt},
	CauseCapExceeded:    {approvals.BySystem, msg.CapNowExceeded},
	CauseHeldForEgress:  {approvals.BySystem, msg.NowExposed},
	CauseMayBeReplay:    {approvals.BySystem, msg.GuardedByPerson},
	CauseSendAgain:      {approvals.ByOperator, msg.SendAgain},
}

func (c Cause) Message() msg.Message { return causes[c].message }

func Submit(o *Operation, d *Draft) (*Change, error) {
	return submit(o, d, identity.AgentActor(o.Agent))
}

func submit(o *Operation, d *Draft, actor string) (*Change, error) {
	c, d := newChange(o), new(*d)
	mayBeReplay := d.Incident.IsOpen() && !d.Tool.IsRead()
	if mayBeReplay {
		d.Grants = nil
	}
	c.IsTracked = !d.Tool.IsRead() && (c.IsTracked || d.Rule.Grant.Scope != "")
	c.placeAfter(d.After)
	if err := c.revise(d, CauseSubmitted, event{actor: actor}); err != nil {
		return nil, err
	}
	c.Row.NoticedAt = d.Incident.NoticedAt
	if mayBeReplay {
		c.flagPossibleReplay(d.Incident, d.Tool)
	}
	c.cancelIfChainBroke(d.After)
	if c.State == Cancelled {
		c.Notices = []Notice{NoticeFinal} // Nobody is asked to approve it.
	}
	return c, nil
}

// revise makes d the current revision, which voids all approvals. e gives the author and any comment.
func (c *Change) revise(d *Draft, cause Cause, e event) (err error) {
	r := new(d.Revision)
	r.Number, r.Cause, r.Author, r.CreatedAt = c.RevisionNumber+1, cause, e.actor, c.Now
	r.Digest, err = c.binding(r).Digest()
	if err != nil {
		return err
	}
	// The key is kept until the target may have seen it. After a restore, we could not tell that it had changed.
	if !c.firstSentAt().IsZero() && c.RestoreRisk == nil {
		c.IdempotencyKey = derived([]byte(c.IdempotencyKey), "next")
	}
	description := d.Describe()
	c.Summary, r.Facts, r.Displays = description.Summary, description.Facts, description.Displays
	c.Amounts = description.Amounts()
	r.Summary = startOfSummary(c.Summary)
	c.Revised = true
	c.Revision, c.RevisionNumber, c.Digest = r, r.Number, r.Digest
	c.Fingerprint = c.fingerprintOf(d)
	c.LastReview = LastReview{ConfigHash: d.ConfigHash}
	c.Connecting = Connecting{Connection: r.Connection}
	c.Budget.QueuedAt = time.Time{}
	c.TwinInDoubt, c.BusinessKey = d.TwinInDoubt, d.BusinessKey
	c.setCharges(d.Charges)
	hasNewHostGrant := d.Egress.Pass.HostGrant != nil && d.Egress.Pass != c.Egress.Pass
	c.setExposure(d)
	c.copyToolSettings(d.Tool)
	c.Subjects = c.subjects(d.Tool)

	voidsApprovals := len(c.Ballot.Given) > 0
	revising := approvals.Revising{By: causes[cause].by, Floor: c.Floor, TwinInDoubt: d.TwinInDoubt && !c.IsRead}
	c.Ballot, c.Floor = c.Ballot.Reopen(d.Rule, revising, c.Now)
	c.Reminded = false
	e = e.as(string(cause)).then(c.revisionMessage(cause, voidsApprovals))
	if cause == CauseSendAgain {
		c.move(OnSendAgain, e)
		return nil
	}
	if cause == CauseSubmitted && c.Ballot.TakesGrant(d.Rule, c.Floor) {
		c.Ballot.UseGrant(grantsFor(r.Connection, d.Grants), d.Rule, c.User, c.Now)
	}
	c.move(OnRevision, e)
	if granted := c.Ballot.Granted(); granted != nil {
		c.addDecider(granted.By)
		c.log(event{kind: msg.KindGrantUsed, message: msg.GrantUsed(granted.Under.String(), granted.By.Label())})
	}
	if hasNewHostGrant {
		c.log(c.useHostGrant())
	}
	return nil
}

func startOfSummary(summary string) string {
	start := fmt.Sprintf("%.*s", maxKeptSummary, summary)
	if len(start) < len(summary) {
		return start + "…"
	}
	return start
}

// binding is all that an approval of r covers.
func (o *Brief) binding(r *Revision) approvals.Binding {
	b := approvals.Binding{
		Agent: o.Agent, OperationID: o.OperationID, Revision: r.Number, Tool: o.Tool,
		Resource: r.Resource, Params: r.Params, Request: r.Request, Account: r.Connection.AccountID(),
	}
	if o.User != nil {
		b.User = &approvals.Subject{Issuer: o.User.Issuer, Subject: o.User.Subject}
	}
	if r.Object != nil {
		b.Version = string(r.Object.Version)
	}
	return b
}

func (o *Brief) revisionMessage(cause Cause, voidsApprovals bool) msg.Message {
	m := cause.Message()
	switch {
	case o.RevisionNumber > 1:
		m = m.Then(msg.IsRevision(o.RevisionNumber))
	case o.IsUndo():
		m = m.Then(msg.IsUndoOf(o.UndoOf.OperationID))
	case o.RepeatOf != "":
		m = m.Then(msg.Insisted(o.RepeatOf))
	case o.IsSecondTime():
		m = m.Then(msg.AskedSecondTime(o.SecondTimeOf.OperationID))
	}
	if o.RevisionNumber == 1 && len(o.After) > 0 {
		m = m.Then(msg.FollowsOperation(o.After[len(o.After)-1].OperationID))
	}
	if voidsApprovals {
		m = m.Then(msg.ApprovalsVoid)
	}
	for _, name := range o.Charges.Exceeded() {
		m = m.Then(msg.ExceedsCap(name)) // It has no amount, since retention cannot erase an event's words.
	}
	if o.Egress.IsHeld() {
		m = m.Then(msg.CouldSendDataOut)
	} else if o.Egress.Pass.Link != nil {
		m = m.Then(msg.OnlyFollowsLink)
	}
	switch o.Ballot.Need {
	case 0:
		return m.Then(msg.NeedsNoApproval)
	case 1:
		return m.Then(msg.NeedsOneApproval)
	default:
		return m.Then(msg.NeedsApprovals(o.Ballot.Need))
	}
}

package lifecycle

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
)

// GrantAsked is the grant that an approver wants to give with an approval.
type GrantAsked struct {
	For time.Duration
	// Scope is that of the terms that their page showed, or empty.
	Scope string
}

// GiveGrant adds a grant to the change that has counted person's approval under rule.
func GiveGrant(c *Change, person identity.Person, rule approvals.Rule, asked GrantAsked) error {
	terms := rule.Grant
	if err := c.Ballot.CheckGrant(person, terms, asked.For); err != nil {
		return err
	} else if asked.Scope != "" && asked.Scope != terms.Scope {
		return fault.New(fault.StaleDigest, msg.GrantTermsChanged)
	}
	c.Grant = &approvals.Delegation{
		ID: NewID(c.Now), Kind: approvals.KindGrant, Giver: person, GivenAt: c.Now, ExpiresAt: c.Now.Add(asked.For),
		Holder: approvals.GrantHolder(c.Agent, c.User, terms), Scope: terms.Scope, When: terms.When, Unless: terms.Unless, Uses: terms.Uses,
		Origin: c.ID, Agent: c.Agent, User: c.User, Tool: c.Tool,
	}
	c.log(event{kind: KindGrantGiven, actor: person.Actor(), message: msg.GrantGiven(c.Grant.ID.String(), terms.Uses, c.Grant.ExpiresAt.Format(time.RFC3339))})
	return nil
}

// useGrant meets a new operation's ballot with one of the draft's grants, if it can.
func (c *Change) useGrant(d *Draft) bool {
	return c.Ballot.TakesGrant(d.Rule, c.Floor) && c.Ballot.UseGrant(d.Grants, d.Rule, c.User, c.Now)
}

func (c *Change) logGrantUsed() {
	granted := c.Ballot.Granted()
	c.involve(granted.By)
	c.log(event{kind: "grant_used", message: msg.GrantUsed(granted.Under.String(), granted.By.Label())})
}

// voidRevoked takes from a waiting operation the authority that has been revoked: a grant, a cover, an approver's own, or the key
// on which alone it would go. Its content is unchanged, so it needs no new revision.
func (c *Change) voidRevoked() {
	e := event{kind: "approval_voided"}
	switch {
	case c.restsOnRevokedKey():
		c.Ballot, c.Floor = c.Ballot.ForPerson(c.Now), max(c.Floor, 1)
		e.message = msg.KeyRevokedAsksAPerson
	case c.restsOnRevoked():
		c.Ballot, _ = c.Ballot.WithoutRevoked(c.Revoked)
		e.message = msg.ApprovalVoided
	case c.restsOnLost():
		e.message = msg.ApproverHasLost
	default:
		return
	}
	c.Ballot, _ = c.Ballot.WithoutLost(c.Losses)
	if c.State == Queued {
		c.move(OnApprovalVoid, e)
	} else {
		c.log(e)
	}
}

// restsOnRevokedKey reports whether no person has approved the operation, and a key that submitted or amended it has been revoked.
func (o *Operation) restsOnRevokedKey() bool {
	isRevoked := func(id string) bool { return slices.Contains(o.RevokedKeys, id) }
	return o.Ballot.IsUnseen() && slices.ContainsFunc(o.AgentKeys, isRevoked)
}

// restsOnRevoked reports whether one of the approvals was given under a grant or cover that has been revoked.
func (o *Operation) restsOnRevoked() bool {
	_, hasAny := o.Ballot.WithoutRevoked(o.Revoked)
	return hasAny
}

// restsOnLost reports whether someone behind one of the approvals has since lost the right to give it.
func (o *Operation) restsOnLost() bool {
	_, hasAny := o.Ballot.WithoutLost(o.Losses)
	return hasAny
}

// Delegations lists the grants and covers on which the operation's approvals rest, or on which an attempt of it did.
func (o *Operation) Delegations() []uuid.UUID {
	ids := slices.Clip(o.SentUnder)
	for _, id := range o.Ballot.Delegations() {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

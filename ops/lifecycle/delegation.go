package lifecycle

import (
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
)

// Authority lists what an operation has relied on that can be revoked.
type Authority struct {
	// SentUnder has the grants and covers on which any attempt relied.
	SentUnder []uuid.UUID `json:"sent_under,omitempty"`
	// AgentKeys has the IDs of the agent's keys with which it was submitted or amended.
	AgentKeys []string `json:"agent_keys,omitempty"`
}

type GrantAsked struct {
	For time.Duration
	// Scope is the Stamp of the offer that their page showed, or empty.
	Scope string
	// OtherTools are those of the offer that they have ticked.
	OtherTools []string
}

// GiveGrant adds a grant to the change that has counted person's approval.
func GiveGrant(c *Change, person identity.Person, offer approvals.GrantOffer, asked GrantAsked) error {
	if err := c.Ballot.CheckGrant(person, offer.GrantTerms, asked.For); err != nil {
		return err
	}
	if asked.Scope != "" && asked.Scope != offer.Stamp() {
		return fault.New(fault.StaleDigest, msg.GrantTermsChanged)
	}
	others := slices.Compact(slices.Sorted(slices.Values(asked.OtherTools)))
	scope, err := offer.ScopeWith(others)
	if err != nil {
		return err
	}
	c.Grant = &approvals.Delegation{
		ID: NewID(c.Now), Kind: approvals.KindGrant, Giver: person, GivenAt: c.Now, ExpiresAt: c.Now.Add(asked.For),
		Scope: scope, When: offer.When, Unless: offer.Unless, Uses: offer.Uses,
		Holder: approvals.GrantHolder(c.Agent, c.User, offer.GrantTerms), Conversation: offer.Conversation,
		Origin: c.ID, Agent: c.Agent, User: c.User, Tool: c.Tool, OtherTools: others,
	}
	c.log(event{kind: msg.KindGrantGiven, actor: person.Actor(), message: grantGiven(c.Grant)})
	return nil
}

func grantGiven(grant *approvals.Delegation) msg.Message {
	id, end := grant.ID.String(), grant.ExpiresAt.Format(time.RFC3339)
	if grant.Conversation == uuid.Nil {
		return msg.GrantGiven(id, grant.Uses, end)
	}
	tools := strings.Join(append([]string{grant.Tool}, grant.OtherTools...), ", ")
	return msg.ConversationGrantGiven(id, grant.Uses, end).Then(msg.GrantCoversTools(tools))
}

// voidRevoked drops a waiting operation's approvals whose grant, cover or group has been revoked, and asks for a
// person if the agent's key has been. The content is unchanged, so there is no new revision.
func (c *Change) voidRevoked() {
	e := event{kind: msg.KindApprovalVoided}
	switch {
	case c.usesRevokedKey():
		c.Ballot = c.Ballot.ForPerson(c.Now)
		c.Floor = max(c.Floor, 1)
		e.message = msg.KeyRevokedAsksAPerson
	case c.usesRevokedDelegation():
		c.Ballot = c.Ballot.WithoutRevoked(c.Revoked)
		e.message = msg.ApprovalVoided
	case c.approverLostAccess():
		e.message = msg.ApproverHasLost
	case c.usesRevokedHostGrant():
		c.Ballot, c.Egress.Pass = c.Ballot.ForEgress(c.Now), approvals.Pass{}
		e.message = msg.HostGrantVoided
	default:
		return
	}
	c.Ballot = c.Ballot.WithoutLost(c.Losses)
	if c.State == Queued && !c.Ballot.Met() {
		c.move(OnApprovalVoid, e)
	} else {
		c.log(e)
	}
}

// usesRevokedKey reports whether no person has approved the operation, and its agent's key has been revoked.
func (o *Brief) usesRevokedKey() bool {
	isRevoked := func(id string) bool { return slices.Contains(o.RevokedKeys, id) }
	return o.Ballot.IsUnseen() && slices.ContainsFunc(o.AgentKeys, isRevoked)
}

// usesRevokedDelegation reports whether an approval was given under a grant or cover that is now revoked.
func (o *Brief) usesRevokedDelegation() bool {
	return len(o.Ballot.WithoutRevoked(o.Revoked).Given) < len(o.Ballot.Given)
}

// approverLostAccess reports whether someone behind an approval has since lost the right to give it.
func (o *Brief) approverLostAccess() bool {
	return len(o.Ballot.WithoutLost(o.Losses).Given) < len(o.Ballot.Given)
}

// Delegations lists the grants and covers on which the current approvals, or any attempt, relied.
func (o *Brief) Delegations() []uuid.UUID {
	ids := slices.Clip(o.SentUnder)
	for _, id := range append(o.Ballot.Delegations(), o.Egress.Pass.Delegations()...) {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// recordAgentKey remembers the key that caller used, if any, so that revoking it can cancel the operation.
func (o *Brief) recordAgentKey(caller identity.Caller) {
	if caller.KeyID != "" && !slices.Contains(o.AgentKeys, caller.KeyID) {
		o.AgentKeys = append(slices.Clip(o.AgentKeys), caller.KeyID)
	}
}

package lifecycle

import (
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

// The rule on egress is in package approvals. This file keeps what it has found with the operation.

// Exposure is zero unless the operation's tool has labels, or a rule that reads the trail.
type Exposure struct {
	// Labels are its tool's.
	Labels target.Labels `json:"labels,omitempty"`
	// Trail has all that any of its reviews has found. So no wait for approval can be outlasted.
	Trail  approvals.Trail  `json:"trail,omitzero"`
	Egress approvals.Egress `json:"egress,omitzero"`
}

// TrailScope is a set of calls that see each other's replies.
type TrailScope struct {
	ID uuid.UUID
	// Lasts is how long a reply stays in it.
	Lasts time.Duration
}

// TrailScopes returns those of o: its caller's, its conversation's and its run's.
func (o *Brief) TrailScopes() []TrailScope {
	scopes := []TrailScope{{conversationID(o.Agent, o.User, ""), approvals.TrailOfCaller}}
	if o.Conversation != uuid.Nil {
		scopes = append(scopes, TrailScope{o.Conversation, approvals.TrailOfConversation})
	}
	if o.Run != "" {
		run := uuid.UUID(Fingerprint("run "+o.Agent, []byte(o.Run))[:len(uuid.Nil)])
		scopes = append(scopes, TrailScope{run, approvals.TrailOfRun})
	}
	return scopes
}

// HasReply reports whether o has anything of the target's for its agent to read.
func (o *Operation) HasReply() bool {
	return !o.Erased && (o.State == Succeeded || o.Result != nil || o.Error != nil && o.Error.Reply != "")
}

// AwaitsPersonForEgress reports whether o is pending, and could send private data out.
func (o *Brief) AwaitsPersonForEgress() bool { return o.State == Pending && o.Egress.IsHeld() }

// setExposure takes what a review has found.
func (c *Change) setExposure(d *Draft) { c.Trail, c.Egress = d.Trail, d.Egress }

// useHostGrant returns the event of c's new pass, and adds its giver to the deciders.
func (c *Change) useHostGrant() event {
	given := c.Egress.Pass.HostGrant
	c.addDecider(given.By)
	return event{kind: msg.KindGrantUsed, message: msg.HostGrantUsed(given.Under.String(), given.By.Label())}
}

func (o *Brief) usesRevokedHostGrant() bool {
	return o.Egress.Pass.IsRevoked(o.Revoked, o.Losses, o.Ballot.From)
}

// AllowHost adds a host grant to the change that has counted person's approval. host is the one that their page showed.
func AllowHost(c *Change, person identity.Person, tool *target.Tool, host string) error {
	if host != c.Egress.Host || !c.Ballot.OffersHost(person, c.Egress) {
		return fault.Invalid("/allow_host", msg.HostNotOffered)
	}
	grant := approvals.Delegation{
		ID: NewID(c.Now), Kind: approvals.KindGrant, Giver: person, GivenAt: c.Now,
		ExpiresAt: c.Now.Add(approvals.HostGrantLength), Holder: c.HostHolder(tool, host),
		Origin: c.ID, Agent: c.Agent, User: c.User, Host: host, Target: tool.Target,
	}
	c.HostGrant = &grant
	c.log(event{
		kind: msg.KindHostAllowed, actor: person.Actor(), evidence: Evidence{Detail: host},
		message: msg.HostGrantGiven(grant.ID.String(), grant.ExpiresAt.Format(time.RFC3339)),
	})
	return nil
}

// HostHolder is the Holder of the grants that would let o go to that host.
func (o *Brief) HostHolder(tool *target.Tool, host string) string {
	return approvals.HostHolder(o.Agent, o.User, tool.AccountHash, host)
}

// ReleaseByHost queues a read that waits only because it is held, if the review has found it a host grant.
// Reads that were made side by side so take one decision.
func ReleaseByHost(o *Operation, review Review) *Change {
	d := review.Draft
	if d == nil || !o.IsRead || !o.AwaitsPersonForEgress() || d.Egress.Pass.HostGrant == nil {
		return nil
	}
	if o.Floor > 0 || o.Ballot.Need > 1 { // The rule on egress alone asks for no more than one.
		return nil
	}
	c := newChange(o)
	c.Ballot = approvals.Open(d.Rule, 0, c.Now)
	if !c.Ballot.Met() {
		return nil
	}
	c.setExposure(d)
	c.move(OnQuorum, c.useHostGrant())
	return c
}

package approvals

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/identity"
)

// Text that an agent reads can tell it to send private data to a stranger. So once its trail has both, a call that
// reaches strangers needs a person, whatever its tier or an ordinary grant says. Two things lift that: a host grant,
// and a read that only follows a link (link.go).

// HostGrantLength is how long a person's word for a host lasts.
const HostGrantLength = time.Hour

// Egress is what that rule has found of a call. It is zero unless the call reaches strangers.
type Egress struct {
	// Host is where it goes. It is empty if that is not known.
	Host string `json:"host,omitzero"`
	// AccountHash is that of the target through which it goes.
	AccountHash string `json:"place,omitzero"`
	// IsExposed is set if it could carry private data at a stranger's bidding, and WouldExpose if its own reply would
	// make that true of later calls.
	IsExposed   bool `json:"exposed,omitzero"`
	WouldExpose bool `json:"would_expose,omitzero"`
	Pass        Pass `json:"pass,omitzero"`
}

// Pass lets an exposed call go as its tier says. It has a host grant or a link, and is zero if there is neither.
type Pass struct {
	HostGrant *Approval     `json:"host_grant,omitzero"`
	Link      *FollowedLink `json:"link,omitzero"`
}

// IsHeld reports whether the call needs a person.
func (e Egress) IsHeld() bool { return e.IsExposed && e.Pass == Pass{} }

// ForEgress returns the rule for a held call. If it would have needed nobody, the person for whom the agent acts may
// approve it too, if they are an approver: the doubt is about a stranger's wishes, and they know their own.
func (r Rule) ForEgress() Rule {
	r.AllowSelf = r.AllowSelf || r.Count == 0 && !r.NeedsPerson
	r.NeedsPerson = true
	return r
}

// ForEgress returns the ballot of a call that has lost its pass.
func (b Ballot) ForEgress(now time.Time) Ballot {
	b.AllowSelf = b.AllowSelf || b.Need == 0
	return b.ForPerson(now)
}

// HostHolder is the Holder of the grants for one host. They are for one target, named by its AccountHash, since
// another's tools may take an address for something else than where the call goes.
func HostHolder(agent string, user *identity.Person, accountHash, host string) string {
	return GrantHolder(agent, user, GrantTerms{Scope: "host " + host + " " + accountHash})
}

// OffersHost reports whether person may allow the call's host with their approval. Like any grant, that takes a ballot
// which they meet alone, and in their own right.
func (b Ballot) OffersHost(person identity.Person, e Egress) bool {
	isOfUse := e.Host != "" && (e.IsExposed || e.WouldExpose) && e.Pass.HostGrant == nil
	return isOfUse && b.Need == 1 && person.In(b.From)
}

// PassByHost returns a pass from the first of a host's grants whose giver could approve the call. held is the call's
// rule while it has no pass.
func PassByHost(grants []Delegation, held Rule, user *identity.Person, now time.Time) Pass {
	ballot := Open(held, 0, now)
	for _, grant := range grants {
		given := Approval{By: ballot.withRelevantGroups(held.Directory.Refresh(grant.Giver)), At: now, Under: grant.ID}
		if pass := (Pass{HostGrant: &given}); grant.IsLive(now) && pass.StandsUnder(held, user) {
			return pass
		}
	}
	return Pass{}
}

// StandsUnder reports whether the pass could still be had, under the rule that the call would have without it.
func (p Pass) StandsUnder(held Rule, user *identity.Person) bool {
	if p.HostGrant == nil {
		return true
	}
	held.Fresh = 0 // As with any grant, that was asked when it was given.
	return Open(held, 0, p.HostGrant.At).stillCounts(*p.HostGrant, held, user)
}

// IsRevoked reports whether the pass rests on a grant that has been revoked, or whose giver has left all of `from`.
func (p Pass) IsRevoked(revoked []uuid.UUID, losses []Loss, from []string) bool {
	given := p.HostGrant
	return given != nil && (slices.Contains(revoked, given.Under) || hasLostAll(given.By, from, given.At, losses))
}

func (p Pass) Delegations() []uuid.UUID {
	if p.HostGrant == nil {
		return nil
	}
	return []uuid.UUID{p.HostGrant.Under}
}

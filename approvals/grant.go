package approvals

import (
	"slices"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
)

// GrantTerms are what a tier allows of a grant. They are zero if it allows none.
type GrantTerms struct {
	// Scope identifies the tool's configuration and the tier. When is the tier's condition, and Unless has those of
	// the tiers before it. Those two are only for people to read.
	Scope, When string
	Unless      []string
	UpTo        time.Duration
	Uses        int
}

// GrantHolder is equal for the operations that one grant can cover: those of the same agent, user, tool and tier.
func GrantHolder(agent string, user *identity.Person, terms GrantTerms) string {
	holder := terms.Scope + " " + agent
	if user != nil {
		holder += " " + user.Key()
	}
	return holder
}

// CheckGrant says why person cannot give a grant of this length with their approval, or returns nil.
// Authority that is itself borrowed, by a cover or an escalation, cannot be lent on.
func (b Ballot) CheckGrant(person identity.Person, terms GrantTerms, length time.Duration) error {
	switch {
	case terms.Scope == "" || b.Need != 1:
		return fault.Invalid("/grant", msg.RuleAllowsNoGrant)
	case !person.In(b.From):
		return fault.Invalid("/grant", msg.GrantNeedsOwnRight)
	case length <= 0 || length > terms.UpTo:
		return fault.Invalid("/grant", msg.GrantTooLong(terms.UpTo.String()))
	}
	return nil
}

// TakesGrant reports whether a grant may approve a new operation under rule. floor is what Reopen returned.
func (b Ballot) TakesGrant(rule Rule, floor int) bool {
	return rule.Grant.Scope != "" && !rule.NeedsPerson && floor == 0 && b.Need == 1
}

// UseGrant meets the ballot with the first grant whose giver could approve it, if any. TakesGrant must hold.
func (b *Ballot) UseGrant(grants []Delegation, rule Rule, user *identity.Person, now time.Time) {
	for _, grant := range grants {
		giver := rule.Directory.Refresh(grant.Giver)
		if grant.IsLive(now) && grant.Scope == rule.Grant.Scope && b.HasVote(Voter{Person: giver}, user) {
			b.Given = []Approval{{By: b.withRelevantGroups(giver), At: now, Under: grant.ID, GrantScope: grant.Scope}}
			return
		}
	}
}

func (b Ballot) Granted() *Approval {
	if i := slices.IndexFunc(b.Given, Approval.IsByGrant); i >= 0 {
		return &b.Given[i]
	}
	return nil
}

// IsByGrant reports whether the approval was given ahead, so that nobody has seen this operation.
func (a Approval) IsByGrant() bool { return a.GrantScope != "" }

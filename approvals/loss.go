package approvals

import (
	"slices"
	"time"

	"github.com/countersign/countersign/internal/identity"
)

// Loss says that a person was found to have lost a group or an address. An empty Membership stands for all of them.
type Loss struct {
	// Person is their key.
	Person     string    `json:"person"`
	Membership string    `json:"membership"`
	At         time.Time `json:"lost_at"`
}

// WithoutLost returns the ballot without the approvals that rest on what has been lost since, and whether it had any.
// Such an approval stays void even if the person gets it back.
func (b Ballot) WithoutLost(losses []Loss) (Ballot, bool) {
	if len(losses) == 0 {
		return b, false
	}
	had := len(b.Given)
	b.Given = slices.DeleteFunc(slices.Clone(b.Given), func(a Approval) bool {
		if a.For == nil {
			return hasLostAll(a.By, b.Asked(), a.At, losses)
		}
		return hasLostAll(*a.For, b.Asked(), a.At, losses) || hasLostAll(a.By, []string{"email:" + a.By.Address()}, a.At, losses)
	})
	return b, len(b.Given) < had
}

// hasLostAll reports whether person, as they were at that time, has lost something since, and has none of the entries left.
func hasLostAll(person identity.Person, entries []string, at time.Time, losses []Loss) bool {
	had := person.Memberships()
	left := slices.DeleteFunc(slices.Clone(had), func(membership string) bool {
		return slices.ContainsFunc(losses, func(loss Loss) bool {
			return loss.Person == person.Key() && loss.At.After(at) && (loss.Membership == "" || loss.Membership == membership)
		})
	})
	return len(left) < len(had) && !overlap(left, entries)
}

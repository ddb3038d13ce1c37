package approvals

import (
	"slices"
	"time"

	"github.com/countersign/countersign/internal/identity"
)

// Loss says that a person has lost a group or an address. An empty Membership means all of them.
type Loss struct {
	// Person is their key.
	Person     string    `json:"person"`
	Membership string    `json:"membership"`
	At         time.Time `json:"lost_at"`
}

// WithoutLost returns the ballot without the approvals whose givers have since lost the right to give them. Such an
// approval stays void even if the person gets that right back.
func (b Ballot) WithoutLost(losses []Loss) Ballot {
	if len(losses) == 0 {
		return b
	}
	return b.without(func(a Approval) bool {
		if a.For == nil {
			return hasLostAll(a.By, b.Asked(), a.At, losses)
		}
		address := []string{"email:" + a.By.Address()} // A cover names its deputy by address.
		return hasLostAll(*a.For, b.Asked(), a.At, losses) || hasLostAll(a.By, address, a.At, losses)
	})
}

// hasLostAll reports whether person has lost a membership since that time, and has none of the entries left.
func hasLostAll(person identity.Person, entries []string, since time.Time, losses []Loss) bool {
	had := person.Memberships()
	left := slices.Clone(had)
	for _, loss := range losses {
		if loss.Person == person.Key() && loss.At.After(since) {
			left = slices.DeleteFunc(left, func(m string) bool { return loss.Membership == "" || loss.Membership == m })
		}
	}
	return len(left) < len(had) && !overlap(left, entries)
}

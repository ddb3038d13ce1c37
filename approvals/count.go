package approvals

import (
	"slices"
	"time"

	"github.com/countersign/countersign/internal/identity"
)

// The number of approvals that an operation needs is lowered only by the agent's
// own amendment, or for a read by a grant for its host. Otherwise only Reopen and Under change that number.

type Author int

const (
	// BySystem is Countersign itself, after the object, the request or the rule has changed.
	BySystem Author = iota
	// ByAgent is a submission or an amendment.
	ByAgent
	// ByApprover is an edit.
	ByApprover
	// ByOperator is "send again", after an unknown outcome.
	ByOperator
)

// Revising is what bears on the count when a revision is made.
type Revising struct {
	By Author
	// Floor is what the last Reopen returned: the fewest approvals that any revision needs, even the agent's own.
	Floor int
	// TwinInDoubt is set when a write with the same content may have been applied.
	TwinInDoubt bool
}

// Reopen returns the empty ballot of the revision that follows b's, and the floor for later ones.
func (b Ballot) Reopen(rule Rule, r Revising, now time.Time) (next Ballot, floor int) {
	floor = r.Floor
	if r.TwinInDoubt || r.By == ByOperator {
		floor = max(floor, 1) // It could be a second write, which only a person may allow.
	}
	if r.By == ByApprover {
		floor = max(floor, b.Need) // Otherwise the agent could amend the edit away, and the approvers with it.
	}
	if r.By == ByAgent {
		return Open(rule, floor, now).withAskedBefore(b), floor
	}
	next = Open(rule, max(floor, b.Need), now)
	// An escalation outlasts an edit or a changed object, so that whoever it reached can approve their own edit.
	if r.By != ByOperator && (!b.Met() || b.Escalation.IsDone) {
		next.Escalation = next.Escalation.continuing(b.Escalation)
	}
	return next.withAskedBefore(b), floor
}

// withAskedBefore notes who was asked by the earlier ballot, or by one before that, and no longer is.
func (b Ballot) withAskedBefore(earlier Ballot) Ballot {
	b.AskedBefore = nil
	for _, entry := range slices.Concat(earlier.AskedBefore, earlier.Asked()) {
		if !slices.Contains(b.Asked(), entry) && !slices.Contains(b.AskedBefore, entry) {
			b.AskedBefore = append(b.AskedBefore, entry)
		}
	}
	return b
}

// MustReopenFor reports whether nobody would see the operation, although a twin in doubt calls for a person.
func (b Ballot) MustReopenFor(twinInDoubt bool) bool {
	return twinInDoubt && b.IsUnseen()
}

// Under returns the ballot as it stands under the rule now in force, and whether that differs. Approvals by people who
// no longer qualify are dropped. The count never falls and the expiry never moves out, so that no change of
// configuration releases a write by itself.
func (b Ballot) Under(rule Rule, user *identity.Person) (Ballot, bool) {
	next := Open(rule, b.Need, b.OpenedAt)
	if !b.ExpiresAt.IsZero() && (next.ExpiresAt.IsZero() || next.ExpiresAt.After(b.ExpiresAt)) {
		next.ExpiresAt = b.ExpiresAt
	}
	next.Escalation = next.Escalation.continuing(b.Escalation)
	for _, approval := range b.Given {
		if next.stillCounts(approval, rule, user) {
			next.Given = append(next.Given, approval)
		}
	}
	same := next.Need == b.Need && next.ExpiresAt.Equal(b.ExpiresAt) && len(next.Given) == len(b.Given) &&
		(b.Need == 0 || next.asksAlike(b))
	return next.withAskedBefore(b), !same
}

func (b Ballot) asksAlike(other Ballot) bool {
	return b.AllowSelf == other.AllowSelf && slices.Equal(b.From, other.From) && b.FreshMillis == other.FreshMillis &&
		b.Escalation.Millis == other.Escalation.Millis && slices.Equal(b.Escalation.To, other.Escalation.To)
}

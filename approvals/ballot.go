package approvals

import (
	"cmp"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/identity"
)

const (
	// DefaultExpiry is how long approvals are waited for, and then good for.
	DefaultExpiry = 24 * time.Hour
	// reminderLead is how long before expiry approvers are reminded, or a quarter of the time if that is less.
	reminderLead = time.Hour
)

// Rule is the tier of a tool's approval rule that applies to an operation.
type Rule struct {
	Count int
	// From has groups and "email:" addresses, normalized.
	From      []string
	Expires   time.Duration
	AllowSelf bool
	// EscalateTo may decide too, once the ballot has been open for EscalateAfter.
	EscalateAfter time.Duration
	EscalateTo    []string
	// Fresh is how lately an approver must have signed in, or 0.
	Fresh time.Duration
	Grant GrantTerms
	// NeedsPerson overrules Count and grants. It is set for an undo, an exceeded cap, a write after a restore, and a
	// call that could send private data out.
	NeedsPerson bool
	// BarsGrant overrules only grants. It is set for an undeclared parameter, and a second send in a conversation.
	BarsGrant bool
	// Directory says what groups the people in the configuration have now.
	Directory identity.Directory
	// CanSignIn, if set, says whether the configuration still knows where a person came from.
	CanSignIn func(identity.Person) bool
}

// Ballot is the approvals of one revision.
type Ballot struct {
	Need      int       `json:"need"`
	From      []string  `json:"from,omitempty"`
	AllowSelf bool      `json:"allow_self,omitzero"`
	OpenedAt  time.Time `json:"opened_at"`
	// ExpiresAt is zero if nobody is needed and the rule sets no expiry.
	ExpiresAt   time.Time  `json:"expires_at,omitzero"`
	Given       []Approval `json:"given,omitempty"`
	Escalation  Escalation `json:"escalation,omitzero"`
	FreshMillis int64      `json:"fresh_millis,omitzero"`
	// AskedBefore has the groups and addresses that an earlier revision or rule asked, and this one does not.
	AskedBefore []string `json:"asked_before,omitempty"`
}

type Approval struct {
	// By keeps only the groups that made the person eligible.
	By identity.Person `json:"by"`
	At time.Time       `json:"at"`
	// Under is the grant or cover under which it was given. With a cover, For is the person whose vote it is.
	Under uuid.UUID        `json:"under,omitzero"`
	For   *identity.Person `json:"for,omitzero"`
	// GrantScope is set if a grant gave it.
	GrantScope string `json:"grant_scope,omitzero"`
	// SignedInAt is kept if the rule asked for a recent sign-in.
	SignedInAt time.Time `json:"signed_in_at,omitzero"`
}

// Open starts a ballot under rule that needs at least floor approvals.
func Open(rule Rule, floor int, now time.Time) Ballot {
	if rule.NeedsPerson {
		floor = max(floor, 1)
	}
	b := Ballot{Need: max(rule.Count, floor), From: rule.From, AllowSelf: rule.AllowSelf, OpenedAt: now}
	if b.Need > 0 || rule.Expires > 0 {
		b.ExpiresAt = now.Add(cmp.Or(rule.Expires, DefaultExpiry))
	}
	if b.Need > 0 {
		b.FreshMillis = rule.Fresh.Milliseconds()
	}
	if b.Need > 0 && len(rule.EscalateTo) > 0 {
		b.Escalation = Escalation{To: rule.EscalateTo, Since: now, Millis: rule.EscalateAfter.Milliseconds()}
	}
	return b
}

func (b Ballot) Met() bool { return len(b.Given) >= b.Need }

// Lapsed reports whether the ballot has expired, met or not.
func (b Ballot) Lapsed(now time.Time) bool { return !b.ExpiresAt.IsZero() && !now.Before(b.ExpiresAt) }

func (b Ballot) RemindAt() time.Time {
	return b.ExpiresAt.Add(-min(reminderLead, b.ExpiresAt.Sub(b.OpenedAt)/4))
}

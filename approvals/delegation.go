package approvals

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
)

type DelegationKind string

// A grant is an approval given ahead of the operations that use it. A cover lets a deputy decide in its giver's place.
const (
	KindGrant DelegationKind = "grant"
	KindCover DelegationKind = "cover"
)

// Delegation is authority that a person has lent for a time. An approval given under it outlasts
// its expiry. It does not outlast its revocation, unless the operation has been sent by then.
type Delegation struct {
	ID   uuid.UUID      `json:"id"`
	Kind DelegationKind `json:"kind"`
	// Giver has the groups that the provider last gave them.
	Giver   identity.Person `json:"giver"`
	GivenAt time.Time       `json:"given_at"`
	// Holder says who may use it: for a cover the deputy's address, and for a grant what GrantHolder gives.
	Holder string `json:"holder"`

	// These describe a grant. Origin is the operation with whose approval it was given.
	Origin uuid.UUID        `json:"origin,omitzero"`
	Agent  string           `json:"agent,omitzero"`
	User   *identity.Person `json:"user,omitzero"`
	Tool   string           `json:"tool,omitzero"`
	When   string           `json:"when,omitzero"`
	Unless []string         `json:"unless,omitempty"`
	Uses   int              `json:"uses,omitzero"`
	// Scope has that of each tier that it covers, with spaces between.
	Scope string `json:"scope,omitzero"`
	// Conversation is set if it is for that one alone. It may then cover OtherTools too.
	Conversation uuid.UUID `json:"conversation,omitzero"`
	OtherTools   []string  `json:"other_tools,omitempty"`
	// Host is set, with Target, if the grant approves nothing, and only lifts the rule on egress. It has no Uses.
	Host   string `json:"host,omitzero"`
	Target string `json:"target,omitzero"`

	// These can change, and are stored beside the rest.
	ExpiresAt time.Time `json:"-"`
	Used      int       `json:"-"`
	RevokedAt time.Time `json:"-"`
	RevokedBy string    `json:"-"`
	// VouchedUntil is when the giver's groups, as the provider gave them, go stale. It is zero for a configured person.
	VouchedUntil time.Time `json:"-"`
	// CanAskAgain is set if the giver's refresh token is stored, so that the provider can be asked again.
	CanAskAgain bool `json:"-"`
	// ConfirmedUntil is how long the operator ConfirmedBy has let a cover go on with stale groups.
	ConfirmedUntil time.Time `json:"-"`
	ConfirmedBy    string    `json:"-"`
}

// StopsAt is when it can no longer be used, unless its giver is vouched for again or an operator confirms it.
func (d Delegation) StopsAt() time.Time {
	stop := slices.MaxFunc([]time.Time{d.VouchedUntil, d.ConfirmedUntil}, time.Time.Compare)
	if d.VouchedUntil.IsZero() || stop.After(d.ExpiresAt) {
		return d.ExpiresAt
	}
	return stop
}

// IsConfirmed reports whether an operator has confirmed it to its present end.
func (d Delegation) IsConfirmed() bool { return !d.ConfirmedUntil.Before(d.ExpiresAt) }

// IsAtRisk reports whether it has stopped before its end, or will unless someone acts.
func (d Delegation) IsAtRisk(now time.Time) bool {
	return d.IsLive(now) && d.StopsAt().Before(d.ExpiresAt) && (!d.CanAskAgain || !now.Before(d.StopsAt()))
}

// NoCover is what a page that showed no cover has in place of a Stamp.
const NoCover = "none"

// Stamp changes when a cover is replaced, or given another end. A form carries it, to say what its page showed.
func (d Delegation) Stamp() string { return d.ID.String() + " " + d.ExpiresAt.Format(time.RFC3339) }

func (d Delegation) IsLive(now time.Time) bool {
	return d.RevokedAt.IsZero() && now.Before(d.ExpiresAt) && (d.Uses == 0 || d.Used < d.Uses)
}

func (b Ballot) Delegations() (ids []uuid.UUID) {
	for _, approval := range b.Given {
		if approval.Under != uuid.Nil {
			ids = append(ids, approval.Under)
		}
	}
	return ids
}

func (b Ballot) WithoutRevoked(revoked []uuid.UUID) Ballot {
	return b.without(func(a Approval) bool { return slices.Contains(revoked, a.Under) })
}

func (b Ballot) without(isVoid func(Approval) bool) Ballot {
	if slices.ContainsFunc(b.Given, isVoid) {
		b.Given = slices.DeleteFunc(slices.Clone(b.Given), isVoid)
	}
	return b
}

func (d Delegation) Stream() string { return string(d.Kind) + ":" + d.ID.String() }

func (d Delegation) RevocationKind() string {
	if d.Kind == KindGrant {
		return msg.KindGrantRevoked
	}
	return msg.KindCoverEnded
}

package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// Viewer is a person signed in to the console, with the roles that their groups give.
type Viewer struct {
	identity.Person
	// Approver is set if some rule could ask this person.
	Approver, Operator, Auditor bool
	// MayBeAsked is also set for everyone if a rule takes its approvers from a template.
	// SeesGrants is set if grants can concern them.
	MayBeAsked, SeesGrants bool
	// SignedInAt and Covers are as in approvals.Voter.
	SignedInAt time.Time
	Covers     []approvals.Delegation
}

// Viewer gives person their roles under the current configuration.
func (r *Reader) Viewer(person identity.Person) Viewer {
	roles := r.catalog.Roles
	v := Viewer{Person: person, Approver: person.In(r.approverGroups)}
	v.Operator, v.Auditor = person.In(roles.Operator), person.In(roles.Auditor)
	v.MayBeAsked = v.Approver || r.asksAnyone
	v.SeesGrants = r.allowsGrants && (v.MayBeAsked || v.SeesAll())
	return v
}

// SignedIn is Viewer for a person who proved who they are at that time. mayCover has it look up their covers.
func (r *Reader) SignedIn(person identity.Person, at time.Time, mayCover bool) (v Viewer, err error) {
	v = r.Viewer(person)
	v.SignedInAt = at
	if mayCover && person.Address() != "" {
		v.Covers, err = r.store.DelegationsOf(person.Address())
	}
	for i := range v.Covers {
		v.Covers[i].Giver = r.catalog.Directory.Refresh(v.Covers[i].Giver)
	}
	return v, err
}

// Voter is v as a ballot sees them.
func (v Viewer) Voter() approvals.Voter {
	return approvals.Voter{Person: v.Person, SignedInAt: v.SignedInAt, Covers: v.Covers}
}

// SeesAll reports whether v may see every operation, target and event.
func (v Viewer) SeesAll() bool { return v.Operator || v.Auditor }

// HasRole reports whether v has any role.
func (v Viewer) HasRole() bool { return v.Approver || v.SeesAll() }

// Sees reports whether v may see o. A cover shows only what is pending, and none of its giver's history.
func (v Viewer) Sees(o *lifecycle.Brief) bool {
	return v.SeesAll() || approvals.InAudience(v.Person, o.Audience()) || o.State == lifecycle.Pending &&
		slices.ContainsFunc(v.Covers, func(cover approvals.Delegation) bool { return cover.Giver.In(o.Ballot.Asked()) })
}

// coveredTags are shared with the ballots that ask someone for whom v covers.
func (v Viewer) coveredTags() (tags []string) {
	for _, cover := range v.Covers {
		tags = append(tags, approvals.GroupTags(cover.Giver)...)
	}
	return tags
}

// CheckDecide says why v cannot reject o now, or returns nil.
func (v Viewer) CheckDecide(o *lifecycle.Brief) error {
	return lifecycle.CheckDecide(o.WithExpiryApplied(), v.Voter())
}

// CheckApprove says why v cannot approve o now, or returns nil.
func (v Viewer) CheckApprove(o *lifecycle.Operation) error {
	return lifecycle.CheckApprove(o.WithExpiryApplied(), v.Voter(), o.Seen())
}

// CheckApproveInBulk says why v cannot approve o now together with others, or returns nil.
func (v Viewer) CheckApproveInBulk(o *lifecycle.Operation) error {
	return cmp.Or(v.CheckApprove(o), lifecycle.CheckApproveInBulk(&o.Brief))
}

// CheckEdit says why v cannot edit o now, or returns nil.
func (v Viewer) CheckEdit(o *lifecycle.Operation) error {
	return cmp.Or(v.CheckDecide(&o.Brief), lifecycle.CheckEdit(o))
}

// MayCancel reports whether v is an operator, or the person in whose name o was asked.
func (v Viewer) MayCancel(o *lifecycle.Brief) bool {
	return v.Operator || o.User != nil && o.User.Key() == v.Key()
}

// CheckCancel says why v cannot cancel o now, or returns nil.
func (v Viewer) CheckCancel(o *lifecycle.Brief) error {
	if !v.MayCancel(o) {
		return fault.New(fault.Forbidden, msg.MayNotCancel)
	}
	return lifecycle.CheckCancel(o)
}

// MayRevoke reports whether v gave d, or is an operator.
func (v Viewer) MayRevoke(d approvals.Delegation) bool { return v.Operator || d.Giver.Key() == v.Key() }

// MayEndThoseOf reports whether v may end that person's keys and connections.
func (v Viewer) MayEndThoseOf(p identity.Person) bool { return v.Operator || p.Key() == v.Key() }

// MayConfirm reports whether v is an operator, and neither gave d nor holds it.
func (v Viewer) MayConfirm(d approvals.Delegation) bool {
	isGiver := d.Giver.Key() == v.Key() || v.Address() != "" && d.Giver.Address() == v.Address()
	return v.Operator && !isGiver && d.Holder != v.Address()
}

// RequireOperator refuses anyone but an operator.
func (v Viewer) RequireOperator() error {
	if !v.Operator {
		return fault.New(fault.Forbidden, msg.OnlyOperators)
	}
	return nil
}

func (v Viewer) requireSeesAll() error {
	if !v.SeesAll() {
		return fault.New(fault.Forbidden, msg.OnlyOperatorsAndAuditors)
	}
	return nil
}

// Reaches reports whether caller may know of o, which is one of its agent's operations.
// A call that is made for a person, with either kind of token, reaches only what was asked for them.
func Reaches(caller identity.Caller, o *lifecycle.Brief) bool {
	return caller.User == nil || o.IsFor(caller.Person())
}

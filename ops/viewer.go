package ops

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
)

// Viewer is a person signed in to the console, with the roles that their groups give.
type Viewer struct {
	identity.Person
	// Approver is set if some rule could ask this person.
	Approver, Operator, Auditor bool
	// MayBeAsked is also set for everyone if a rule takes its approvers from a template. SeesGrants is set if grants can concern them.
	MayBeAsked, SeesGrants bool
	// SignedInAt and Covers are as in approvals.Voter.
	SignedInAt time.Time
	Covers     []approvals.Delegation
}

// Viewer gives person their roles under the current configuration.
func (s *Service) Viewer(person identity.Person) Viewer {
	roles := s.Catalog.Roles
	v := Viewer{Person: person, Approver: person.In(s.approverGroups), Operator: person.In(roles.Operator), Auditor: person.In(roles.Auditor)}
	v.MayBeAsked = v.Approver || s.asksAnyone
	v.SeesGrants = s.allowsGrants && (v.MayBeAsked || v.SeesAll())
	return v
}

// SignedIn is Viewer for a person who proved who they are at that time. If they may cover for others, it looks up for whom.
func (s *Service) SignedIn(person identity.Person, at time.Time, mayCover bool) (v Viewer, err error) {
	v = s.Viewer(person)
	v.SignedInAt = at
	if mayCover && person.Address() != "" {
		v.Covers, err = s.store.DelegationsOf(person.Address())
	}
	for i := range v.Covers {
		v.Covers[i].Giver = s.Catalog.Directory.Refresh(v.Covers[i].Giver)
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

// CheckDecide says why v cannot reject o now, or returns nil.
func (v Viewer) CheckDecide(o *lifecycle.Operation) error {
	return lifecycle.CheckDecide(o.WithExpiryApplied(), v.Voter())
}

// CheckApprove says why v cannot approve o now, or returns nil.
func (v Viewer) CheckApprove(o *lifecycle.Operation) error {
	return lifecycle.CheckApprove(o.WithExpiryApplied(), v.Voter(), o.Seen())
}

// CheckApproveInBulk says why v cannot approve o now together with others, or returns nil.
func (v Viewer) CheckApproveInBulk(o *lifecycle.Operation) error {
	return cmp.Or(v.CheckApprove(o), lifecycle.CheckApproveInBulk(o))
}

// CheckEdit says why v cannot edit o now, or returns nil.
func (v Viewer) CheckEdit(o *lifecycle.Operation) error {
	return cmp.Or(v.CheckDecide(o), lifecycle.CheckEdit(o))
}

// MayCancel reports whether v is an operator, or the person in whose name o was asked.
func (v Viewer) MayCancel(o *lifecycle.Operation) bool {
	return v.Operator || o.User != nil && o.User.Key() == v.Key()
}

// CheckCancel says why v cannot cancel o now, or returns nil.
func (v Viewer) CheckCancel(o *lifecycle.Operation) error {
	if !v.MayCancel(o) {
		return fault.New(fault.Forbidden, msg.MayNotCancel)
	}
	return lifecycle.CheckCancel(o)
}

func (v Viewer) reader() history.Reader {
	return history.Reader{Person: v.Person, SeesAll: v.SeesAll(), Covers: v.Covers}
}

func (v Viewer) requireOperator() error {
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

// act loads an operation that v may see, and hands it to do, with the service that is in charge. do saves its own change.
// After a conflict it starts over. A refusal goes to the event log, unless it only means that v has done d already.
func (s *Service) act(ctx context.Context, v Viewer, id uuid.UUID, attempted func(id string) msg.Message, d expectedEvent, do func(*Service, *lifecycle.Operation) error) error {
	err := s.retry(func(s *Service) error {
		o, err := s.store.LoadForChange(id)
		if err != nil {
			return err
		}
		if !v.reader().Sees(o) {
			return v.outOfSight(o)
		}
		return markIfDone(v, o, d, do(s, o))
	})
	if IsDoneAlready(err) {
		return err
	}
	return s.NoteRefusal(ctx, v.Actor(), attempted(id.String()), err)
}

// decide is act for a decision, which must not be made on an operation that has run out of time.
func (s *Service) decide(ctx context.Context, v Viewer, id uuid.UUID, attempted func(id string) msg.Message, d expectedEvent, do func(*Service, *lifecycle.Operation) error) error {
	return s.act(ctx, v, id, attempted, d, func(s *Service, o *lifecycle.Operation) error {
		o, err := s.enforceLimits(o)
		if err != nil {
			return err
		}
		return do(s, o)
	})
}

// save stores what a transition returned, unless it failed.
func (s *Service) save(change *lifecycle.Change, err error) error {
	if err != nil {
		return err
	}
	return s.store.Save(change)
}

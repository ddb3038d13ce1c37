package ops

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
)

// action describes something that a person does to one operation.
type action struct {
	id uuid.UUID
	// attempted words it for the event log, in case it is refused.
	attempted func(id string) msg.Message
	// leaves is the event by which a double click is known. It may be empty.
	leaves expectedEvent
}

// step carries out an action and saves its change, with the service that is in charge.
type step func(*Service, *lifecycle.Operation) error

// act loads an operation that v may see, and hands it to do. After a conflict it starts over. A refusal is logged.
func (s *Service) act(ctx context.Context, v history.Viewer, a action, do step) error {
	err := s.retry(func(s *Service) error {
		o, err := s.store.LoadForChange(a.id)
		if err != nil {
			return err
		}
		if err := v.CheckSees(&o.Brief); err != nil {
			return err
		}
		return unlessDoneAlready(v, o, a.leaves, do(s, o))
	})
	if errors.Is(err, ErrDoneAlready) {
		return err
	}
	return s.NoteRefusal(ctx, v.Actor(), a.attempted(a.id.String()), err)
}

// decide is act for a decision, which must not be made on an operation that has run out of time.
func (s *Service) decide(ctx context.Context, v history.Viewer, a action, do step) error {
	return s.act(ctx, v, a, func(s *Service, o *lifecycle.Operation) error {
		o, err := s.applyExpiry(o)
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

// applyExpiry stores an expiry, a spent budget or a run's cancel ahead of its timer. It returns the result.
func (s *Service) applyExpiry(o *lifecycle.Operation) (*lifecycle.Operation, error) {
	change := lifecycle.EnforceLimits(o)
	if change == nil {
		return o, nil
	}
	return change.Operation, s.store.Save(change)
}

// limitsStep is lifecycle.EnforceLimits in the form that store.Update takes.
func limitsStep(o *lifecycle.Operation) (*lifecycle.Change, error) {
	return lifecycle.EnforceLimits(o), nil
}

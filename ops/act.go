package ops

import (
	"context"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
)

// act loads an operation that v may see, and hands it to do, with the service that is in charge. do saves its own change.
// After a conflict it starts over. A refusal goes to the event log, unless it only means that v has done d already.
func (s *Service) act(ctx context.Context, v history.Viewer, id uuid.UUID, attempted func(id string) msg.Message, d expectedEvent, do func(*Service, *lifecycle.Operation) error) error {
	err := s.retry(func(s *Service) error {
		o, err := s.store.LoadForChange(id)
		if err != nil {
			return err
		}
		if err := v.CheckSees(&o.Brief); err != nil {
			return err
		}
		return markIfDone(v, o, d, do(s, o))
	})
	if IsDoneAlready(err) {
		return err
	}
	return s.NoteRefusal(ctx, v.Actor(), attempted(id.String()), err)
}

// decide is act for a decision, which must not be made on an operation that has run out of time.
func (s *Service) decide(ctx context.Context, v history.Viewer, id uuid.UUID, attempted func(id string) msg.Message, d expectedEvent, do func(*Service, *lifecycle.Operation) error) error {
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

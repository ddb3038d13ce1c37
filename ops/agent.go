package ops

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

var errNoSuchID = fault.New(fault.NotFound, msg.NoSuchOperationID)

// GetForAgent returns one of the caller's operations, by the caller's own ID for it.
func (s *Service) GetForAgent(caller identity.Caller, operationID string) (*lifecycle.Operation, error) {
	id, err := s.idOf(caller, operationID)
	if err != nil {
		return nil, err
	}
	return s.store.LoadNamed(id, caller.Agent, operationID)
}

// CancelForAgent cancels one of the caller's operations, and returns it as it then stands.
func (s *Service) CancelForAgent(
	ctx context.Context, caller identity.Caller, operationID string,
) (*lifecycle.Operation, error) {
	id, err := s.idOf(caller, operationID)
	if err != nil {
		return nil, err
	}
	o, err := s.store.Update(id, func(o *lifecycle.Operation) (*lifecycle.Change, error) {
		if o.UndoOf.ByPerson {
			return nil, fault.New(fault.Forbidden, msg.UndoIsAPersons)
		}
		return lifecycle.Cancel(o, caller.Actor(), ""), nil
	})
	if errors.Is(err, store.ErrArchived) { // It has ended, so a cancel changes nothing.
		return s.store.LoadNamed(id, caller.Agent, operationID)
	}
	return o, s.NoteRefusal(ctx, caller.Actor(), msg.ToCancel(operationID), err)
}

func (s *Service) idOf(caller identity.Caller, operationID string) (uuid.UUID, error) {
	if !lifecycle.IsID(operationID) {
		return uuid.Nil, errNoSuchID
	}
	found, err := s.store.Find(store.FindQuery{Agent: caller.Agent, OperationID: operationID})
	if err == nil && !found.Existing.Valid {
		err = errNoSuchID
	}
	if err != nil || caller.User == nil {
		return found.Existing.UUID, err
	}
	o, err := s.store.LoadOrStub(found.Existing.UUID)
	if err == nil && !history.Reaches(caller, &o.Brief) {
		err = errNoSuchID
	}
	return found.Existing.UUID, err
}

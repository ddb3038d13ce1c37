package ops

import (
	"bytes"
	"context"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// maxInsistedTries bounds how often one call with repeat_of may end with nothing done, and be sent again.
const maxInsistedTries = 100

// Arrival says what a submission turned out to be.
type Arrival int

const (
	// Created made a new operation.
	Created Arrival = iota
	// Replayed is the very call that made the operation, sent again.
	Replayed
	// Repeated came without an ID, and is answered with an equal operation.
	Repeated
)

// identified is the operation that an intent stands for, or what creating it needs.
type identified struct {
	existing *lifecycle.Operation
	arrival  Arrival

	operationID string
	found       store.FindResult
	// equal is set if the intent is known only by its content.
	equal *equalWrites
	// insistedOn is the operation that its repeat_of names, or nil.
	insistedOn *lifecycle.Operation
}

func (s *Service) identify(ctx context.Context, caller identity.Caller, in lifecycle.Intent) (id identified, err error) {
	switch {
	case in.OperationID != "":
		id, err = s.identifyByID(ctx, caller, in, in.OperationID)
	case in.CallName != "":
		id, err = s.identifyByID(ctx, caller, in, lifecycle.NamedCallOperationID(in))
	default:
		id, err = s.identifyByID(ctx, caller, in, lifecycle.NewOperationID())
	}
	if err != nil || id.existing != nil {
		return id, err
	}
	if id.insistedOn, err = s.insistedOn(ctx, caller, in); err != nil {
		return id, err
	}
	switch {
	case in.OperationID != "" || s.isRead(in):
		return id, nil
	case in.RepeatOf != "" && !caller.IsMCP:
		return s.identifyExplicitRepeat(caller, in, id)
	default:
		return s.identifyByContent(ctx, caller, in, id)
	}
}

// identifyByID finds the operation that has the ID, which must be of the same intent.
func (s *Service) identifyByID(ctx context.Context, caller identity.Caller, in lifecycle.Intent, operationID string) (id identified, err error) {
	id.operationID = operationID
	if id.found, err = s.find(caller, operationID, in); err != nil || !id.found.Existing.Valid {
		return id, err
	}
	id.arrival = Replayed
	if id.existing, err = s.store.LoadNamed(id.found.Existing.UUID, caller.Agent, operationID); err != nil {
		return id, err
	}
	same, err := s.isSameCall(ctx, id.existing, caller, in)
	if err == nil && (!same || !id.existing.IsInRun(in.Run) || !id.existing.MayFollow(in.After)) {
		err = fault.New(fault.IdempotencyConflict, msg.IDTaken(operationID))
	}
	return id, err
}

func (s *Service) find(caller identity.Caller, operationID string, in lifecycle.Intent) (store.FindResult, error) {
	return s.store.Find(store.FindQuery{
		Agent: caller.Agent, KeyID: caller.KeyID, User: caller.Person(),
		OperationID: operationID, Run: in.Run, Fingerprint: s.checker.Fingerprint(in.Tool, in.Params),
	})
}

// isSameCall reports whether o is for the caller's user, and any of its revisions has the intent's tool and parameters.
func (s *Service) isSameCall(ctx context.Context, o *lifecycle.Operation, caller identity.Caller, in lifecycle.Intent) (bool, error) {
	content := s.checker.Fingerprint(in.Tool, in.Params)
	switch {
	case !o.IsFor(caller.Person()), o.UndoOf.ShowsObject: // Or a replay would confirm a guess at what is withheld.
		return false, nil
	case o.Stub != nil:
		return o.Stub.HadContent(content), nil
	case bytes.Equal(content, o.Fingerprint):
		return true, nil
	default:
		return s.store.HadContent(ctx, o.ID, content)
	}
}

// identifyExplicitRepeat is for a call to the API with repeat_of and no ID. It is a repeat only of the operation that the same call made before.
func (s *Service) identifyExplicitRepeat(caller identity.Caller, in lifecycle.Intent, id identified) (_ identified, err error) {
	for try := range maxInsistedTries {
		id.operationID = lifecycle.ExplicitRepeatID(in, try)
		if id.found, err = s.find(caller, id.operationID, in); err != nil || !id.found.Existing.Valid {
			return id, err
		}
		made, err := s.store.LoadNamed(id.found.Existing.UUID, caller.Agent, id.operationID)
		if err != nil {
			return id, err
		}
		if (made.RepeatOf == in.RepeatOf || made.Stub != nil) && !lifecycle.MayBeAskedAgain(&made.Brief) {
			if !made.MayFollow(in.After) {
				return id, lifecycle.EqualCall{Fingerprint: made.Fingerprint, After: in.After}.RefuseEqual(lifecycle.EarlierWrite{}, made)
			}
			return identified{existing: made, arrival: Repeated}, nil
		}
	}
	return id, fault.New(fault.WrongState, msg.InsistedTooOften(maxInsistedTries))
}

// insistedOn returns the operation that repeat_of names, or nil if that is not given. It must be
// of this same call, or any ID would get past the rules on equal calls.
func (s *Service) insistedOn(ctx context.Context, caller identity.Caller, in lifecycle.Intent) (*lifecycle.Operation, error) {
	if in.RepeatOf == "" {
		return nil, nil
	}
	first, err := s.GetForAgent(caller, in.RepeatOf)
	if fault.Is(err, fault.NotFound) {
		return nil, fault.New(fault.InvalidRequest, msg.RepeatOfUnknown)
	} else if err != nil {
		return nil, err
	}
	if same, err := s.isSameCall(ctx, first, caller, in); err != nil || same {
		return first, err
	}
	return nil, fault.New(fault.InvalidRequest, msg.RepeatOfDiffers)
}

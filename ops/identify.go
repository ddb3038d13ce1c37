package ops

import (
	"bytes"
	"context"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/lifecycle"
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

// identify sets in.existing if the intent stands for an operation that is stored already.
func (in *intake) identify(ctx context.Context) (err error) {
	intent := in.intent
	operationID := intent.OperationID
	if operationID == "" && intent.CallName != "" {
		operationID = lifecycle.NamedCallOperationID(intent)
	} else if operationID == "" {
		operationID = lifecycle.NewOperationID()
	}
	in.existing, err = in.loadByID(operationID)
	if err != nil {
		return err
	}
	if in.existing != nil {
		in.arrival = Replayed
		isReplay, err := in.isSameCall(ctx, in.existing)
		if err == nil && (!isReplay || !in.existing.IsInRun(intent.Run) || !in.existing.MayFollow(intent.After)) {
			return fault.New(fault.IdempotencyConflict, msg.IDTaken(operationID))
		}
		return err
	}
	switch err := in.readRepeatOf(ctx); {
	case err != nil || intent.OperationID != "":
		return err
	case in.isRead(intent):
		return in.identifyRead(ctx)
	case intent.RepeatOf != "" && !in.caller.IsMCP:
		return in.identifyExplicitRepeat()
	default:
		return in.identifyByContent(ctx)
	}
}

// loadByID returns the operation that has the ID. If none has, it returns nil, and a new one may take the ID.
func (in *intake) loadByID(operationID string) (*lifecycle.Operation, error) {
	if err := in.find(operationID); err != nil || !in.found.Existing.Valid {
		return nil, err
	}
	return in.store.LoadNamed(in.found.Existing.UUID, in.caller.Agent, operationID)
}

// isSameCall reports whether o is for the caller's user, and any revision of it has the intent's tool and parameters.
func (in *intake) isSameCall(ctx context.Context, o *lifecycle.Operation) (bool, error) {
	content := in.fingerprint()
	switch {
	case !o.IsFor(in.caller.Person()), o.UndoOf.ShowsObject: // Or a replay would confirm a guess at what is withheld.
		return false, nil
	case o.Stub != nil:
		return o.Stub.HadContent(content), nil
	case bytes.Equal(content, o.Fingerprint):
		return true, nil
	default:
		return in.store.HadContent(ctx, o.ID, content)
	}
}

// identifyExplicitRepeat is for an API call with repeat_of and no ID. It repeats only what the same call made before.
func (in *intake) identifyExplicitRepeat() error {
	for try := range maxInsistedTries {
		made, err := in.loadByID(lifecycle.ExplicitRepeatID(in.intent, try))
		if made == nil || err != nil {
			return err
		}
		if made.RepeatOf != in.intent.RepeatOf && made.Stub == nil || lifecycle.MayBeAskedAgain(&made.Brief) {
			continue
		}
		if !made.MayFollow(in.intent.After) {
			call := lifecycle.EqualCall{Fingerprint: made.Fingerprint, After: in.intent.After}
			return call.RefuseEqual(lifecycle.EarlierWrite{}, made)
		}
		in.existing, in.arrival = made, Repeated
		return nil
	}
	return fault.New(fault.WrongState, msg.InsistedTooOften(maxInsistedTries))
}

// readRepeatOf sets in.insistedOn. It must be of this same call, or any ID would get past the rules on equal calls.
func (in *intake) readRepeatOf(ctx context.Context) (err error) {
	in.insistedOn, err = in.referredTo(in.intent.RepeatOf, msg.RepeatOfUnknown)
	if in.insistedOn == nil || err != nil {
		return err
	}
	if isSame, err := in.isSameCall(ctx, in.insistedOn); err != nil || isSame {
		return err
	}
	return fault.New(fault.InvalidRequest, msg.RepeatOfDiffers)
}

// referredTo returns the operation that `after` or `repeat_of` names, or nil if that field is empty.
func (in *intake) referredTo(operationID string, ifUnknown msg.Message) (*lifecycle.Operation, error) {
	if operationID == "" {
		return nil, nil
	}
	o, err := in.GetForAgent(in.caller, operationID)
	if fault.Is(err, fault.NotFound) {
		return nil, fault.New(fault.InvalidRequest, ifUnknown)
	}
	return o, err
}

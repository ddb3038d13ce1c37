package ops

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// UndoAsked is what an agent may add when it asks for an undo.
type UndoAsked struct {
	// OperationID is the agent's ID for the undo. If it is empty, we give one.
	OperationID string `json:"operation_id"`
	Reason      string `json:"reason"`
}

// UndoForAgent asks to take back one of the caller's writes. The undo is a new operation, which needs
// at least one approval. existed says that nothing was stored, and undo is an earlier one as it now stands.
func (s *Service) UndoForAgent(ctx context.Context, caller identity.Caller, operationID string, asked UndoAsked) (undo *lifecycle.Operation, existed bool, err error) {
	request := s.newRequest(caller)
	err = s.retry(func(s *Service) (err error) {
		undo, existed, err = s.undoForAgent(ctx, request, operationID, asked)
		return err
	})
	return undo, existed, s.NoteRefusal(ctx, caller.Actor(), msg.ToUndo(operationID), err)
}

func (s *Service) undoForAgent(ctx context.Context, caller request, operationID string, asked UndoAsked) (undo *lifecycle.Operation, existed bool, err error) {
	id, err := s.idOf(caller.Caller, operationID)
	if err = cmp.Or(lifecycle.CheckID("operation_id", asked.OperationID), err); err != nil {
		return nil, false, err
	}
	first, err := s.store.Load(id)
	if err != nil {
		return nil, false, err
	} else if !first.VisibleTo(caller.Caller) {
		return nil, false, fault.New(fault.Forbidden, msg.UndoNeedsToken)
	}
	if undo, err = s.undoRepeatedBy(caller.Caller, first, asked); undo != nil || err != nil {
		return undo, true, err
	}
	if first.Row.ReadOnly != nil {
		return nil, false, first.Row.ReadOnly
	}
	if err := caller.spendRateLimit(); err != nil {
		return nil, false, err
	}
	undo, err = s.createUndo(ctx, caller.Caller, first, first, lifecycle.UndoLink{}, asked, caller.Actor())
	return undo, false, err
}

// undoRepeatedBy returns the undo of first that an agent's request only repeats, or nil if it asks for a new one.
func (s *Service) undoRepeatedBy(caller identity.Caller, first *lifecycle.Operation, asked UndoAsked) (*lifecycle.Operation, error) {
	if asked.OperationID != "" {
		found, err := s.store.Find(store.FindQuery{Agent: caller.Agent, OperationID: asked.OperationID})
		if err != nil {
			return nil, err
		} else if found.Existing.Valid {
			named, err := s.store.Load(found.Existing.UUID)
			if err == nil && named.Stub != nil { // A stub does not say what it undid.
				return nil, named.Row.ReadOnly
			}
			if err == nil && (named.UndoOf.ID != first.ID || !named.IsFor(caller.Person())) {
				return nil, fault.New(fault.IdempotencyConflict, msg.IDTaken(asked.OperationID))
			}
			return named, err
		}
	}
	standing, err := s.standingUndo(&first.Brief, 0)
	if standing != nil && (asked.OperationID != "" || !history.Reaches(caller, &standing.Brief)) {
		return nil, alreadyUndone(standing)
	}
	return standing, err
}

// Undo asks to take back a write, or one of its extra objects, for an operator or the person in whose name it was
// asked. They are the undo's requester, and its tool need not be on the agent's list. It returns the undo's ID.
func (s *Service) Undo(ctx context.Context, v history.Viewer, id uuid.UUID, copyNumber int, reason string) (undoID uuid.UUID, err error) {
	return s.undo(ctx, v, id, copyNumber, reason, "")
}

// UndoWithResult is Undo for a write whose result lacks what its undo needs. An operator supplies that, as JSON.
func (s *Service) UndoWithResult(ctx context.Context, v history.Viewer, id uuid.UUID, reason, result string) (undoID uuid.UUID, err error) {
	return s.undo(ctx, v, id, 0, reason, result)
}

func (s *Service) undo(ctx context.Context, v history.Viewer, id uuid.UUID, copyNumber int, reason, result string) (undoID uuid.UUID, err error) {
	err = s.act(ctx, v, id, msg.ToUndo, expectedEvent{}, func(s *Service, first *lifecycle.Operation) error {
		if err := checkMayUndo(v, first, copyNumber); err != nil {
			return err
		}
		undo, err := s.standingUndo(&first.Brief, copyNumber)
		switch {
		case err != nil:
			return err
		case undo == nil:
			source, err := s.withSuppliedResult(v, first, result)
			if err != nil {
				return err
			}
			caller := identity.Caller{Agent: first.Agent, User: &identity.User{Person: v.Person, Claims: jsontext.Value(`{}`)}}
			link := lifecycle.UndoLink{Copy: copyNumber, ByPerson: true}
			if undo, err = s.createUndo(ctx, caller, first, source, link, UndoAsked{Reason: reason}, v.Actor()); err != nil {
				return err
			}
		case !undo.UndoOf.ByPerson || !undo.IsFor(&v.Person) || undo.Revision == nil || undo.Revision.Reason != reason: // Else it is their double click.
			return alreadyUndone(undo)
		}
		undoID = undo.ID
		return nil
	})
	return undoID, err
}

func checkMayUndo(v history.Viewer, o *lifecycle.Operation, copyNumber int) error {
	if copyNumber > 0 {
		return v.RequireOperator()
	} else if !v.MayCancel(&o.Brief) {
		return fault.New(fault.Forbidden, msg.MayNotUndo)
	}
	return nil
}

// standingUndo returns the undo of that copy which is open, or was or may have been applied. It is nil if there is none.
func (s *Service) standingUndo(first *lifecycle.Brief, copyNumber int) (*lifecycle.Operation, error) {
	for _, link := range first.Undos { // Not only the last: a late answer can show that an earlier one was applied.
		if link.Copy != copyNumber {
			continue
		}
		if undo, err := s.store.LoadNamed(link.ID, first.Agent, link.OperationID); err != nil || undo.BlocksAnotherUndo() {
			return undo, err
		}
	}
	return nil, nil
}

func alreadyUndone(undo *lifecycle.Operation) error {
	return fault.New(fault.WrongState, msg.AlreadyUndone(msg.State(string(undo.State))))
}

// createUndo makes the undo's parameters from source, which is first, or a copy of it with a result that an operator supplied.
func (s *Service) createUndo(
	ctx context.Context, caller identity.Caller, first, source *lifecycle.Operation, link lifecycle.UndoLink, asked UndoAsked, actor string,
) (*lifecycle.Operation, error) {
	link.ShowsObject = s.checker.UndoShowsObject(first)
	in, err := s.checker.UndoIntent(source, link.Copy)
	if err != nil {
		err = withoutOverwritten(link, err)
		return nil, cmp.Or(s.replica.RequireInCharge(ctx), err) // A newer configuration may have the tool.
	}
	in.OperationID, in.Reason, in.Traceparent = asked.OperationID, asked.Reason, first.Traceparent
	operationID := cmp.Or(in.OperationID, lifecycle.NewOperationID())
	found, err := s.find(caller, operationID, in)
	if err != nil {
		return nil, err
	}
	o := s.newOperation(caller, in, operationID, found)
	link.ID, link.OperationID, link.Session = first.ID, first.OperationID, first.Session()
	o.UndoOf = link
	review := s.checker.Review(o, in.Params, s.dispatcher.Sources(ctx))
	if review.Err != nil {
		return nil, withoutOverwritten(link, review.Err)
	}
	review.Draft.Incident = found.Incident
	undo, noted, err := lifecycle.SubmitUndo(o, first, review.Draft, actor)
	if err != nil {
		return nil, err
	}
	return undo.Operation, s.store.InsertUndo(ctx, store.Admitting(undo), noted)
}

// UndoOption is what a page can say about taking back a write, or one of its extra objects.
type UndoOption struct {
	// Copy is 0 for the write itself.
	Copy   int
	Result jsontext.Value
	// Last is the undo that stands, or else the latest. It is nil if none was asked for.
	Last *history.Twin
	// Intent is what a new undo would be, unless Refusal says why the viewer cannot ask for one.
	Intent  lifecycle.Intent
	Refusal error
	// Lacks is what the viewer must supply of the write's result. Intent then has no parameters.
	Lacks []string
}

// undoOptions returns one for o, which has been applied, and one for each of its extra objects.
func (s *Service) undoOptions(v history.Viewer, o *lifecycle.Operation) (options []UndoOption, err error) {
	for number := range len(o.ExtraResults) + 1 {
		option := UndoOption{Copy: number, Result: o.ResultOf(number)}
		option.Intent, option.Refusal = s.checker.UndoIntent(o, number)
		if v.Operator && option.Refusal != nil && fault.From(option.Refusal).Message.ID == msg.UndoNeedsResult("").ID {
			option.Lacks, option.Refusal = s.checker.UndoLacks(o, o.Result), nil
		}
		option.Refusal = cmp.Or(option.Refusal, checkMayUndo(v, o, number))
		last, err := s.standingUndo(&o.Brief, number)
		if link := o.LastUndo(number); last != nil {
			option.Refusal = alreadyUndone(last)
		} else if link != nil && err == nil {
			last, err = s.store.LoadNamed(link.ID, o.Agent, link.OperationID)
		}
		if err != nil {
			return nil, err
		} else if last != nil {
			option.Last = &history.Twin{Brief: &last.Brief, Visible: v.Sees(&last.Brief)}
		}
		options = append(options, option)
	}
	return options, nil
}

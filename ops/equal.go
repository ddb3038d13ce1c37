package ops

import (
	"context"
	"errors"
	"time"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// equalWrites is a call that is known only by its content, and what was found of equal writes. lifecycle/equal.go has the rules.
type equalWrites struct {
	call   lifecycle.EqualCall
	search store.EqualSearch
	// latest is nil if none bears on the call.
	latest *lifecycle.EarlierWrite
}

func (s *Service) newEqualWrites(caller identity.Caller, in lifecycle.Intent) *equalWrites {
	call := lifecycle.EqualCall{
		Fingerprint: s.checker.Fingerprint(in.Tool, in.Params), Window: config.DefaultRepeatWindow,
		After: in.After, IsMCP: caller.IsMCP, HasConversation: caller.Conversation != "",
	}
	if tool := s.Catalog.Tools[in.Tool]; tool != nil {
		call.Window, call.AccountHash = tool.RepeatWindow, s.checker.ToolNamed(in.Tool).AccountHash()
	}
	search := store.EqualSearch{Agent: caller.Agent, User: caller.Person(), Fingerprint: call.Fingerprint, Reach: call.Reach()}
	return &equalWrites{call: call, search: search}
}

// identifyByContent is for a write without an ID. One that insists is judged only by the equal writes that came after the one that it names.
func (s *Service) identifyByContent(ctx context.Context, caller identity.Caller, in lifecycle.Intent, id identified) (identified, error) {
	equal := s.newEqualWrites(caller, in)
	id.equal = equal
	found, err := s.store.FindEqual(ctx, &equal.search, func(o *lifecycle.Brief) bool {
		return s.couldRepeat(equal.call, o) && (id.insistedOn == nil || lifecycle.BySubmission(o, &id.insistedOn.Brief) > 0)
	})
	if found == nil {
		return id, err
	}
	if equal.latest, err = s.withAftermath(ctx, caller, found); err != nil {
		return id, err
	}
	switch equal.call.Judge(*equal.latest, true) {
	case lifecycle.AsPoll:
		id.arrival = Repeated
		id.existing, err = s.store.Load(found.ID)
	case lifecycle.AsNotSent:
		err = s.refuseEqual(equal)
	case lifecycle.AsNew, lifecycle.AsSecondTime:
	}
	return id, err
}

// couldRepeat passes over a write that has been undone, since one before it may still stand. If its undo cannot be read, withAftermath fails too.
func (s *Service) couldRepeat(call lifecycle.EqualCall, o *lifecycle.Brief) bool {
	if !call.CouldRepeat(o) {
		return false
	}
	undo, err := s.undoInEffect(o)
	return err != nil || !(lifecycle.EarlierWrite{Brief: o, Undo: undo}).IsUndone()
}

// undoInEffect is standingUndo, unless that undo is being undone in turn.
func (s *Service) undoInEffect(o *lifecycle.Brief) (*lifecycle.Operation, error) {
	undo, err := s.standingUndo(o, 0)
	if undo == nil || err != nil {
		return nil, err
	}
	if isRedone, err := s.store.IsBeingUndone(undo); isRedone || err != nil {
		return nil, err
	}
	return undo, nil
}

func (s *Service) withAftermath(ctx context.Context, caller identity.Caller, o *lifecycle.Brief) (e *lifecycle.EarlierWrite, err error) {
	e = &lifecycle.EarlierWrite{Brief: o, IsCallers: o.ConversationID() == lifecycle.ConversationOf(caller)}
	if e.Aftermath, err = s.store.Aftermath(ctx, o.ID, lifecycle.ConversationOf(caller)); err != nil {
		return nil, err
	}
	e.Undo, err = s.undoInEffect(o)
	return e, err
}

// submitEqual gives a new operation its first revision, once it is known whether a person will decide it.
func (s *Service) submitEqual(o *lifecycle.Operation, d *lifecycle.Draft, equal *equalWrites) (*lifecycle.Change, error) {
	plain, err := lifecycle.Submit(o, d)
	if err != nil || equal == nil || equal.latest == nil {
		return plain, err
	}
	switch equal.call.Judge(*equal.latest, !plain.Ballot.Met()) {
	case lifecycle.AsSecondTime:
		return lifecycle.SubmitSecondTime(o, d, equal.latest.Brief)
	case lifecycle.AsNotSent:
		return nil, s.refuseEqual(equal)
	default:
		return plain, nil
	}
}

// refuseEqual loads the earlier write whole, so that the refusal can quote its result.
func (s *Service) refuseEqual(equal *equalWrites) error {
	whole, err := s.store.Load(equal.latest.ID)
	if err != nil {
		return err
	}
	return equal.call.RefuseEqual(*equal.latest, whole)
}

// CheckPoll is for an MCP call that was taken for a poll of o, and is about to be answered. It refuses one that turns out to be none.
func (s *Service) CheckPoll(ctx context.Context, caller identity.Caller, o *lifecycle.Operation) error {
	if !o.IsDone() || o.ConversationID() == lifecycle.ConversationOf(caller) {
		return nil
	}
	select {
	case <-time.After(lifecycle.HandOverTime):
	case <-ctx.Done():
		return ctx.Err()
	}
	earlier, err := s.withAftermath(ctx, caller, &o.Brief)
	if err != nil || earlier.JudgePollAgain() == lifecycle.AsPoll {
		return err
	}
	return lifecycle.EqualCall{Fingerprint: o.Fingerprint}.RefuseEqual(*earlier, o)
}

// EqualWriteOf returns why a call was not sent again, or nil if err is anything else.
func EqualWriteOf(err error) *lifecycle.NotSentAgain {
	cause, _ := errors.AsType[*lifecycle.NotSentAgain](err)
	return cause
}

// mayUseGrant reports whether the latest equal write, if there is one, lets a grant stand in for a person.
func (s *Service) mayUseGrant(ctx context.Context, caller identity.Caller, in lifecycle.Intent) (bool, error) {
	equal := s.newEqualWrites(caller, in)
	found, err := s.store.FindEqualOfAnyAge(ctx, &equal.search, func(o *lifecycle.Brief) bool { return s.couldRepeat(equal.call, o) })
	if err != nil {
		return false, err
	}
	wasRefused, err := s.store.HasArchivedRefusal(ctx, &equal.search, found)
	if wasRefused || err != nil {
		return false, err
	}
	if found == nil {
		return true, nil
	}
	latest, err := s.withAftermath(ctx, caller, found)
	return err == nil && !latest.BarsGrant(equal.call.Fingerprint), err
}

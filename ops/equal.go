package ops

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// equalWrites is a call that is known only by its content, and what was found of equal writes.
type equalWrites struct {
	call   lifecycle.EqualCall
	search store.EqualSearch
	// latest is nil if none bears on the call.
	latest *lifecycle.EarlierWrite
}

func (in *intake) newEqualWrites() *equalWrites {
	call := lifecycle.EqualCall{
		Fingerprint: in.fingerprint(), Window: config.DefaultRepeatWindow,
		After: in.intent.After, IsMCP: in.caller.IsMCP, HasConversation: in.caller.Conversation != "",
	}
	if tool := in.Catalog.Tools[in.intent.Tool]; tool != nil {
		call.Window, call.AccountHash = tool.RepeatWindow, tool.AccountHash
	}
	return &equalWrites{call: call, search: store.EqualSearch{
		Agent: in.caller.Agent, User: in.caller.Person(), Fingerprint: call.Fingerprint, Reach: call.Reach(),
	}}
}

// identifyByContent is for a write without an ID. With repeat_of, only writes after the one that it names count.
func (in *intake) identifyByContent(ctx context.Context) error {
	equal := in.newEqualWrites()
	in.equal = equal
	found, err := in.store.FindEqual(ctx, &equal.search, func(o *lifecycle.Brief) bool {
		isLater := in.insistedOn == nil || lifecycle.BySubmission(o, &in.insistedOn.Brief) > 0
		return isLater && in.couldRepeat(equal.call, o)
	})
	if found == nil {
		return err
	}
	equal.latest, err = in.withAftermath(ctx, in.caller, found)
	if err != nil {
		return err
	}
	switch equal.call.Judge(*equal.latest, true) {
	case lifecycle.AsPoll:
		in.arrival = Repeated
		in.existing, err = in.store.LoadOrStub(found.ID)
	case lifecycle.AsNotSent:
		err = in.refuseEqual(equal)
	case lifecycle.AsNew, lifecycle.AsSecondTime:
	}
	return err
}

// couldRepeat passes over a write that has been undone, since one before it may still stand.
// It accepts one whose undo cannot be read, for withAftermath to report the error.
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

func (s *Service) withAftermath(
	ctx context.Context, caller identity.Caller, o *lifecycle.Brief,
) (e *lifecycle.EarlierWrite, err error) {
	conversation := lifecycle.ConversationOf(caller)
	e = &lifecycle.EarlierWrite{Brief: o, IsCallers: o.ConversationID() == conversation}
	e.Aftermath, err = s.store.Aftermath(ctx, o.ID, conversation)
	if err != nil {
		return nil, err
	}
	e.IsInOtherAccount, err = s.isInOtherAccount(ctx, o)
	if err != nil {
		return nil, err
	}
	e.Undo, err = s.undoInEffect(o)
	return e, err
}

// submitEqual gives a new operation its first revision, once it is known whether a person will decide it.
func (s *Service) submitEqual(o *lifecycle.Operation, d *lifecycle.Draft, e *equalWrites) (*lifecycle.Change, error) {
	plain, err := lifecycle.Submit(o, d)
	if err != nil || e == nil || e.latest == nil {
		return plain, err
	}
	switch e.call.Judge(*e.latest, !plain.Ballot.Met()) {
	case lifecycle.AsSecondTime:
		return lifecycle.SubmitSecondTime(o, d, e.latest.Brief)
	case lifecycle.AsNotSent:
		return nil, s.refuseEqual(e)
	default:
		return plain, nil
	}
}

// refuseEqual loads the earlier write whole, so that the refusal can quote its result.
func (s *Service) refuseEqual(equal *equalWrites) error {
	whole, err := s.store.LoadOrStub(equal.latest.ID)
	if err != nil {
		return err
	}
	return equal.call.RefuseEqual(*equal.latest, whole)
}

// CheckPoll refuses an MCP call that was taken for a poll of o, if it turns out to be none by the time of its answer.
func (s *Service) CheckPoll(ctx context.Context, caller identity.Caller, o *lifecycle.Operation) error {
	if o.IsRead || !o.IsDone() || o.ConversationID() == lifecycle.ConversationOf(caller) {
		return nil
	}
	if !target.Sleep(ctx, lifecycle.HandOverTime) {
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
func (in *intake) mayUseGrant(ctx context.Context, terms approvals.GrantTerms) (bool, error) {
	equal := in.newEqualWrites()
	couldRepeat := func(o *lifecycle.Brief) bool { return in.couldRepeat(equal.call, o) }
	found, err := in.store.FindEqualOfAnyAge(ctx, &equal.search, couldRepeat)
	if err != nil {
		return false, err
	}
	wasRefused, err := in.store.HasArchivedRefusal(ctx, &equal.search, found)
	if wasRefused || err != nil {
		return false, err
	}
	if found == nil {
		return true, nil
	}
	if terms.Conversation != uuid.Nil && equal.call.WouldSendAgain(found) {
		return false, nil
	}
	latest, err := in.withAftermath(ctx, in.caller, found)
	return err == nil && !latest.BarsGrant(equal.call.Fingerprint), err
}

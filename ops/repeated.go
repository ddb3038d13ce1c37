package ops

import (
	"context"
	"errors"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/limits"
)

// A double click, a reload or a second tab sends a person's action twice. The
// second changes nothing, but to call it refused would say that the action was not done.

// errDoneAlready is the cause of such a refusal.
var errDoneAlready = errors.New("the same person has done this already")

// IsDoneAlready reports whether an action was refused only because the same person had done just that.
func IsDoneAlready(err error) bool { return errors.Is(err, errDoneAlready) }

// expectedEvent describes the event that an action leaves in an operation's timeline.
type expectedEvent struct {
	kinds   []string
	comment string
	// matches says whether the person's latest event of those kinds is this very action.
	matches func(o *lifecycle.Operation, e *audit.Event) bool
}

// decisionOn is an approval or a rejection of the revision that was seen, which must still be the current one.
func decisionOn(seen lifecycle.Seen, kind, comment string) expectedEvent {
	return expectedEvent{[]string{kind}, comment, func(o *lifecycle.Operation, e *audit.Event) bool {
		return e.Digest == seen.Digest && o.Digest == seen.Digest
	}}
}

func cancelling(comment string) expectedEvent {
	return expectedEvent{[]string{msg.KindCancelled, msg.KindCancelRequested}, comment, func(*lifecycle.Operation, *audit.Event) bool { return true }}
}

func reconciling(seen lifecycle.Seen, comment string) expectedEvent {
	return expectedEvent{[]string{msg.KindReconcileRequested}, comment, func(_ *lifecycle.Operation, e *audit.Event) bool { return e.At.After(seen.At) }}
}

func settling(seen lifecycle.Seen, in lifecycle.Settlement) expectedEvent {
	return expectedEvent{[]string{msg.KindSettled, string(lifecycle.CauseSendAgain)}, in.Evidence, func(o *lifecycle.Operation, e *audit.Event) bool {
		return e.At.After(seen.At) && in.MatchesEvent(o, e.Kind, lifecycle.State(e.State))
	}}
}

// markIfDone returns refusal, marked for IsDoneAlready if v has done d to o.
func markIfDone(v history.Viewer, o *lifecycle.Operation, d expectedEvent, refusal error) error {
	if d.kinds == nil || !fault.IsFinalRefusal(refusal) {
		return refusal
	}
	e, err := v.LastOwnEvent(o, d.kinds...)
	if err != nil {
		return err
	}
	if e == nil || !says(e, d.comment) || !d.matches(o, e) {
		return refusal
	}
	marked := *fault.From(refusal)
	marked.Cause = errDoneAlready
	return &marked
}

// ignoreIfDoneAlready returns refusal, unless v has done the same to a target or an agent since the page was drawn.
// A caller that names no page only wants the state that it asked for, and has it.
func (s *Service) ignoreIfDoneAlready(ctx context.Context, v history.Viewer, scope limits.Scope, kind, comment string, seen limits.SeenScope, refusal error) error {
	if seen.At.IsZero() {
		return nil
	}
	e, err := s.History.LastOwnInStream(ctx, v, scope.String(), kind)
	if err != nil || e != nil && e.At.After(seen.At) && says(e, comment) {
		return err
	}
	return refusal
}

// says reports whether an event has all that comment says.
func says(e *audit.Event, comment string) bool {
	return comment == "" || comment == history.EvidenceOf(*e).Comment
}

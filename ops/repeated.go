package ops

import (
	"cmp"
	"context"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
)

// ErrDoneAlready answers an action that the same person has done already, as after a double click, a reload or a second
// tab. It changed nothing, but is not logged or shown as a refusal: that would say that the action was not done.
var ErrDoneAlready = fault.New(fault.WrongState, msg.Message{})

// expectedEvent describes the event that an action leaves in an operation's timeline.
type expectedEvent struct {
	kinds   []string
	comment string
	// matches, if set, says whether the person's latest event of those kinds is this very action.
	matches func(o *lifecycle.Operation, e *audit.Event) bool
}

// decisionOn is an approval or a rejection of the revision that was seen, which must still be the current one.
func decisionOn(seen lifecycle.Seen, kind, comment string) expectedEvent {
	return expectedEvent{[]string{kind}, comment, func(o *lifecycle.Operation, e *audit.Event) bool {
		return e.Digest == seen.Digest && o.Digest == seen.Digest
	}}
}

// unlessDoneAlready returns refusal, or ErrDoneAlready if o's timeline shows that v has done just that.
func unlessDoneAlready(v history.Viewer, o *lifecycle.Operation, want expectedEvent, refusal error) error {
	if want.kinds == nil || !fault.IsFinalRefusal(refusal) {
		return refusal
	}
	e, err := v.LastOwnEvent(o, want.kinds...)
	if e != nil && says(e, want.comment) && (want.matches == nil || want.matches(o, e)) {
		return ErrDoneAlready
	}
	return cmp.Or(err, refusal)
}

// unlessLoggedSince returns refusal, or nil if v has logged an event like want since their page was drawn.
// A caller that names no page only wants the state that it asked for, and has it.
func (s *Service) unlessLoggedSince(
	ctx context.Context, v history.Viewer, want audit.Event, drawnAt time.Time, refusal error,
) error {
	if drawnAt.IsZero() {
		return nil
	}
	e, err := s.History.LastOwnInStream(ctx, v, want.Chain, want.Kind)
	if err != nil || e != nil && e.At.After(drawnAt) && says(e, history.EvidenceOf(want).Comment) {
		return err
	}
	return refusal
}

// says reports whether an event has all that comment says.
func says(e *audit.Event, comment string) bool {
	return comment == "" || comment == history.EvidenceOf(*e).Comment
}

package ops

import (
	"cmp"
	"context"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
)

// Settle ends an unknown outcome on an operator's evidence.
func (s *Service) Settle(ctx context.Context, v history.Viewer, seen lifecycle.Seen, in lifecycle.Settlement) error {
	leaves := expectedEvent{kinds: []string{msg.KindSettled, string(lifecycle.CauseSendAgain)}, comment: in.Evidence}
	leaves.matches = func(o *lifecycle.Operation, e *audit.Event) bool {
		return e.At.After(seen.At) && in.MatchesEvent(o, e.Kind, lifecycle.State(e.State))
	}
	return s.decide(ctx, v, action{seen.ID, msg.ToSettle, leaves}, func(s *Service, o *lifecycle.Operation) error {
		if err := cmp.Or(v.RequireOperator(), lifecycle.CheckSettle(o, s.checker.Tool(o), seen, in)); err != nil {
			return err
		}
		if err := s.checkTypedResult(o, in.Result); err != nil {
			return err
		}
		if in.Verdict != lifecycle.VerdictResend {
			return s.save(lifecycle.Settle(o, v.Actor(), in, nil))
		}
		again, err := s.draftRevision(ctx, o, o.Revision.Params, "")
		if err != nil {
			return err
		}
		return s.save(lifecycle.Settle(o, v.Actor(), in, again))
	})
}

// ReconcileNow brings the next lookup or resend forward. It lifts no limit.
func (s *Service) ReconcileNow(ctx context.Context, v history.Viewer, seen lifecycle.Seen, comment string) error {
	leaves := expectedEvent{kinds: []string{msg.KindReconcileRequested}, comment: comment}
	leaves.matches = func(_ *lifecycle.Operation, e *audit.Event) bool { return e.At.After(seen.At) }
	return s.act(ctx, v, action{seen.ID, msg.ToReconcile, leaves}, func(s *Service, o *lifecycle.Operation) error {
		if err := cmp.Or(v.RequireOperator(), s.CheckReconcile(o), lifecycle.CheckSeen(&o.Brief, seen)); err != nil {
			return err
		}
		return s.store.Save(lifecycle.ReconcileNow(o, v.Actor(), comment))
	})
}

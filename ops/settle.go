package ops

import (
	"cmp"
	"context"

	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
)

// Settle ends an unknown outcome on an operator's evidence.
func (s *Service) Settle(ctx context.Context, v history.Viewer, seen lifecycle.Seen, in lifecycle.Settlement) error {
	return s.decide(ctx, v, seen.ID, msg.ToSettle, settling(seen, in), func(s *Service, o *lifecycle.Operation) (err error) {
		if err := cmp.Or(v.RequireOperator(), lifecycle.CheckSettle(o, s.checker.Tool(o), seen, in)); err != nil {
			return err
		}
		if err := s.checkTypedResult(o, in.Result); err != nil {
			return err
		}
		var again *lifecycle.Draft
		if in.Verdict == lifecycle.VerdictResend {
			if again, err = s.draftRevision(ctx, o, o.Revision.Params, ""); err != nil {
				return err
			}
		}
		return s.save(lifecycle.Settle(o, v.Actor(), in, again))
	})
}

// ReconcileNow brings the next lookup or resend forward. It lifts no limit.
func (s *Service) ReconcileNow(ctx context.Context, v history.Viewer, seen lifecycle.Seen, comment string) error {
	return s.act(ctx, v, seen.ID, msg.ToReconcile, reconciling(seen, comment), func(s *Service, o *lifecycle.Operation) error {
		if err := cmp.Or(v.RequireOperator(), s.CheckReconcile(o), lifecycle.CheckSeen(&o.Brief, seen)); err != nil {
			return err
		}
		return s.store.Save(lifecycle.ReconcileNow(o, v.Actor(), comment))
	})
}

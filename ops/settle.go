package ops

import (
	"cmp"
	"context"
	"time"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/checks"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
)

// Settle ends an unknown outcome on an operator's evidence.
func (s *Service) Settle(ctx context.Context, v Viewer, seen lifecycle.Seen, in lifecycle.Settlement) error {
	return s.decide(ctx, v, seen.ID, msg.ToSettle, settling(seen, in), func(s *Service, o *lifecycle.Operation) (err error) {
		if err := cmp.Or(v.requireOperator(), lifecycle.CheckSettle(o, s.checker.Tool(o), seen, in)); err != nil {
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
func (s *Service) ReconcileNow(ctx context.Context, v Viewer, seen lifecycle.Seen, comment string) error {
	return s.act(ctx, v, seen.ID, msg.ToReconcile, reconciling(seen, comment), func(s *Service, o *lifecycle.Operation) error {
		if err := cmp.Or(v.requireOperator(), s.CheckReconcile(o), lifecycle.CheckSeen(o, seen)); err != nil {
			return err
		}
		return s.store.Save(lifecycle.ReconcileNow(o, v.Actor(), comment))
	})
}

// Recovery says what can be done about o, which is in doubt and has its content loaded.
func (s *Service) Recovery(o *lifecycle.Operation) lifecycle.Recovery {
	return lifecycle.RecoveryOf(o, s.checker.Tool(o), s.checker.IsAuthorized(o))
}

// CheckVerdict says why a verdict is not safe from a page drawn at seenAt, or returns nil.
func (s *Service) CheckVerdict(o *lifecycle.Operation, verdict lifecycle.Verdict, seenAt time.Time) error {
	return lifecycle.CheckVerdict(o, s.checker.Tool(o), verdict, seenAt)
}

// CheckVerdicts says, of each verdict that a page drawn now could not give, why not. For VerdictResend it makes the checks that
// Settle would, which may read the bound object. If they cannot be made before ctx ends, that verdict's error is fault.Unavailable.
func (s *Service) CheckVerdicts(ctx context.Context, o *lifecycle.Operation) map[lifecycle.Verdict]error {
	refused := map[lifecycle.Verdict]error{}
	for _, verdict := range lifecycle.Verdicts {
		refused[verdict] = s.CheckVerdict(o, verdict, o.Now)
	}
	if refused[lifecycle.VerdictResend] == nil {
		if _, err := s.draftRevision(ctx, o, o.Revision.Params, ""); fault.IsFinalRefusal(err) {
			refused[lifecycle.VerdictResend] = err
		} else if err != nil {
			refused[lifecycle.VerdictResend] = fault.New(fault.Unavailable, msg.ResendUnchecked)
		}
	}
	return refused
}

// NextRecovery is Recovery at the time of the next step.
func (s *Service) NextRecovery(d history.Detail) lifecycle.Recovery {
	return lifecycle.RecoveryAt(d.Operation, s.checker.Tool(d.Operation), s.checker.IsAuthorized(d.Operation), d.NextStepAt())
}

// Prospect says what would be done if the answer to o, which is waiting or being sent, were lost.
func (s *Service) Prospect(o *lifecycle.Operation) lifecycle.Prospect {
	return lifecycle.ProspectOf(o, s.checker.Tool(o))
}

// ProspectOfTool is Prospect for the first attempt of any operation of a tool.
func ProspectOfTool(tool *catalog.Tool) lifecycle.Prospect {
	return lifecycle.ProspectOfTool(*checks.Settings(tool))
}

// CheckReconcile says why reconciling o now would do nothing, or returns nil.
func (s *Service) CheckReconcile(o *lifecycle.Operation) error {
	return lifecycle.CheckReconcileNow(o, s.checker.Tool(o), func() bool { return s.checker.IsAuthorized(o) })
}

// CarriesMarker reports whether o's request has the marker in it. tool may be nil.
func CarriesMarker(o *lifecycle.Operation, tool *catalog.Tool) bool {
	return o.CarriesMarker(checks.Settings(tool))
}

package ops

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
)

// CancelRunForAgent cancels one of the caller's runs, and returns it as it then stands.
// A run that others have used too stays open for them, and only the caller's operations in it are cancelled.
func (s *Service) CancelRunForAgent(ctx context.Context, caller identity.Caller, name string) (*history.Run, error) {
	run, err := s.History.RunForAgent(ctx, caller, name)
	if err != nil {
		return nil, err
	}
	if run.IsShared {
		var open []uuid.UUID
		for _, o := range run.Operations {
			if !o.State.Final() {
				open = append(open, o.ID)
			}
		}
		err = s.cancelInRun(open, caller.Actor(), "")
	} else {
		err = s.cancelRun(ctx, run, caller.Actor(), "")
	}
	if err != nil {
		return nil, err
	}
	return s.History.RunForAgent(ctx, caller, name)
}

// CancelRun cancels a run for an operator, or for the person in whose name all of it was asked.
func (s *Service) CancelRun(ctx context.Context, v history.Viewer, agent, name, comment string) error {
	run, err := s.History.Run(ctx, v, agent, name)
	if err == nil && !run.MayCancel {
		err = fault.New(fault.Forbidden, msg.MayNotCancelRun)
	}
	if err == nil {
		err = s.cancelRun(ctx, run, v.Actor(), comment)
	}
	if err == nil && comment != "" {
		err = s.checkReasonKept(ctx, v, run, comment)
	}
	return s.NoteRefusal(ctx, v.Actor(), msg.ToCancelRun, err)
}

// checkReasonKept refuses if another cancel came first, or the person would think that their reason was recorded.
func (s *Service) checkReasonKept(ctx context.Context, v history.Viewer, run *history.Run, comment string) error {
	run, err := s.History.Run(ctx, v, run.Agent, run.Name)
	if err == nil && (run.Cancel == nil || history.EvidenceOf(*run.Cancel).Comment != comment) {
		return fault.New(fault.WrongState, msg.RunCancelledByOther)
	}
	return err
}

// cancelRun closes the run first. If we die before reaching every operation,
// each still learns of the cancel before it could be sent.
func (s *Service) cancelRun(ctx context.Context, run *history.Run, actor, comment string) error {
	event := commented(identity.AgentActor(run.Agent), msg.KindRunCancelled, actor, msg.RunCancelled(run.Name), comment)
	open, err := s.store.CloseRun(context.WithoutCancel(ctx), run.Agent, run.Name, event)
	if err != nil {
		return err
	}
	return s.cancelInRun(open, actor, comment)
}

func (s *Service) cancelInRun(open []uuid.UUID, actor, comment string) (err error) {
	for _, id := range open {
		_, failure := s.store.Update(id, func(o *lifecycle.Operation) (*lifecycle.Change, error) {
			return lifecycle.CancelBecause(o, msg.ItsRunWasCancelled, actor, comment), nil
		})
		if fault.Is(failure, fault.Unavailable) {
			return failure
		}
		err = cmp.Or(err, failure) // One bad row does not spare the rest.
	}
	return err
}

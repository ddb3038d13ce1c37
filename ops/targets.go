package ops

import (
	"cmp"
	"context"
	"errors"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/limits"
	"github.com/countersign/countersign/ops/store"
)

// Pause pauses a target or an agent. If it is paused already, the reason is added to that pause.
func (s *Service) Pause(ctx context.Context, v history.Viewer, scope limits.Scope, comment string) error {
	err := cmp.Or(v.RequireOperator(), s.requireConfigured(scope))
	if err == nil {
		err = s.pause(ctx, v.Actor(), scope, comment)
	}
	return s.NoteRefusal(ctx, v.Actor(), msg.ToPause, err)
}

// Resume ends the pause that v saw.
func (s *Service) Resume(
	ctx context.Context, v history.Viewer, scope limits.Scope, seen limits.SeenScope, comment string,
) error {
	resumed := msg.TargetResumed(scope.Name)
	if scope.Kind == limits.ScopeAgent {
		resumed = msg.AgentResumed(scope.Name)
	}
	event := commented(scope.String(), msg.KindResumed, v.Actor(), resumed, comment)
	err := cmp.Or(v.RequireOperator(), s.requireConfigured(scope))
	if err == nil {
		err = s.store.Resume(ctx, scope, seen.Pause, event)
	}
	if errors.Is(err, store.ErrNotPaused) {
		err = s.unlessLoggedSince(ctx, v, event, seen.At, err)
	}
	return s.NoteRefusal(ctx, v.Actor(), msg.ToPause, err)
}

// PauseAllTargets is for a start at which nothing may be sent until someone has looked.
func (s *Service) PauseAllTargets(ctx context.Context, actor, comment string) error {
	for name := range s.Catalog.Targets {
		if err := s.pause(ctx, actor, limits.Scope{Kind: limits.ScopeTarget, Name: name}, comment); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) pause(ctx context.Context, actor string, scope limits.Scope, comment string) error {
	paused := msg.TargetPaused(scope.Name)
	if scope.Kind == limits.ScopeAgent {
		paused = msg.AgentPaused(scope.Name)
	}
	return s.store.Pause(ctx, scope, comment, commented(scope.String(), msg.KindPaused, actor, paused, comment))
}

// LiftHold ends a target's throttle, and lets one request try a target that seemed unreachable.
func (s *Service) LiftHold(
	ctx context.Context, v history.Viewer, name string, seen limits.SeenScope, comment string,
) error {
	scope := limits.Scope{Kind: limits.ScopeTarget, Name: name}
	event := commented(scope.String(), msg.KindHoldLifted, v.Actor(), msg.HoldLifted(name), comment)
	err := cmp.Or(v.RequireOperator(), s.requireConfigured(scope))
	if err == nil {
		err = s.store.LiftHold(ctx, name, seen, event)
		s.dispatcher.Wake(name)
	}
	if errors.Is(err, store.ErrNotHeld) {
		err = s.unlessLoggedSince(ctx, v, event, seen.At, err)
	}
	return s.NoteRefusal(ctx, v.Actor(), msg.ToLiftHold, err)
}

func (s *Service) requireConfigured(scope limits.Scope) error {
	_, isAgent := s.Catalog.Agents[scope.Name]
	isTarget := scope.Kind == limits.ScopeTarget && s.Catalog.Targets[scope.Name] != nil
	switch {
	case scope.Kind == limits.ScopeAgent && !isAgent:
		return fault.New(fault.NotFound, msg.NoSuchAgent)
	case scope.Kind != limits.ScopeAgent && !isTarget:
		return fault.New(fault.NotFound, msg.NoSuchTarget)
	}
	return nil
}

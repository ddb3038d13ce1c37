package lifecycle

import (
	"slices"
	"time"

	"github.com/countersign/countersign/ops/limits"
)

// Scopes names the pauses that would hold o. An agent's pause does not hold a person's undo of one of its writes.
func (o *Operation) Scopes() []string {
	scopes := []string{limits.Scope{Kind: limits.ScopeTarget, Name: o.Target}.String()}
	if !o.UndoOf.ByPerson {
		scopes = append(scopes, limits.Scope{Kind: limits.ScopeAgent, Name: o.Agent}.String())
	}
	return scopes
}

// IsHeldBy reports whether a pause of that scope holds o.
func (o *Operation) IsHeldBy(scope string) bool { return slices.Contains(o.Scopes(), scope) }

// mayPass reports whether the gate lets o be sent now.
func (o *Operation) mayPass(g *limits.Gate) bool {
	isPaused := slices.ContainsFunc(g.Paused, o.IsHeldBy)
	hasSlot := o.IsLeased() || g.FreeSlots() > 0 && (o.IsRead || g.TakesWrite())
	return g.IsOpen() && !isPaused && hasSlot && !o.AwaitsTurn() && (o.AttemptsUsed() == 0 || g.HasRetries())
}

// lease gives c a slot, unless it has one, until the request's deadline and a margin for recording.
func (c *Change) lease(g *limits.Gate, hadSlot bool, deadline time.Time) {
	if !hadSlot {
		g.Leased++
	}
	if !hadSlot && !c.IsRead && (c.State == Queued || c.State == Executing) {
		g.Writing++
	}
	c.LeaseUntil = deadline.Add(LeaseMargin)
}

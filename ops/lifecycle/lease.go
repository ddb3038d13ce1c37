package lifecycle

import (
	"slices"
	"time"

	"github.com/countersign/countersign/ops/limits"
)

// An attempt's lease lasts to its deadline. If that is far off, a crash would leave the operation executing for
// minutes, and its target's writes waiting. So such an attempt gets a short lease, which its sender renews.
const (
	// LongestLease is the longest timeout for which one lease covers a whole request. It also bounds each read that
	// comes before or after a send.
	LongestLease = time.Minute
	shortLease   = 20 * time.Second
	// RenewEvery lets a few renewals fail before a short lease runs out.
	RenewEvery = 5 * time.Second
)

func (a Attempt) NeedsRenewal() bool { return a.Deadline.Sub(a.StartedAt) > LongestLease }

func (a Attempt) leaseEnd(now time.Time) time.Time {
	if a.NeedsRenewal() {
		return earliest(a.Deadline, now.Add(shortLease))
	}
	return a.Deadline
}

// RenewLease extends the lease of sent's last attempt, if o is still waiting for that attempt's answer.
func RenewLease(o, sent *Operation) *Change {
	attempt := sent.lastAttempt()
	if o.State != Executing || !o.lastAttempt().StartedAt.Equal(attempt.StartedAt) {
		return nil
	}
	c := newChange(o)
	c.LeaseUntil = attempt.leaseEnd(c.Now).Add(LeaseMargin)
	return c
}

// reserve takes a slot, and the resource if it is serialized, for a read that
// must come before any send. If the lease runs out, the work is simply due again.
func (c *Change) reserve(g *limits.Gate, allowed time.Duration) {
	c.lease(g, false, c.Now.Add(allowed))
	c.DueAt = c.LeaseUntil
}

func (c *Change) dueAfter(wait time.Duration) { c.LeaseUntil, c.DueAt = time.Time{}, c.Now.Add(wait) }

func (c *Change) unschedule() { c.LeaseUntil, c.DueAt = time.Time{}, time.Time{} }

// GiveUpLease makes o due at once if it still has claimed's lease. A stopping replica calls it for a read it cut short.
func GiveUpLease(o, claimed *Operation) *Change {
	if o.State == Executing || !HoldsLease(o, claimed, o.Now) {
		return nil
	}
	c := newChange(o)
	c.dueAfter(0)
	return c
}

// HoldsLease reports whether o, loaded just now, is still under the lease that claimed was given.
func HoldsLease(o, claimed *Operation, now time.Time) bool {
	return o.State == claimed.State && o.LeaseUntil.Equal(claimed.LeaseUntil) && o.LeaseUntil.After(now)
}

// Scopes names the pauses that would hold o. An agent's pause does not hold a person's undo of one of its writes.
func (o *Brief) Scopes() []string {
	scopes := []string{limits.Scope{Kind: limits.ScopeTarget, Name: o.Target}.String()}
	if !o.UndoOf.ByPerson {
		scopes = append(scopes, limits.Scope{Kind: limits.ScopeAgent, Name: o.Agent}.String())
	}
	return scopes
}

func (o *Brief) IsHeldBy(scope string) bool { return slices.Contains(o.Scopes(), scope) }

func (o *Brief) passesGate(g *limits.Gate) bool {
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

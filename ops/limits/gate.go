// Package limits has the rules that span operations: a target's slots and circuit breaker, pauses, and an agent's
// limits. It does no I/O. Package store reads their state under a lock, or rechecks it in the statement that needs it.
package limits

import "time"

const RetryWindow = time.Minute

// Gate is all that decides whether a request may go to one target now. The store
// reads it under the target's lock, which makes its limits exact across replicas.
// A transition that takes a slot or begins an attempt counts that in the Gate.
type Gate struct {
	Now time.Time
	// InCharge is set when this replica's configuration is the newest.
	InCharge bool
	// Paused has every paused Scope. An operation's own Pauses may be older.
	Paused []string
	Health
	TargetLimits
	// Leased counts the slots in use, and Recoveries those of them that unknown outcomes and confirmations hold.
	Leased, Recoveries int
	// Writing counts those that writes hold, to be sent.
	Writing int
	// Backlog is set when some operation is due, and RecoveryDue when one of those is.
	Backlog, RecoveryDue bool
	Window               Window
}

type TargetLimits struct {
	Concurrency int
	// WritesInTurn allows one write at a time, however many slots are free.
	WritesInTurn bool
	// In each window, retries are limited to RetryRatio of the first attempts, plus RetriesPerMinute.
	RetryRatio       float64
	RetriesPerMinute int
}

type Window struct {
	Start                  time.Time
	FirstAttempts, Retries int
}

// At returns w, or a new window if w's minute is over.
func (w Window) At(now time.Time) Window {
	if now.Sub(w.Start) >= RetryWindow {
		return Window{Start: now}
	}
	return w
}

func (g *Gate) CountAttempt(number int) {
	if number == 1 {
		g.Window.FirstAttempts++
	} else {
		g.Window.Retries++
	}
}

// IsOpen reports whether this replica may make any request to the target.
func (g *Gate) IsOpen() bool { return g.InCharge && !g.Held(g.Now) }

func (g *Gate) FreeSlots() int {
	if g.Recovering() {
		return 1 - g.Leased
	}
	return g.Concurrency - g.Leased
}

func (g *Gate) RetryAllowance() int {
	return int(g.RetryRatio*float64(g.Window.FirstAttempts)) + g.RetriesPerMinute
}

func (g *Gate) HasRetries() bool { return g.Window.Retries < g.RetryAllowance() }

func (g *Gate) TakesWrite() bool { return !g.WritesInTurn || g.Writing == 0 }

// Package worker does a replica's background work: sending, recovery, timers, erasure and the election.
//
// Dispatcher makes every request to a target. A send has three steps: commit the attempt, make the request with no
// transaction open, and commit the answer. An attempt begins with its approval (atonce.go), or under a claim
// (claim.go). Upkeep makes the changes that time, retention and deploys cause. Executor says when each step runs.
package worker

import (
	"log/slog"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/ops/checks"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/limits"
	"github.com/countersign/countersign/ops/store"
)

// Dispatcher is one replica's.
type Dispatcher struct {
	store   *store.Store
	checker *checks.Checker
	log     *slog.Logger
	lanes   map[string]*lane
}

// NewDispatcher returns a dispatcher for these targets. It starts nothing until Run.
func NewDispatcher(
	targets map[string]*catalog.Target, s *store.Store, checker *checks.Checker, log *slog.Logger,
) *Dispatcher {
	d := &Dispatcher{store: s, checker: checker, log: log, lanes: map[string]*lane{}}
	for name, t := range targets {
		d.lanes[name] = &lane{
			Target: t, sessions: sessionsOf(t),
			wakeups: make(chan struct{}, 1), objectReads: semaphore.NewWeighted(int64(t.Concurrency)),
		}
	}
	return d
}

// Work is an operation on which this replica holds a lease. Its state says what is to be done: see do.
type Work struct {
	Op *lifecycle.Operation

	// leasedAt and deadline are on our own clock.
	leasedAt, deadline time.Time
	// isTrial is set on the one request that a half-open circuit breaker allows.
	isTrial bool
	// unstored is set if it is a read that began with nothing stored but its slot.
	unstored *unstoredRead
}

// now is the database's time, as far as our own clock can tell.
func (w *Work) now() time.Time {
	return w.Op.Now.Add(time.Since(w.leasedAt)).Truncate(time.Microsecond)
}

// newWork needs an openedAt from before the database read g.Now, so that its deadline is never after the stored one.
func newWork(o *lifecycle.Operation, g *limits.Gate, openedAt time.Time) *Work {
	deadline := o.LeaseUntil.Add(-lifecycle.LeaseMargin)
	if o.State == lifecycle.Executing {
		deadline = o.Attempts[len(o.Attempts)-1].Deadline // Its lease may be shorter, and is then renewed.
	}
	return &Work{Op: o, isTrial: g.Recovering(), leasedAt: openedAt, deadline: openedAt.Add(deadline.Sub(g.Now))}
}

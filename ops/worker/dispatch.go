// Package worker makes every request to a target. It claims work under a lease,
// sends it, records the answer, and reconciles what stays unknown.
//
// A send has three steps: commit the attempt, make the request with no
// transaction open, and commit the answer. Package lifecycle decides each change,
// and every attempt begins through withTargetLock, in claim.go.
package worker

import (
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/countersign/countersign/internal/batch"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/ops/checks"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// Dispatcher is one replica's.
type Dispatcher struct {
	store   *store.Store
	checker *checks.Checker
	log     *slog.Logger
	lanes   map[string]*lane

	// submissions has a batcher for each agent and target that have met.
	mu          sync.Mutex
	submissions map[store.Locks]*batch.Batcher[store.InsertRequest, error]
}

// NewDispatcher returns a dispatcher for these targets. It starts nothing until Run.
func NewDispatcher(targets map[string]*catalog.Target, s *store.Store, checker *checks.Checker, log *slog.Logger) *Dispatcher {
	d := &Dispatcher{store: s, checker: checker, log: log, lanes: map[string]*lane{}, submissions: map[store.Locks]*batch.Batcher[store.InsertRequest, error]{}}
	for name, t := range targets {
		d.lanes[name] = &lane{
			Target: t, sessions: sessionsOf(t),
			wakeups: make(chan struct{}, 1), objectReads: semaphore.NewWeighted(int64(t.Concurrency)), approvals: batch.New(d.beginApproved),
		}
	}
	return d
}

// Task is what a leased operation needs next.
type Task int

// The tasks, each done by the Dispatcher's method of that name.
const (
	TaskSend Task = iota
	TaskVerify
	TaskReconcile
	TaskConfirm
)

var taskInState = map[lifecycle.State]Task{
	lifecycle.Executing: TaskSend, lifecycle.Queued: TaskVerify, lifecycle.Unknown: TaskReconcile, lifecycle.Succeeded: TaskConfirm,
}

// Work is an operation on which this replica holds a lease.
type Work struct {
	Task Task
	Op   *lifecycle.Operation

	// leasedAt and deadline are on our own clock.
	leasedAt, deadline time.Time
	// isTrial is set on the one request that a half-open circuit breaker allows.
	isTrial bool
}

func newWork(o *lifecycle.Operation, l *store.Locked) *Work {
	deadline := o.LeaseUntil.Add(-lifecycle.LeaseMargin)
	if o.State == lifecycle.Executing {
		deadline = o.Attempts[len(o.Attempts)-1].Deadline // Its lease may be shorter, and is then renewed.
	}
	return &Work{
		Op: o, Task: taskInState[o.State], isTrial: l.Gate.Recovering(),
		leasedAt: l.OpenedAt, deadline: l.OpenedAt.Add(deadline.Sub(l.Gate.Now)),
	}
}

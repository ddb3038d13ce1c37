package history

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/limits"
	"github.com/countersign/countersign/ops/store"
)

var errNoRun = fault.New(fault.NotFound, msg.NoSuchRun)

// Run is an agent's task: operations that share a step budget, a deadline and a cancel.
type Run struct {
	limits.Run
	Agent string
	Now   time.Time

	// Cancel is the event that cancelled it, if any.
	Cancel    *audit.Event
	CancelSeq int `db:"cancel_event"`

	Limits limits.Agent
	// Operations come without their content, oldest first.
	Operations []*lifecycle.Brief
	// Unseen counts, by their effect, the operations that were left out because the viewer may not see them.
	Unseen map[lifecycle.Effect]int
	// MayCancel is set for a viewer who may cancel all of it.
	MayCancel bool
	// IsShared is set for an agent if others' operations were left out. Two people's tasks can have one name.
	IsShared bool
}

// Deadline is when the run closes.
func (r *Run) Deadline() time.Time { return r.Run.Deadline(r.Limits) }

// StepsLeft is how many more operations the run may have.
func (r *Run) StepsLeft() int { return max(r.Limits.RunSteps-r.Steps, 0) }

// Open reports whether the run takes more operations.
func (r *Run) Open() bool { return r.CheckStep(r.Limits, r.Now) == nil }

// AgentLimits returns the configured limits that the rules need.
func AgentLimits(configured config.Limits) limits.Agent {
	return limits.Agent{Pending: configured.Pending, RunSteps: configured.RunSteps, RunDeadline: configured.RunDeadline}
}

// RunForAgent returns one of the caller's runs, with the operations in it that the caller reaches.
func (r *Reader) RunForAgent(ctx context.Context, caller identity.Caller, name string) (*Run, error) {
	run, err := r.wholeRun(ctx, caller.Agent, name)
	if err != nil {
		return nil, err
	}
	all := len(run.Operations)
	run.Operations = slices.DeleteFunc(run.Operations, func(o *lifecycle.Brief) bool { return !Reaches(caller, o) })
	run.IsShared = len(run.Operations) < all
	if caller.User != nil && len(run.Operations) == 0 {
		return nil, errNoRun
	}
	return run, nil
}

// Run returns a run with the operations in it that v may see.
func (r *Reader) Run(ctx context.Context, v Viewer, agent, name string) (*Run, error) {
	run, err := r.wholeRun(ctx, agent, name)
	if err != nil {
		return nil, err
	}
	all := run.Operations
	run.Operations, run.Unseen, run.MayCancel = nil, map[lifecycle.Effect]int{}, true
	for _, o := range all {
		run.MayCancel = run.MayCancel && v.MayCancel(o)
		if v.Sees(o) {
			run.Operations = append(run.Operations, o)
		} else {
			run.Unseen[o.Effect()]++
		}
	}
	if len(run.Operations) == 0 {
		return nil, errNoRun
	}
	return run, nil
}

func (r *Reader) wholeRun(ctx context.Context, agent, name string) (*Run, error) {
	if !lifecycle.IsID(agent) || !lifecycle.IsID(name) {
		return nil, errNoRun
	}
	run := &Run{Limits: AgentLimits(r.catalog.Agents[agent].Limits)}
	err := r.db.Get(ctx, run, `
		SELECT agent, run AS name, steps, started_at, cancelled_at IS NOT NULL AS cancelled,
			coalesce(cancel_event, 0) AS cancel_event, statement_timestamp() AS now
		FROM runs WHERE agent = $1 AND run = $2`, agent, name)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, errNoRun
	} else if err != nil {
		return nil, err
	}
	if run.CancelSeq > 0 {
		run.Cancel, err = audit.LastInStream(ctx, r.db, identity.AgentActor(agent), `seq = $2`, run.CancelSeq)
		if err != nil {
			return nil, err
		}
	}
	run.Operations, err = r.findBrief(ctx, selectListed+` WHERE `+store.InRun+` ORDER BY o.id`, agent, name)
	return run, err
}

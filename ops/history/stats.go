package history

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/limits"
	"github.com/countersign/countersign/ops/store"
)

// Stats is what is open across all replicas, for metrics.
type Stats struct {
	Now            time.Time `db:"now"`
	ExecutorAlive  bool      `db:"executor_alive"`
	IncidentIsOpen bool      `db:"incident_is_open"`
	// Undelivered counts the notifications in the outbox.
	Undelivered int            `db:"undelivered"`
	Backlog     []Backlog      `db:"-"`
	Targets     []TargetStatus `db:"-"`
	Agents      []AgentStatus  `db:"-"`
	SetAside    []SetAside     `db:"-"`
	// Caps is set only by Overview.
	Caps []CapUse `db:"-"`
}

// Stats reads only what is open, so its cost does not grow with history.
func (r *Reader) Stats(ctx context.Context) (c Stats, err error) {
	if c.Backlog, err = r.backlog(ctx); err != nil {
		return c, err
	}
	if c.SetAside, err = r.listSetAside(ctx); err != nil {
		return c, err
	}
	pauses, err := r.openPauses(ctx)
	if err != nil {
		return c, err
	}
	for _, name := range catalog.Names(r.catalog.Targets) {
		status, err := r.targetStatus(ctx, name, c.Backlog, pauses)
		if err != nil {
			return c, err
		}
		c.Targets = append(c.Targets, status)
	}
	for _, name := range catalog.Names(r.catalog.Agents) {
		status := AgentStatus{Name: name, Pause: pauses[limits.Scope{Kind: limits.ScopeAgent, Name: name}.String()], Limit: r.catalog.Agents[name].Limits.Pending}
		for _, b := range c.Backlog {
			if b.Agent == name && b.State == lifecycle.Pending {
				status.Pending += b.Count
			}
		}
		c.Agents = append(c.Agents, status)
	}
	err = r.db.Get(ctx, &c, `SELECT statement_timestamp() AS now, `+store.ExecutorAliveSQL+` AS executor_alive, `+incidentIsOpen+`, (SELECT count(*) FROM outbox) AS undelivered`)
	return c, err
}

// Backlog counts the open operations of one state, target and agent.
type Backlog struct {
	State         lifecycle.State `db:"state"`
	Target        string          `db:"target"`
	Agent         string          `db:"agent"`
	Count         int             `db:"count"`
	NeedsOperator int             `db:"needs_operator"`
	// Oldest is when the one that has been in the state longest entered it.
	Oldest time.Time `db:"oldest"`
}

func (r *Reader) backlog(ctx context.Context) (backlog []Backlog, err error) {
	err = r.db.Select(ctx, &backlog, `
		SELECT state, target, agent, count(*) AS count, count(*) FILTER (WHERE needs_operator) AS needs_operator, min(since) AS oldest
		FROM open_operations WHERE `+store.IsOpen+` GROUP BY state, target, agent`)
	return backlog, err
}

// TargetStatus is how one target is doing.
type TargetStatus struct {
	*catalog.Target
	Pause *limits.Pause
	// HeldUntil is when its throttle ends.
	HeldUntil time.Time
	limits.Breaker
	// Retries and RetryAllowance are the current minute's.
	InFlight, Retries, RetryAllowance int
	Queued, Unknown                   int
	OldestUnknown                     time.Time
	// Hours counts operations by the hour of their submission, oldest first. Only Overview fills it.
	Hours [ChartHours]Hour
}

func (r *Reader) targetStatus(ctx context.Context, name string, backlog []Backlog, pauses map[string]*limits.Pause) (TargetStatus, error) {
	g, err := r.store.Gate(ctx, name)
	if err != nil {
		return TargetStatus{}, err
	}
	status := TargetStatus{
		Target: r.catalog.Targets[name], Pause: pauses[limits.Scope{Kind: limits.ScopeTarget, Name: name}.String()], HeldUntil: g.HeldUntil, Breaker: g.Breaker,
		InFlight: g.Leased, Retries: g.Window.Retries, RetryAllowance: g.RetryAllowance(),
	}
	for _, b := range backlog {
		if b.Target == name && b.State == lifecycle.Queued {
			status.Queued += b.Count
		} else if b.Target == name && b.State == lifecycle.Unknown {
			if status.Unknown == 0 || b.Oldest.Before(status.OldestUnknown) {
				status.OldestUnknown = b.Oldest
			}
			status.Unknown += b.Count
		}
	}
	return status, nil
}

// Held reports whether no request may go to the target.
func (t TargetStatus) Held(now time.Time) bool {
	return limits.Health{HeldUntil: t.HeldUntil, Breaker: t.Breaker}.Held(now)
}

func (r *Reader) openPauses(ctx context.Context) (map[string]*limits.Pause, error) {
	var found []*limits.Pause
	err := r.db.Select(ctx, &found, store.SelectOpenPauses)
	pauses := map[string]*limits.Pause{}
	for _, pause := range found {
		pauses[pause.Scope] = pause
	}
	return pauses, err
}

// AgentStatus is how one agent is doing.
type AgentStatus struct {
	Name           string
	Pause          *limits.Pause
	Pending, Limit int
}

// maxSetAsideListed is how many of the operations that are set aside Stats names.
const maxSetAsideListed = 20

// SetAside is an operation on which a background step fails.
type SetAside struct {
	ID          uuid.UUID `db:"id"`
	OperationID string    `db:"operation_id"`
	Reason      string    `db:"reason"`
	// Total counts all of them, listed or not.
	Total int `db:"total"`
}

func (r *Reader) listSetAside(ctx context.Context) (found []SetAside, err error) {
	err = r.db.Select(ctx, &found, `
		SELECT o.id, o.operation_id, a.reason, count(*) OVER () AS total
		FROM set_aside a JOIN operations o ON o.id = a.operation AND o.version = a.version ORDER BY o.id LIMIT $1`, maxSetAsideListed)
	return found, err
}

// SetAsideTotal counts the operations that are set aside, of which SetAside has the first.
func (c Stats) SetAsideTotal() int {
	if len(c.SetAside) == 0 {
		return 0
	}
	return c.SetAside[0].Total
}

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
	Now                           time.Time
	ExecutorAlive, IncidentIsOpen bool
	// Undelivered counts the notifications in the outbox.
	Undelivered int
	Backlog     []Backlog
	Targets     []TargetStatus
	Agents      []AgentStatus
	SetAside    []SetAside
	// Caps is set only by Overview.
	Caps []CapUse
}

// Stats reads only what is open, so its cost does not grow with history.
func (r *Reader) Stats(ctx context.Context) (c Stats, err error) {
	err = r.db.Select(ctx, &c.Backlog, `
		SELECT state, target, agent, count(*) AS count, min(since) AS oldest,
			count(*) FILTER (WHERE needs_operator) AS needs_operator
		FROM open_operations WHERE `+store.IsOpen+` GROUP BY state, target, agent`)
	if err != nil {
		return c, err
	}
	err = r.db.Select(ctx, &c.SetAside, `
		SELECT o.id, o.operation_id, a.reason, count(*) OVER () AS total
		FROM set_aside a JOIN operations o ON o.id = a.operation AND o.version = a.version
		ORDER BY o.id LIMIT $1`, maxSetAsideListed)
	if err != nil {
		return c, err
	}
	var open []*limits.Pause
	if err := r.db.Select(ctx, &open, store.SelectOpenPauses); err != nil {
		return c, err
	}
	pauses := map[string]*limits.Pause{}
	for _, pause := range open {
		pauses[pause.Scope] = pause
	}
	for _, name := range catalog.Names(r.catalog.Targets) {
		g, err := r.store.At(name).ReadGate(ctx)
		if err != nil {
			return c, err
		}
		t := TargetStatus{
			Target: r.catalog.Targets[name], Pause: pauses[limits.Scope{Kind: limits.ScopeTarget, Name: name}.String()],
			Health: g.Health, InFlight: g.Leased, Retries: g.Window.Retries, RetryAllowance: g.RetryAllowance(),
		}
		t.Queued = c.Total(Backlog{State: lifecycle.Queued, Target: name}).Count
		unknown := c.Total(Backlog{State: lifecycle.Unknown, Target: name})
		t.Unknown, t.OldestUnknown = unknown.Count, unknown.Oldest
		c.Targets = append(c.Targets, t)
	}
	for _, name := range catalog.Names(r.catalog.Agents) {
		c.Agents = append(c.Agents, AgentStatus{
			Name: name, Pause: pauses[limits.Scope{Kind: limits.ScopeAgent, Name: name}.String()],
			Pending: c.Total(Backlog{State: lifecycle.Pending, Agent: name}).Count,
			Limit:   r.catalog.Agents[name].Limits.Pending,
		})
	}
	err = r.db.Get(ctx, &c, `SELECT statement_timestamp() AS now, `+store.ExecutorAliveSQL+` AS executor_alive,
		`+incidentIsOpen+`, (SELECT count(*) FROM outbox) AS undelivered`)
	return c, err
}

// Backlog counts the open operations of one state, target and agent.
type Backlog struct {
	State                lifecycle.State
	Target, Agent        string
	Count, NeedsOperator int
	// Oldest is when the one that has been in the state longest entered it.
	Oldest time.Time
}

// Total adds up the backlog that has sum's state, and its target or its agent.
func (c Stats) Total(sum Backlog) Backlog {
	for _, b := range c.Backlog {
		if b.State != sum.State || b.Target != sum.Target && b.Agent != sum.Agent {
			continue
		}
		if sum.Count == 0 || b.Oldest.Before(sum.Oldest) {
			sum.Oldest = b.Oldest
		}
		sum.Count += b.Count
		sum.NeedsOperator += b.NeedsOperator
	}
	return sum
}

// TargetStatus is how one target is doing.
type TargetStatus struct {
	*catalog.Target
	Pause *limits.Pause
	limits.Health
	// Retries and RetryAllowance are the current minute's.
	InFlight, Retries, RetryAllowance int
	Queued, Unknown                   int
	OldestUnknown                     time.Time
	// Hours counts operations by the hour of their submission, oldest first. Only Overview fills it.
	Hours []Span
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
	ID                  uuid.UUID
	OperationID, Reason string
	// Total counts all of them, listed or not.
	Total int
}

// SetAsideTotal counts the operations that are set aside, of which SetAside has the first.
func (c Stats) SetAsideTotal() int {
	if len(c.SetAside) == 0 {
		return 0
	}
	return c.SetAside[0].Total
}

// Overview is Stats, with each target's last day and each cap's use.
func (r *Reader) Overview(ctx context.Context, v Viewer) (Stats, error) {
	if err := v.requireSeesAll(); err != nil {
		return Stats{}, err
	}
	c, err := r.Stats(ctx)
	for i := 0; err == nil && i < len(c.Targets); i++ {
		err = r.countHours(ctx, &c.Targets[i], c.Now)
	}
	if err == nil {
		c.Caps, err = r.capUses(ctx)
	}
	return c, err
}

func (r *Reader) countHours(ctx context.Context, t *TargetStatus, now time.Time) error {
	const hours = 24
	t.Hours = lastSpans(now, time.Hour, hours)
	var rows []counted
	err := r.db.AdHoc().Select(ctx, &rows, `
		SELECT floor(date_part('epoch', hour - $2) / 3600)::int AS span, value, sum(count) AS count
		FROM hourly_counts WHERE kind = 'state' AND name = $1 AND hour >= $2 GROUP BY 1, 2`, t.Name, t.Hours[0].Start)
	for _, row := range rows {
		t.Hours[min(row.Span, hours-1)].States[lifecycle.State(row.Value)] += row.Count
	}
	return err
}

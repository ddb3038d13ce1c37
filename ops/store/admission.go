package store

import (
	"slices"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/limits"
)

// Admission is what one agent has used of its limits. The store reads it under
// the agent's lock, which makes the limits exact across replicas.
type Admission struct {
	Limits  limits.Agent
	Pending int
	Runs    map[string]limits.Run
	// RevokedKeys were revoked after they had authenticated one of the submissions.
	RevokedKeys []string
	// NoticedAt is that of the open incident, or zero.
	NoticedAt time.Time
}

// MissedIncident reports whether a new operation was checked before the open incident was noticed.
func (a *Admission) MissedIncident(c *lifecycle.Change) bool {
	return !a.NoticedAt.IsZero() && !a.NoticedAt.Equal(c.Row.NoticedAt)
}

// Admit counts a new operation against the limits, and gives it its run's deadline.
func (a *Admission) Admit(c *lifecycle.Change) error {
	if err := a.checkKeys(c.AgentKeys...); err != nil {
		return err
	}
	if c.Run == "" {
		return a.countPending(c)
	}
	run, exists := a.Runs[c.Run]
	if !exists {
		run = limits.Run{Name: c.Run, StartedAt: c.Now}
	}
	if err := run.CheckStep(a.Limits, c.Now); err != nil {
		return err
	}
	if err := a.countPending(c); err != nil {
		return err
	}
	run.Steps++
	a.Runs[c.Run], c.Budget.RunDeadline = run, run.Deadline(a.Limits)
	return nil
}

// AdmitAmendment checks an amendment, made with that key, of an operation whose state was as given.
func (a *Admission) AdmitAmendment(c *lifecycle.Change, was lifecycle.State, keyID string) error {
	if err := a.checkKeys(keyID); err != nil || was == lifecycle.Pending {
		return err
	}
	return a.countPending(c)
}

func (a *Admission) checkKeys(ids ...string) error {
	for _, id := range ids {
		if slices.Contains(a.RevokedKeys, id) {
			return fault.New(fault.Unauthenticated, msg.KeyRevoked(id))
		}
	}
	return nil
}

// countPending counts c among the agent's pending operations, if it is one and there is room.
func (a *Admission) countPending(c *lifecycle.Change) error {
	if c.State != lifecycle.Pending {
		return nil
	}
	if a.Pending >= a.Limits.Pending {
		return fault.New(fault.TooManyPending, msg.TooManyPending(a.Pending)).After(30 * time.Second)
	}
	a.Pending++
	return nil
}

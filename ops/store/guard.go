package store

import (
	"bytes"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// guard returns the condition on which a statement stores any of its writes. It is evaluated once, before any row is
// touched. Its checks come in the order in which locks must be taken: the agent's, the target's, and the pauses'.
func (q *statement) guard() string {
	var checks []string
	if q.writes[0].Admission != nil {
		checks = append(checks, agentAdmits(q), runsHaveSteps(q), grantsHaveUses(q), noEqualCallHasCome(q),
			noOtherLinkWasFollowed(q))
	}
	if q.writes[0].Slot != nil {
		checks = append(checks, targetAdmits(q))
	}
	sql := `(SELECT CASE WHEN NOT ` + notGoneBack + ` THEN false`
	for _, check := range checks {
		if check != "" {
			sql += ` WHEN NOT ` + check + ` THEN false`
		}
	}
	return sql + ` ELSE true END)`
}

// call returns the SQL that calls a function with these arguments.
func (q *statement) call(function string, args ...any) string {
	sql := function + "(" + q.Param(args[0])
	for _, arg := range args[1:] {
		sql += ", " + q.Param(arg)
	}
	return sql + ")"
}

func agentAdmits(q *statement) string {
	var newIDs, keyIDs []string
	var incidents []time.Time
	pending := 0
	for _, w := range q.writes {
		keyIDs = append(keyIDs, w.Admission.KeyIDs...)
		if w.Row.Version == 0 {
			newIDs = append(newIDs, w.OperationID)
			incidents = append(incidents, w.Row.NoticedAt)
		}
		if w.Admission.AddsPending {
			pending++
		}
	}
	agent := q.writes[0].Agent
	return q.call("agent_admits", agent, q.ids(), pg.Array(newIDs), pg.Array(keyIDs), pg.Array(incidents), pending,
		q.config.Agents[agent].Pending)
}

func noEqualCallHasCome(q *statement) string {
	shape := pg.Shape{
		"agent text", "fingerprint bytea", "reach bigint", "requester text[]", "found uuid[]", "is_read bool",
	}
	rows := q.rows(shape, func(rows *pg.Columns, w *Write) {
		if s := w.Admission.Search; s != nil {
			rows.Add(s.Agent, s.Fingerprint, int(s.Reach.Milliseconds()), pg.Literal(s.requesterTags()).Value,
				idArray(s.Found), s.IsRead)
		}
	})
	return around(`(SELECT bool_and(coalesce(found, '{}') @> CASE WHEN is_read
		THEN equal_reads(agent, fingerprint, reach, requester)
		ELSE equal_writes(agent, fingerprint, reach, requester) END) FROM`, rows, `)`)
}

func targetAdmits(q *statement) string {
	earliest := slices.MinFunc(q.writes, func(a, b *Write) int { return a.Now.Compare(b.Now) })
	var scopes []string
	var sessions []uuid.UUID
	for _, w := range q.writes {
		scopes = append(scopes, w.Scopes()...)
		if w.Slot.NeedsSession {
			sessions = append(sessions, w.SessionID())
		}
	}
	slices.Sort(scopes)
	target := q.config.Targets[earliest.Target]
	return q.call("target_admits", earliest.Target, target.URL, q.config.Hash, len(q.writes), target.Concurrency,
		pg.Array(slices.Compact(scopes)), earliest.Now, earliest.Slot.Slack.Milliseconds(), Process, pg.Array(sessions))
}

// dependsOn reports whether w must be judged again after an earlier write of its batch, which its guard cannot see.
func (w *Write) dependsOn(earlier *Write) bool {
	if w.ID == earlier.ID {
		return true
	}
	if w.Admission == nil {
		return false
	}
	run, earlierRun := w.Admission.Run, earlier.Admission.Run
	startsSameRun := run.Name != "" && run.Name == earlierRun.Name && !run.StartedAt.Equal(earlierRun.StartedAt)
	isEqual := w.Admission.Search != nil && bytes.Equal(w.Fingerprint, earlier.Fingerprint) && earlier.IsFor(w.User)
	return w.OperationID == earlier.OperationID || startsSameRun || isEqual || w.followsLink() && earlier.followsLink()
}

// Admitting returns the write of a new operation. A person's undo is outside its agent's limits.
func Admitting(c *lifecycle.Change) *Write {
	addsPending := c.State == lifecycle.Pending && !c.UndoOf.ByPerson
	return &Write{Change: c, Admission: &Admission{KeyIDs: c.AgentKeys, AddsPending: addsPending}}
}

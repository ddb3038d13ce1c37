package store

import (
	"context"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/pg"
)

// InRun chooses the operations of agent $1's run $2. Its last condition is the partial index's.
const InRun = `o.agent = $1 AND o.run = $2 AND o.run <> ''`

// CloseRun marks a run as cancelled, logs e if it was not already, and returns the run's open operations.
func (s *Store) CloseRun(ctx context.Context, agent, name string, e audit.Event) (open []uuid.UUID, err error) {
	err = s.db.Locked(ctx, agentLock(agent), func(tx pg.DB) error {
		closed, err := tx.Affect(ctx, `UPDATE runs SET cancelled_at = statement_timestamp()
			WHERE agent = $1 AND run = $2 AND cancelled_at IS NULL`, agent, name)
		if err == nil && closed > 0 {
			err = logRunCancel(ctx, tx, agent, name, e)
		}
		if err != nil {
			return err
		}
		return tx.Select(ctx, &open, `SELECT id FROM open_operations o WHERE `+InRun+` AND `+IsOpen, agent, name)
	})
	return open, err
}

func logRunCancel(ctx context.Context, tx pg.DB, agent, name string, e audit.Event) error {
	if err := audit.Write(ctx, tx, e); err != nil {
		return err
	}
	return tx.Exec(ctx, `UPDATE runs SET cancel_event = (SELECT seq FROM streams WHERE chain = $3)
		WHERE agent = $1 AND run = $2`, agent, name, e.Chain)
}

// runSteps has a row for each new operation that is in a run.
func runSteps(q *statement) string {
	shape := pg.Shape{"operation uuid", "agent text", "run text", "started_at timestamptz", "step_limit bigint"}
	return q.rows(shape, func(rows *pg.Columns, w *Write) {
		if w.Admission != nil && w.Admission.Run.Name != "" {
			rows.Add(w.ID, w.Agent, w.Run, w.Admission.Run.StartedAt, q.config.Agents[w.Agent].RunSteps)
		}
	})
}

func runsHaveSteps(q *statement) string {
	return around(`(SELECT bool_and(has_steps)
		FROM (SELECT run_has_steps(agent, run, started_at, count(*), step_limit) AS has_steps FROM`,
		runSteps(q), `GROUP BY agent, run, started_at, step_limit) AS runs)`)
}

func takeRunSteps(q *statement) string {
	return around(`INSERT INTO runs (agent, run, steps, started_at) SELECT agent, run, count(*), min(started_at) FROM`,
		runSteps(q), ifStored+` GROUP BY agent, run
			ON CONFLICT (agent, run) DO UPDATE SET steps = runs.steps + excluded.steps`)
}

package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/limits"
)

// InRun chooses the operations of agent $1's run $2. Its last condition is the partial index's.
const InRun = `o.agent = $1 AND o.run = $2 AND o.run <> ''`

// CloseRun marks a run as cancelled, logs e if it was not already, and returns the run's open operations.
func (s *Store) CloseRun(ctx context.Context, agent, name string, e audit.Event) (open []uuid.UUID, err error) {
	err = s.db.Locked(ctx, agentLock(agent), func(tx pg.DB) error {
		closed, err := tx.Exec(ctx, `UPDATE runs SET cancelled_at = statement_timestamp() WHERE agent = $1 AND run = $2 AND cancelled_at IS NULL`, agent, name)
		if err == nil && closed > 0 {
			err = logRunCancel(ctx, tx, agent, name, e)
		}
		if err != nil {
			return err
		}
		return tx.Select(ctx, &open, `SELECT id FROM operations o WHERE `+InRun+` AND `+IsOpen, agent, name)
	})
	return open, err
}

func logRunCancel(ctx context.Context, tx pg.DB, agent, name string, e audit.Event) error {
	if err := audit.Write(ctx, tx, e); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `UPDATE runs SET cancel_event = (SELECT seq FROM streams WHERE chain = $3) WHERE agent = $1 AND run = $2`, agent, name, e.Chain)
	return err
}

func loadRuns(ctx context.Context, tx pg.DB, agent string, names []string) (map[string]limits.Run, error) {
	if len(names) == 0 {
		return nil, nil
	}
	var rows []struct {
		Name      string    `db:"run"`
		Steps     int       `db:"steps"`
		StartedAt time.Time `db:"started_at"`
		Cancelled bool      `db:"cancelled"`
	}
	err := tx.Select(ctx, &rows, `SELECT run, steps, started_at, cancelled_at IS NOT NULL AS cancelled FROM runs WHERE agent = $1 AND run = ANY($2::text[])`,
		agent, pg.Array(names))
	runs := map[string]limits.Run{}
	for _, r := range rows {
		runs[r.Name] = limits.Run(r)
	}
	return runs, err
}

func saveRuns(ctx context.Context, tx pg.DB, agent string, runs map[string]limits.Run) error {
	if len(runs) == 0 {
		return nil
	}
	rows := pg.NewColumns(4)
	for _, run := range runs {
		rows.Add(agent, run.Name, run.Steps, run.StartedAt)
	}
	_, err := tx.Exec(ctx, `
		INSERT INTO runs (agent, run, steps, started_at) SELECT * FROM unnest($1::text[], $2::text[], $3::bigint[], $4::timestamptz[])
		ON CONFLICT (agent, run) DO UPDATE SET steps = excluded.steps`, pg.Args(rows)...)
	return err
}

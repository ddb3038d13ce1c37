package store

import (
	"context"
	"strconv"
	"time"

	"github.com/countersign/countersign/internal/pg"
)

// A row that enters or leaves history is only noted in history_changes, and in the pending lists of history's
// GIN indexes. Background work takes it from there in batches. Readers add in the few that it has yet to reach.

const countedColumns = `created_at, target, tool, state, milestones, waited`

// noteLeaving is the SQL for the rows of history that meet a condition, and that the same statement deletes.
func noteLeaving(condition string) string {
	return `INSERT INTO history_changes SELECT -1, ` + countedColumns + ` FROM history WHERE ` + condition
}

const countSQL = `
	WITH taken AS (DELETE FROM history_changes RETURNING *),
	alike AS (SELECT date_trunc('hour', created_at, 'UTC') AS hour, target, tool, state, milestones, waited,
		sum(sign) AS count
		FROM taken GROUP BY 1, 2, 3, 4, 5, 6)
	INSERT INTO history_counts SELECT hour, sum(count), c.*
		FROM alike, counted_as(target, tool, state, milestones, waited) AS c
	GROUP BY hour, c.kind, c.name, c.value
	ON CONFLICT (hour, kind, name, value) DO UPDATE SET count = history_counts.count + excluded.count`

// CatchUp counts for the overview, and indexes for search, what has entered or left history.
func (s *Store) CatchUp(ctx context.Context) error {
	ctx = pg.WithStatementTimeout(ctx, archiveTimeout)
	var isDue bool
	if err := s.db.Get(ctx, &isDue, `SELECT EXISTS (SELECT FROM history_changes)`); !isDue {
		return err
	}
	return s.db.AdHoc().Locked(ctx, "history counts", func(tx pg.DB) error {
		// Only an index's owner may merge its list. For any other role, PostgreSQL does so when the list is full.
		return tx.Exec(ctx, countSQL+`; SELECT gin_clean_pending_list(oid) FROM pg_class
			WHERE oid IN ('history_by_trigram'::regclass, 'history_by_audience'::regclass)
				AND pg_has_role(relowner, 'USAGE')`)
	})
}

// busyWrites is how many writes are worth a vacuum of our own.
const busyWrites = 3000

// Vacuum clears the queues of their dead rows, which come far faster than autovacuum would visit.
// It gives their space back only after a busy spell has ended, since that takes a lock.
func (s *Store) Vacuum(ctx context.Context) error {
	writes := s.writesSinceVacuum.Load()
	isIdle := writes == s.writesAtLastLook
	s.writesAtLastLook = writes
	if writes < busyWrites && !(isIdle && s.wasBusy) {
		return nil
	}
	s.writesSinceVacuum.Add(-writes)
	s.writesAtLastLook, s.wasBusy = 0, !isIdle
	return s.db.AdHoc().Exec(pg.WithStatementTimeout(ctx, time.Minute),
		`VACUUM (SKIP_LOCKED, TRUNCATE `+strconv.FormatBool(isIdle)+`) open_operations, history_changes, read_slots`)
}

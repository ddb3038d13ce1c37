package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/lib/pq"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/limits"
)

// longestLocked bounds a transaction from when it has the target's lock. The attempts that it begins count their
// timeouts from then, so a slower one would commit attempts that have no time left.
const longestLocked = 5 * time.Second

// Locked is a transaction that holds one target's lock. Claims and resends begin their attempts inside one.
type Locked struct {
	Gate *limits.Gate
	// OpenedAt is our own clock, read before the database read Gate.Now. A deadline
	// counted from it is never later than the stored one.
	OpenedAt time.Time
	// Stored has the changes that did not conflict. If WithTargetLock failed, they may or may not have been committed.
	Stored []*Write
	AtTarget
}

// AtTarget reads what is stored of one target, inside its Locked or without the lock.
type AtTarget struct {
	db     pg.DB
	target string
	config *Config
}

// At is for reads without the target's lock.
func (s *Store) At(target string) AtTarget { return AtTarget{s.db, target, &s.config} }

// WithTargetLock reads the target's gate under its lock, and commits the changes that step returns.
func (s *Store) WithTargetLock(
	ctx context.Context, target string, step func(*Locked) ([]*lifecycle.Change, error),
) (*Locked, error) {
	l := &Locked{}
	err := s.db.Locked(ctx, "target "+target, func(tx pg.DB) (err error) {
		l.AtTarget, l.OpenedAt = AtTarget{tx, target, &s.config}, time.Now()
		l.Gate, err = l.ReadGate(ctx)
		if err != nil {
			return err
		}
		changes, err := step(l)
		if err != nil {
			return err
		}
		stored, err := s.write(ctx, tx, changes...)
		if err != nil {
			return err
		}
		l.Stored = stored
		if time.Since(l.OpenedAt) > longestLocked {
			return fault.New(fault.Unavailable, msg.DatabaseNotAnswering.Then(msg.SafeToRepeat)).After(time.Second)
		}
		return nil
	})
	if err == nil {
		s.saved(l.Stored...)
	}
	return l, err
}

// Load returns an operation as it stands now.
func (l *Locked) Load(ctx context.Context, id uuid.UUID) (*lifecycle.Operation, error) {
	found, err := Select(ctx, l.db, SelectWhole+` WHERE o.id = $1`, id)
	if len(found) == 0 {
		return nil, cmp.Or[error](err, ErrNotFound)
	}
	return found[0], nil
}

var windowGoesOn = fmt.Sprintf(`excluded.window_start - t.window_start < interval '%.0f s'`,
	limits.RetryWindow.Seconds())

// countAttempts adds the stored attempts to their target's retry window, or starts the next window with them.
func countAttempts(q *statement) string {
	rows := q.rows(pg.Shape{"operation uuid", "target text", "at timestamptz", "attempt bigint"},
		func(rows *pg.Columns, w *Write) {
			if w.Began {
				rows.Add(w.ID, w.Target, w.Now, w.AttemptsUsed())
			}
		})
	return around(`INSERT INTO targets AS t (name, window_start, first_attempts, retries)
		SELECT target, max(at), count(*) FILTER (WHERE attempt = 1), count(*) FILTER (WHERE attempt <> 1) FROM`,
		rows, ifStored+` GROUP BY target ON CONFLICT (name) DO UPDATE SET
			window_start = CASE WHEN `+windowGoesOn+` THEN t.window_start ELSE excluded.window_start END,
			first_attempts = excluded.first_attempts + CASE WHEN `+windowGoesOn+` THEN t.first_attempts ELSE 0 END,
			retries = excluded.retries + CASE WHEN `+windowGoesOn+` THEN t.retries ELSE 0 END`)
}

var gateSQL = `
	SELECT statement_timestamp() AS now, ` + InChargeSQL("$3") + ` AS in_charge, lock_open_pauses() AS paused, slots.*,
		` + healthColumns + `,
		coalesce((SELECT min(due_at) FROM open_operations
			WHERE target = $1) <= statement_timestamp(), false) AS backlog,
		coalesce((SELECT min(due_at) FROM open_operations
			WHERE target = $1 AND state <> 'queued') <= statement_timestamp(), false) AS recovery_due,
		coalesce(t.window_start, 'epoch') AS window_start, coalesce(t.first_attempts, 0) AS first_attempts,
			coalesce(t.retries, 0) AS retries
	FROM (SELECT count(*) AS leased, count(*) FILTER (WHERE state IN ('unknown', 'succeeded')) AS recoveries,
			count(*) FILTER (WHERE state IN ('queued', 'executing') AND NOT is_read) AS writing
		FROM leases WHERE target = $1 AND lease_until > statement_timestamp()) AS slots
	LEFT JOIN targets t ON t.name = $1 ` + healthJoin

// ReadGate is exact only under the lock.
func (t AtTarget) ReadGate(ctx context.Context) (*limits.Gate, error) {
	var r struct {
		healthRow
		InCharge, Backlog, RecoveryDue                      bool
		Paused                                              pq.StringArray
		Leased, Recoveries, Writing, FirstAttempts, Retries int
		WindowStart                                         time.Time
	}
	target := t.config.Targets[t.target]
	err := t.db.Get(ctx, &r, gateSQL, t.target, target.URL, t.config.Hash)
	now := r.Now.UTC()
	return &limits.Gate{
		Now: now, InCharge: r.InCharge, Paused: r.Paused, Health: r.health(), TargetLimits: target.TargetLimits,
		Leased: r.Leased, Recoveries: r.Recoveries, Writing: r.Writing, Backlog: r.Backlog, RecoveryDue: r.RecoveryDue,
		Window: limits.Window{Start: r.WindowStart, FirstAttempts: r.FirstAttempts, Retries: r.Retries}.At(now),
	}, err
}

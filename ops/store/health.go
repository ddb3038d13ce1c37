package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/limits"
)

// These read the health of target $1 at the URL $2. Storage format 1 stored no URL.
const (
	healthColumns = `coalesce(h.held_until, 'epoch') AS held_until, h.outage_since,
		coalesce(h.outage_reason, '') AS outage_reason, h.probe_at`
	healthJoin = `LEFT JOIN targets h ON h.name = $1 AND h.url IN ($2, '')`
)

type healthRow struct {
	Now, HeldUntil       time.Time
	OutageSince, ProbeAt sql.NullTime
	OutageReason         string
}

func (r healthRow) health() limits.Health {
	breaker := limits.Breaker{OutageSince: r.OutageSince.Time, OutageReason: r.OutageReason, ProbeAt: r.ProbeAt.Time}
	return limits.Health{HeldUntil: r.HeldUntil, Breaker: breaker}
}

// Health returns the target's health, and the database's time. A target that is no longer configured is not held.
func (t AtTarget) Health(ctx context.Context) (limits.Health, time.Time, error) {
	var r healthRow
	err := t.db.Get(ctx, &r, `SELECT statement_timestamp() AS now, `+healthColumns+`
		FROM (SELECT) AS one `+healthJoin, t.target, t.config.Targets[t.target].URL)
	return r.health(), r.Now.UTC(), err
}

// UpdateHealth stores what step makes of a target's health, and returns it as it was and as it is.
func (s *Store) UpdateHealth(
	ctx context.Context, target string, step func(limits.Health, time.Time) limits.Health,
) (was, is limits.Health, err error) {
	err = s.withHealthLock(ctx, target, func(tx pg.DB, h limits.Health, now time.Time) error {
		was, is = h, step(h, now)
		return s.writeHealth(ctx, tx, target, is)
	})
	return was, is, err
}

// ErrNotHeld says that there was no hold to lift.
var ErrNotHeld = fault.New(fault.WrongState, msg.NotHeld)

// LiftHold lifts a target's hold and logs e, if it has a hold.
func (s *Store) LiftHold(ctx context.Context, target string, seen limits.SeenScope, e audit.Event) error {
	return s.withHealthLock(ctx, target, func(tx pg.DB, h limits.Health, now time.Time) error {
		if !h.Held(now) {
			return ErrNotHeld
		} else if err := h.CheckSeen(seen, now); err != nil {
			return err
		}
		if err := audit.Write(ctx, tx, e); err != nil {
			return err
		}
		return s.writeHealth(ctx, tx, target, h.Lifted(now))
	})
}

// LeaseProbe reports whether a probe of the target is due. If so, no other replica makes one for that long.
func (s *Store) LeaseProbe(ctx context.Context, target string, lease time.Duration) (bool, error) {
	leased, err := s.db.Affect(ctx, `
		UPDATE targets SET probe_at = statement_timestamp() + make_interval(secs => $3)
		WHERE name = $1 AND url = $2
			AND probe_at <= statement_timestamp()`, target, s.config.Targets[target].URL, lease.Seconds())
	return leased > 0, err
}

func (s *Store) withHealthLock(
	ctx context.Context, target string, fn func(pg.DB, limits.Health, time.Time) error,
) error {
	return s.db.Locked(ctx, "health "+target, func(tx pg.DB) error {
		h, now, err := AtTarget{tx, target, &s.config}.Health(ctx)
		if err != nil {
			return err
		}
		return fn(tx, h, now)
	})
}

func (s *Store) writeHealth(ctx context.Context, tx pg.DB, target string, h limits.Health) error {
	nullIfZero := func(t time.Time) sql.NullTime { return sql.NullTime{Time: t, Valid: !t.IsZero()} }
	return tx.Exec(ctx, `
		INSERT INTO targets (name, url, held_until, outage_since, outage_reason, probe_at)
			VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (name)
		DO UPDATE SET url = $2, held_until = $3, outage_since = $4, outage_reason = $5, probe_at = $6`,
		target, s.config.Targets[target].URL, h.HeldUntil, nullIfZero(h.OutageSince), storableReason(h.OutageReason),
		nullIfZero(h.ProbeAt))
}

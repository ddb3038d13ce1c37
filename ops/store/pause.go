package store

import (
	"cmp"
	"context"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/limits"
)

// pauseLock is taken exclusively here. Reading a gate takes it shared, through
// lock_open_pauses(), so no attempt can begin after a pause has been committed.
const pauseLock = "pauses"

// SelectOpenPauses reads the pauses that have not ended.
const SelectOpenPauses = `SELECT scope, started_at, actor, comment, added_reasons FROM pauses
	WHERE ended_at = 'infinity'`

// ErrNotPaused says that there was no pause to end.
var ErrNotPaused = fault.New(fault.WrongState, msg.NotPaused)

// Pause starts a pause and logs e. If the scope is paused already, it adds the reason to that pause, unless it has it.
func (s *Store) Pause(ctx context.Context, scope limits.Scope, comment string, e audit.Event) error {
	return s.withOpenPause(ctx, scope, func(tx pg.DB, open *limits.Pause) (err error) {
		switch {
		case open == nil:
			err = tx.Exec(ctx, `INSERT INTO pauses (scope, started_at, actor, comment)
				VALUES ($1, statement_timestamp(), $2, $3)`, scope.String(), e.Actor, comment)
		case open.HasReason(e.Actor, comment):
			return nil
		default:
			if err := open.CheckRoomForReason(); err != nil {
				return err
			}
			err = tx.Exec(ctx, `
				UPDATE pauses SET added_reasons = added_reasons || jsonb_build_object('at', statement_timestamp(),
					'actor', $2::text, 'comment', $3::text)
				WHERE scope = $1 AND ended_at = 'infinity'`, scope.String(), e.Actor, comment)
		}
		if err != nil {
			return err
		}
		return audit.Write(ctx, tx, e)
	})
}

// Resume ends a pause and logs e. If version is not empty, it must be that pause's.
func (s *Store) Resume(ctx context.Context, scope limits.Scope, version string, e audit.Event) error {
	return s.withOpenPause(ctx, scope, func(tx pg.DB, open *limits.Pause) error {
		if open == nil {
			return ErrNotPaused
		} else if err := open.CheckSeen(version); err != nil {
			return err
		}
		if err := tx.Exec(ctx, `UPDATE pauses SET ended_at = statement_timestamp()
			WHERE scope = $1 AND ended_at = 'infinity'`, scope.String()); err != nil {
			return err
		}
		return audit.Write(ctx, tx, e)
	})
}

// withOpenPause hands fn the scope's pause, or nil, under the lock.
func (s *Store) withOpenPause(ctx context.Context, scope limits.Scope, fn func(pg.DB, *limits.Pause) error) error {
	return s.db.Locked(ctx, pauseLock, func(tx pg.DB) error {
		var open []*limits.Pause
		if err := tx.Select(ctx, &open, SelectOpenPauses+` AND scope = $1`, scope.String()); err != nil {
			return err
		}
		return fn(tx, cmp.Or(open...))
	})
}

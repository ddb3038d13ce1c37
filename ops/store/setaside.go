package store

import (
	"context"
	"errors"
	"time"

	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/seal"
	"github.com/countersign/countersign/ops/lifecycle"
)

// setAsideFor is how long background work skips an operation on which a step failed.
const setAsideFor = time.Minute

const notSetAside = `NOT EXISTS (SELECT FROM set_aside
	WHERE operation = o.id AND version = o.version AND retry_at > statement_timestamp())`

// IsBadRow reports whether err comes from what an operation holds, so that trying again at once would not help.
func IsBadRow(err error) bool {
	_, panicked := errors.AsType[*fault.Panic](err)
	return panicked || errors.Is(err, seal.ErrDamaged) || pg.IsStatementError(err)
}

// Try runs one operation's part of a batch. An error means that o must be set aside.
func Try(o *lifecycle.Operation, step func(*lifecycle.Operation) *lifecycle.Change) (c *lifecycle.Change, err error) {
	if o.Row.Unreadable != nil {
		return nil, o.Row.Unreadable
	}
	err = fault.Catch(func() error { c = step(o); return nil })
	return c, err
}

// SetAside reports o, and keeps it from blocking other work.
func (s *Store) SetAside(ctx context.Context, o *lifecycle.Operation, cause error) {
	details := []any{"id", o.ID, "agent", o.Agent, "operation_id", o.OperationID, "error", cause}
	if bug, ok := errors.AsType[*fault.Panic](cause); ok {
		details = append(details, "stack", string(bug.Stack))
	}
	s.log.Error("an operation was set aside, and will be tried again in a minute", details...)
	err := s.db.Exec(context.WithoutCancel(ctx), `
		WITH outdated AS (DELETE FROM set_aside
			WHERE operation <> $1 AND retry_at < statement_timestamp() - interval '1 day')
		INSERT INTO set_aside VALUES ($1, $2, $3, statement_timestamp() + make_interval(secs => $4))
		ON CONFLICT (operation) DO UPDATE SET version = $2, reason = $3, retry_at = excluded.retry_at`,
		o.ID, o.Row.Version, storableReason(cause.Error()), setAsideFor.Seconds())
	if err != nil {
		s.log.Warn("an operation could not be marked as set aside", "id", o.ID, "error", err)
	}
}

// storableReason makes an error's words fit a text column.
func storableReason(text string) string { return chain.Storable(human.Shorten(text, 500)) }

// saveOrSetAside stores background changes through save. If the server refuses them, it sets the bad row aside.
func (s *Store) saveOrSetAside(
	ctx context.Context, changes []*lifecycle.Change, save func([]*lifecycle.Change) error,
) error {
	if len(changes) == 0 {
		return nil
	}
	if err := save(changes); !IsBadRow(err) {
		return err
	}
	for i, c := range changes {
		if err := save(changes[i : i+1]); IsBadRow(err) {
			s.SetAside(ctx, c.Operation, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

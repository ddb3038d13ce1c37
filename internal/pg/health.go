package pg

import (
	"context"
	"errors"
	"time"

	"github.com/countersign/countersign/internal/fault"
)

// unreadyFor is how long a refused statement keeps Ready failing before a trial
// write may clear it. A small write can succeed on a disk that is nearly full,
// so the real failure has to count for a while.
const unreadyFor = 5 * time.Second

// failure is the latest condition that a statement or a connection attempt met.
type failure struct {
	err *fault.Error
	// until is when a trial write may be made.
	until time.Time
}

// Ready returns nil if the database answers and takes writes, and otherwise an
// Unavailable error that names the cause.
//
// A full disk shows only when something is written, and a replica that is not
// ready gets no traffic. So after a failure Ready runs trialWrite, in a
// transaction that it rolls back, until that succeeds.
func (db DB) Ready(ctx context.Context, trialWrite string) error {
	var isReadOnly bool
	if err := db.Get(ctx, &isReadOnly, `SELECT `+readOnlySQL); err != nil {
		return err
	}
	if isReadOnly {
		return readOnly.unavailable(errors.New("transaction_read_only is on"))
	}
	last := db.server.lastFailure.Load()
	if last == nil {
		return nil
	}
	if time.Now().Before(last.until) {
		return last.err
	}
	ctx = context.WithoutCancel(ctx) // Other callers share the trial.
	_, err, _ := db.server.trials.Do("", func() (any, error) { return nil, db.tryWrite(ctx, trialWrite) })
	if fault.Is(err, fault.Unavailable) {
		return err
	}
	db.server.lastFailure.CompareAndSwap(last, nil)
	return nil
}

func (db DB) tryWrite(ctx context.Context, statement string) error {
	return db.Tx(ctx, func(tx DB) error {
		if err := tx.Exec(ctx, `SET LOCAL lock_timeout = '1s'; `+statement); err != nil {
			return err
		}
		return errors.New("the trial write succeeded") // Any error rolls the transaction back.
	})
}

// fail turns a condition into the caller's error, and remembers it for Ready.
// A report that fails on the ad hoc pool says little about writes, and is not remembered.
func (c connector) fail(cond condition, cause error) error {
	latest := &failure{err: cond.unavailable(cause)}
	if c.adHoc || cond.effect == retryOnly {
		return latest.err
	}
	if cond.effect == notReady {
		latest.until = time.Now().Add(unreadyFor)
	}
	if last := c.lastFailure.Load(); last == nil || !last.until.After(latest.until) {
		c.lastFailure.Store(latest)
	}
	return latest.err
}

// UnsafeSettings names the server settings that are off, and that must be on for a commit to survive a crash.
// synchronous_commit is not among them, since a trigger on each table turns it on for the transaction.
func (db DB) UnsafeSettings(ctx context.Context) (names []string, err error) {
	err = db.Select(ctx, &names, `
		SELECT name FROM unnest(ARRAY['fsync', 'full_page_writes']) AS name WHERE current_setting(name) = 'off'`)
	return names, err
}

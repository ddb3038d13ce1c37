package pg

import (
	"context"
	"fmt"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
)

// Bounded is for a person's filter, which may have to read all history. It runs fn on the ad hoc pool, and has the
// server end a statement shortly before we would give up on it. Otherwise that would run on, and look like an outage.
func (db DB) Bounded(ctx context.Context, fn func(tx DB) error) error {
	limit, began := timeoutOf(ctx)*4/5, time.Now()
	err := db.AdHoc().Tx(ctx, func(tx DB) error {
		if err := tx.Exec(ctx, fmt.Sprintf(`SET LOCAL statement_timeout = %d`, limit.Milliseconds())); err != nil {
			return err
		}
		return fn(tx)
	})
	if showed(err, msg.DatabaseCancelledStatement) && time.Since(began) >= limit {
		return fault.New(fault.InvalidRequest, msg.FilterTooSlow)
	}
	return err
}

package pg

import (
	"context"
	"fmt"
	"slices"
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

// FinishPage puts a page of a list newest first, and returns the cursors of the pages beside it. The rows were
// read from one of the two cursors on, or from the newest. more says that others came after them.
func FinishPage[T any](rows []T, more bool, cursor, before string, cursorAt func(T) string) (previous, next string) {
	hasNewer, hasOlder := cursor != "", more
	if before != "" {
		slices.Reverse(rows)
		hasNewer, hasOlder = more, true
	}
	if hasNewer && len(rows) > 0 {
		previous = cursorAt(rows[0])
	}
	if hasOlder && len(rows) > 0 {
		next = cursorAt(rows[len(rows)-1])
	}
	return previous, next
}

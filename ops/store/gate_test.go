package store

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/testing/pgtest/migrated"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/limits"
)

func TestATransactionThatHasUsedUpItsAttemptsTimeIsRolledBack(t *testing.T) {
	ctx, db := t.Context(), migrated.Open(t)

	_, err := New(db, Config{}, nil).WithTargetLock(ctx, "desk", func(l *Locked) ([]*lifecycle.Change, error) {
		l.OpenedAt = l.OpenedAt.Add(-longestLocked - time.Second)
		err := l.db.Exec(ctx, `INSERT INTO gone_channels VALUES ('written')`)
		return nil, err
	})

	if written, _ := db.Affect(ctx, `DELETE FROM gone_channels`); !fault.Is(err, fault.Unavailable) || written != 0 {
		t.Errorf("it left %d rows, and gave %v", written, err)
	}
}

func TestTheRetryWindowCountsOnlyStoredAttemptsAndStartsOver(t *testing.T) {
	ctx, db := t.Context(), migrated.Open(t)
	first := time.Date(2026, 1, 1, 0, 0, 0, 123_456_000, time.UTC)
	for i, step := range []struct {
		start time.Time
		// These are attempts' numbers.
		stored, conflicted []int
		want               limits.Window
	}{
		{first, []int{1, 1, 2}, []int{1, 3}, limits.Window{Start: first, FirstAttempts: 2, Retries: 1}},
		{first, []int{1, 3, 2}, nil, limits.Window{Start: first, FirstAttempts: 3, Retries: 3}},
		{first, nil, []int{2}, limits.Window{Start: first, FirstAttempts: 3, Retries: 3}},
		{first.Add(time.Minute), []int{2}, nil, limits.Window{Start: first.Add(time.Minute), Retries: 1}},
	} {
		q, ids := &statement{}, []uuid.UUID{}
		for _, number := range slices.Concat(step.stored, step.conflicted) {
			o := &lifecycle.Operation{Brief: lifecycle.Brief{ID: uuid.New(), Target: "desk", Now: step.start}}
			o.Attempts = make([]lifecycle.Attempt, number)
			q.writes = append(q.writes, &Write{Change: &lifecycle.Change{Operation: o, Began: true}})
			ids = append(ids, o.ID)
		}
		sql := `WITH stored AS (SELECT unnest(` + q.Param(pg.Array(ids[:len(step.stored)])) + `::uuid[]) AS id) ` + countAttempts(q)

		err := db.Exec(ctx, sql, q.Args...)

		var got limits.Window
		err = errors.Join(err, db.Get(ctx, &got, `SELECT window_start AS start, first_attempts, retries FROM targets`))
		if got.Start = got.Start.UTC(); err != nil || got != step.want {
			t.Fatalf("after step %d the window is %+v, want %+v: %v", i+1, got, step.want, err)
		}
	}
}

package store

import (
	"testing"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/pgtest/migrated"
	"github.com/countersign/countersign/ops/internal/lifecycle"
)

func TestATransactionThatHasUsedUpItsAttemptsTimeIsRolledBack(t *testing.T) {
	ctx, db := t.Context(), migrated.Open(t)

	_, err := New(db, Config{}, nil).WithTargetLock(ctx, Locks{Target: "desk"}, func(l *Locked) ([]*lifecycle.Change, error) {
		l.OpenedAt = l.OpenedAt.Add(-longestLocked - time.Second)
		_, err := l.tx.Exec(ctx, `INSERT INTO gone_channels VALUES ('written')`)
		return nil, err
	})

	if written, _ := db.Exec(ctx, `DELETE FROM gone_channels`); !fault.Is(err, fault.Unavailable) || written != 0 {
		t.Errorf("it left %d rows, and gave %v", written, err)
	}
}

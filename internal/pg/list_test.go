package pg

import (
	"testing"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/testing/pgtest"
)

func TestOnlyAFilterThatRunsOutOfTimeIsBlamed(t *testing.T) {
	t.Parallel()
	db := open(t, pgtest.URL(t))
	for statement, want := range map[string]fault.Code{
		`SELECT pg_sleep(60)`: fault.InvalidRequest,
		`SELECT pg_cancel_backend(pg_backend_pid()), pg_sleep(60)`: fault.Unavailable,
	} {
		err := db.Bounded(t.Context(), func(tx DB) error { return tx.Exec(t.Context(), statement) })

		var running int
		must(t, db.Get(t.Context(), &running, `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'`))
		if !fault.Is(err, want) || running != 0 {
			t.Errorf("%s gives %v, and %d run on", statement, err, running)
		}
	}
	must(t, db.Ready(t.Context(), `SELECT`))
}

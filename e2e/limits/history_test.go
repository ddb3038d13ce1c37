package limits_test

import (
	"fmt"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
)

// PostgreSQL plans each statement once, while a new database is empty and has no statistics. Any index looks cheap then.
func TestPlansMadeOnANewDatabaseReadNoHistory(t *testing.T) {
	t.Parallel()
	const history = 20_000
	sys, agent := helpdesk.Start(t)
	approver := sys.SignIn(harness.Approver)
	write := func(n int) {
		approver.Approve(agent.Create(fmt.Sprint("gated-", n), "create_ticket", helpdesk.Ticket("it", fmt.Sprint(n))))
		free := agent.Post(harness.Params{"tool": "create_ticket", "params": helpdesk.Ticket("facilities", fmt.Sprint(n))}).Operation()
		agent.Await(fmt.Sprint("gated-", n), "succeeded")
		agent.Await(free.OperationID, "succeeded")
	}
	sys.Tamper(`ALTER TABLE operations SET (autovacuum_enabled = off)`)
	write(0)
	sys.Tamper(`
		INSERT INTO operations (id, operation_id, fingerprint, agent, tool, run, created_at, version, state, target, revision, record,
			audience, attempts, needs_operator, erased, since, format, format_version)
		SELECT gen_random_uuid(), n::text, sha256(int4send(n)), agent, tool, run, created_at, version, state, target, revision, record,
			audience, attempts, needs_operator, erased, since, format, format_version
		FROM operations, generate_series(1, $1::int) AS n WHERE operation_id = 'gated-0'`, history)

	for n := 1; n <= 5; n++ {
		write(n)
	}

	sys.Replica.Stop()
	harness.Eventually(t, "its statistics", func() bool {
		return sys.Count(`SELECT coalesce(sum(n_tup_upd), 0) FROM pg_stat_user_tables WHERE relname = 'operations'`) >= 18
	})
	if read := sys.Count(`SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'operations'`); read >= history {
		t.Errorf("12 operations read %d rows", read)
	}
}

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
	const history = 2000
	sys, agent := helpdesk.Start(t)
	approver := sys.SignIn(harness.Approver)
	write := func(n int) {
		approver.Approve(agent.Create(fmt.Sprint("gated-", n), "create_ticket", helpdesk.Ticket("it", fmt.Sprint(n))))
		free := agent.Post(harness.Params{"tool": "create_ticket", "params": helpdesk.Ticket("facilities", fmt.Sprint(n))}).Operation()
		agent.Await(fmt.Sprint("gated-", n), "succeeded")
		agent.Await(free.OperationID, "succeeded")
	}
	sys.Tamper(`ALTER TABLE history SET (autovacuum_enabled = off)`)
	write(0)
	sys.CopyHistory(agent.Get("gated-0"), history)

	for n := 1; n <= 5; n++ {
		write(n)
	}

	sys.Replica.Stop()
	harness.Eventually(t, "its statistics", func() bool {
		return sys.Count(`SELECT n_tup_ins FROM pg_stat_user_tables WHERE relname = 'history'`) >= history+12
	})
	if read := sys.Count(`SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'history'`); read >= history {
		t.Errorf("12 operations read %d rows", read)
	}
}

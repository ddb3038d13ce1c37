package sqltargets_test

import (
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/shop"
)

func TestAForgottenIDIsAnsweredOnlyForTheParametersThatWereWritten(t *testing.T) {
	t.Parallel()
	l := startLedger(t, shop.Add)
	backup := filepath.Join(l.Dir, "backup.dump")
	harness.RunProgram(t, "pg_dump", "--format", "custom", "--file", backup, l.Env["DATABASE_URL"])
	l.wantBookedOnce(l.book("same"))
	l.wantBookedOnce(l.book("reused"))
	l.Replica.Stop()
	harness.RunProgram(t, "pg_restore", "--clean", "--single-transaction", "--dbname", l.Env["DATABASE_URL"], backup)
	l.Replica.Restart()

	l.wantBookedOnce(l.book("same"), "lookup_hit")
	l.agent.Create("reused", "book", harness.Params{"title": "other"})
	op := l.agent.AwaitThat("reused", func(op harness.Operation) bool { return op.NeedsOperator || op.Final })
	if op.State != "unknown" || slices.Contains(l.Events(op), "lookup_hit") {
		t.Errorf("it is %s, after %v", op.State, l.Events(op))
	}
	operator := l.SignIn(harness.Operator)
	operator.Open(op).WantText("An earlier write used this ID", "with other parameters", "Nothing, until an operator decides.")
	operator.Act(op, "settle", "outcome", "not_applied", "evidence", "The entry has another title.").Want(http.StatusSeeOther)
	wantPhrases(t, l.agent.Await("reused", "failed").Error.Message, "An earlier write used this ID")
	l.shop.Want("first same reused", `SELECT string_agg(title, ' ' ORDER BY id) FROM entries`)
}

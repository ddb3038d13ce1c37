package approval_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/countersign/countersign/e2e/internal/expect"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestPauseHoldsALastApprovalThatWasWaitingForTheTargetsLock(t *testing.T) {
	t.Parallel()
	sys, agent, approver := startRefunds(t)
	op := agent.Create("refund", "refund", refund("A-1", 200))
	form := approver.Open(op).Form("approve")
	lock := sys.DB().MustBegin()
	lock.MustExec(`SELECT pg_advisory_xact_lock(hashtextextended('target helpdesk', 0))`)
	approved := make(chan *harness.Page)
	go func() { approved <- form.Submit() }()
	harness.Eventually(t, "the approval to wait for the lock", func() bool {
		return sys.Count(`SELECT count(*) FROM pg_locks l JOIN pg_database d ON d.oid = l.database WHERE NOT granted AND datname = current_database()`) > 0
	})

	resume := sys.PauseTarget()
	_ = lock.Rollback()
	(<-approved).Want(http.StatusSeeOther)
	expect.Standing(t, agent.Get("refund"), "queued", 1, 1, 1)
	if slices.Contains(sys.Events(op), "attempt_started") {
		t.Errorf("an attempt began after the pause: %v", sys.Events(op))
	}
	resume()
	agent.Await("refund", "succeeded")
	sys.Target.Expect(1, 1)
}

func TestRefusedConditionOnAnUnchangedObjectAsksNobodyAgain(t *testing.T) {
	t.Parallel()
	sys, agent, approver := startRefunds(t)
	sys.Target.Always(harness.IsWrite, harness.Status(http.StatusPreconditionFailed))
	op := agent.Create("close", "close", harness.Params{"id": sys.Target.Seed(harness.Params{"title": "Paper jam"})})
	approver.Approve(op)

	expect.Standing(t, agent.Await("close", "failed"), "failed", 1, 1, 1)
	approver.Open(op).WantText("the object's version has not changed")
	sys.Target.Expect(1, 1)
}

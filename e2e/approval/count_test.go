package approval_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/countersign/countersign/e2e/internal/expect"
	"github.com/countersign/countersign/e2e/internal/faulty"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestChangedObjectDoesNotLowerTheCount(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, harness.Edit(refundConfig, `{when: params.note == "reviewed", count: 1}`, `{when: object.title == "Outage", count: 2}`))
	agent, approver, id := sys.Agent("helper"), sys.SignIn(harness.Approver), sys.Target.Seed(harness.Params{"title": "Outage"})
	op := agent.Create("note", "annotate", harness.Params{"id": id, "note": "Seen."})
	sys.Target.Update(id, harness.Params{"title": "Paper jam"})

	approver.Act(op, "approve").Want(http.StatusConflict)
	op = agent.Get("note")
	expect.Standing(t, op, "pending", 2, 0, 2)
	sys.Target.Expect(0, 1)

	agent.Amend("note", op.Digest, harness.Params{"id": id, "note": "Seen again."}).Want(http.StatusOK)
	expect.Standing(t, agent.Await("note", "succeeded"), "succeeded", 3, 0, 0)
	sys.Target.Expect(1, 1)
}

func TestSendingAgainUnderALooserRuleDoesNotLowerTheCount(t *testing.T) {
	t.Parallel()
	config := faulty.Config("0s", faulty.QuickRetries)
	r := faulty.Start(t, harness.Edit(config, "count: 0", "count: 2"))
	op := r.Submit("again", harness.Drop)
	r.SignIn(harness.Approver).Approve(op)
	r.SignIn(harness.SecondApprover).Approve(op)
	r.Helper.Await("again", "unknown")

	r.Reconfigure(harness.Edit(config, "count: 0", "count: 1"))
	faulty.SettleForm(r.AwaitQuiet(op), "resend").Submit().Want(http.StatusSeeOther)
	expect.Standing(t, r.Helper.Get("again"), "pending", 2, 0, 2)
	r.WantCounts(op, 1, 0)
}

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

package approval_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/countersign/countersign/e2e/internal/expect"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestReconfiguredRequestVoidsApprovals(t *testing.T) {
	t.Parallel()
	sys, agent, approver := startRefunds(t)
	second := sys.SignIn(harness.SecondApprover)
	op := agent.Create("op-1", "refund", refund("A-1", 650))
	wantVoided := func(revision int, before, after string, reconfigure func()) {
		t.Helper()
		approver.Approve(op)
		oldForm := second.Open(op).Form("approve")
		reconfigure()
		expect.Standing(t, agent.AwaitRevision("op-1", revision), "pending", revision, 0, 2)
		page := oldForm.Submit().Want(http.StatusConflict).WantText("The configuration changed the request.")
		expect.Change(t, page, "Request", before, after)
	}

	wantVoided(2, `"amount":650`, `"amount":65000`, func() {
		sys.Reconfigure(harness.Edit(refundConfig, "{{ params.amount }}", "{{ params.amount * 100 }}"))
	})
	moved := harness.NewTarget(t)
	wantVoided(3, sys.Target.URL, moved.URL, func() {
		sys.Env["TARGET_URL"] = moved.URL
		sys.Restart()
	})
	moved.ExpectUntouched()

	approver.Approve(op)
	second.Approve(op)
	agent.Await("op-1", "succeeded")
	moved.Expect(1, 1)
	sys.Target.ExpectUntouched()
}

func TestChangedDescriptionOrCredentialVoidsNothing(t *testing.T) {
	t.Parallel()
	sys, agent, approver := startRefunds(t)
	op := agent.Create("op-1", "refund", refund("A-1", 650))
	approver.Approve(op)
	oldForm := sys.SignIn(harness.SecondApprover).Open(op).Form("approve")

	sys.Env["TARGET_TOKEN"] = "rotated-token"
	sys.Reconfigure(harness.Edit(refundConfig, "Refund an order.", "Pay a customer back."))
	oldForm.Submit().Want(http.StatusSeeOther)

	expect.Standing(t, agent.Await("op-1", "succeeded"), "succeeded", 1, 2, 2)
	sys.Target.Expect(1, 1)
	if got := sys.Target.Writes()[0].Header.Get("Authorization"); got != "Bearer rotated-token" {
		t.Errorf("the target got Authorization %q", got)
	}
}

func TestAuthorityWithdrawnAfterApprovalDenies(t *testing.T) {
	t.Parallel()
	sys, agent, approver := startRefunds(t)
	resume := sys.PauseTarget()
	approver.Approve(agent.Create("off-the-list", "close", harness.Params{"id": sys.Target.Seed(harness.Params{"title": "Paper jam"})}))
	approver.Approve(agent.Create("not-allowed", "refund", refund("A-1", 200)))
	agent.Create("still-pending", "refund", refund("A-2", 200))
	reads := len(sys.Target.Reads())

	sys.Reconfigure(harness.Edit(harness.Edit(refundConfig, "[refund, close, annotate]", "[refund]"), "<= 5000", "<= 150"))
	resume()

	for id, code := range map[string]string{"off-the-list": "unknown_tool", "not-allowed": "forbidden", "still-pending": "forbidden"} {
		if op := agent.Await(id, "denied"); op.Error.Code != code || op.Effect != "none" || op.Next.Action != "stop" {
			t.Errorf("%s is %+v", id, op)
		}
	}
	sys.Target.Expect(0, 1)
	if len(sys.Target.Reads()) != reads {
		t.Error("the object was read for a tool that the agent no longer has")
	}
}

func TestTightenedRuleAppliesToOpenOperations(t *testing.T) {
	t.Parallel()
	sys, agent, approver := startRefunds(t)
	resume := sys.PauseTarget()
	agent.Create("unattended", "refund", refund("A-1", 5))
	queued := agent.Create("queued", "refund", refund("A-2", 200))
	approver.Approve(queued)
	agent.Create("pending", "refund", refund("A-3", 200))
	regrouped := agent.Create("regrouped", "refund", refund("A-4", 650))
	approver.Approve(regrouped)

	config := harness.Edit(refundConfig, "- {count: 0}", "- {count: 1}")
	config = harness.Edit(config, ">= 100, count: 1", ">= 100, count: 2")
	sys.Reconfigure(harness.Edit(config, ">= 500, count: 2", ">= 500, count: 2, from: [finance]"))
	resume()

	expect.Standing(t, agent.AwaitRevision("unattended", 2), "pending", 2, 0, 1)
	expect.Standing(t, agent.AwaitRevision("queued", 2), "pending", 2, 0, 2)
	expect.Standing(t, agent.AwaitThat("pending", func(op harness.Operation) bool { return op.Approvals.Need != 1 }), "pending", 1, 0, 2)
	expect.Standing(t, agent.AwaitThat("regrouped", func(op harness.Operation) bool { return op.Approvals.Have != 1 }), "pending", 1, 0, 2)
	approver.Open(queued).WantText("The approval rule changed")
	if approver.Open(regrouped).Offers("approve") {
		t.Error("someone outside the new group may still approve")
	}
	sys.Target.ExpectUntouched()
}

func TestLoosenedRuleReleasesNothing(t *testing.T) {
	t.Parallel()
	sys, agent, approver := startRefunds(t)
	resume := sys.PauseTarget()
	approver.Approve(agent.Create("queued", "refund", refund("A-1", 200)))
	agent.Create("pending", "refund", refund("A-2", 200))
	half := agent.Create("half", "refund", refund("A-3", 650))
	approver.Approve(half)

	config := harness.Edit(refundConfig, ">= 100, count: 1", ">= 100, count: 0")
	sys.Reconfigure(harness.Edit(config, ">= 500, count: 2", ">= 500, count: 1, allow_self: true"))
	resume()

	expect.Standing(t, agent.Await("queued", "succeeded"), "succeeded", 1, 1, 1)
	harness.Eventually(t, "the new rule to be applied", func() bool { return slices.Contains(sys.Events(half), "rule_updated") })
	expect.Standing(t, agent.Get("half"), "pending", 1, 1, 2)
	expect.Standing(t, agent.Get("pending"), "pending", 1, 0, 1)
	sys.Target.Expect(1, 1)

	approver.Approve(agent.Get("pending"))
	agent.Await("pending", "succeeded")
	sys.Target.Expect(2, 2)
}

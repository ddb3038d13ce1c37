package approval_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/expect"
	"github.com/countersign/countersign/e2e/internal/faulty"
	"github.com/countersign/countersign/e2e/internal/harness"
)

const twinWarning = "This looks like another operation."

func wantTwin(t *testing.T, page *harness.Page, twin harness.Operation, state string) {
	t.Helper()
	page.WantText(twinWarning)
	if got := page.Find(`.notice li:has(a[href="` + twin.Path() + `"]) .badge`).Text(); !strings.EqualFold(got, state) {
		t.Errorf("the warning calls %s %q, want %s", twin.OperationID, got, state)
	}
}

func TestSameContentUnderANewIDIsASecondObjectWithAWarning(t *testing.T) {
	t.Parallel()
	sys, agent, approver := startRefunds(t)
	params := refund("A-1", 200)
	agent.Create("cancelled", "refund", params)
	agent.Cancel("cancelled").Want(http.StatusOK)
	agent.Create("different", "refund", refund("A-1", 201))
	first := agent.Create("first", "refund", params)
	if strings.Contains(approver.Open(first).Text(), twinWarning) {
		t.Error("the page warns of a cancelled operation, or of other content")
	}

	second, rejected := agent.Create("second", "refund", params), agent.Create("rejected", "refund", params)
	wantTwin(t, approver.Open(second), first, "pending")
	approver.Reject(rejected, "A repeat.")
	approver.Approve(first)
	agent.Await("first", "succeeded")
	page := approver.Open(second)
	wantTwin(t, page, first, "succeeded")
	wantTwin(t, page, rejected, "rejected")
	sys.Target.Expect(1, 1)

	page.Form("approve").Submit().Want(http.StatusSeeOther)
	agent.Await("second", "succeeded")
	sys.Target.Expect(2, 2)
}

func TestAnApproversEditDoesNotHideTheLookAlike(t *testing.T) {
	t.Parallel()
	_, agent, approver := startRefunds(t)
	params := refund("A-1", 200)
	amended := agent.Create("amended", "refund", params)
	agent.Amend("amended", amended.Digest, refund("A-2", 200)).Want(http.StatusOK)
	edited := agent.Create("edited", "refund", params)
	if strings.Contains(approver.Open(edited).Text(), twinWarning) {
		t.Error("the page warns of content that the agent has replaced")
	}
	approver.Act(edited, "edit", "params.amount", "150").Want(http.StatusSeeOther)

	wantTwin(t, approver.Open(agent.Create("again", "refund", params)), edited, "pending")
}

func TestTwinOfAWriteInDoubtNeedsAnApproval(t *testing.T) {
	t.Parallel()
	sys, agent, approver := startRefunds(t)
	operator, params := sys.SignIn(harness.Operator), refund("A-1", 5)
	sys.Target.OnWrite(harness.StoreThenDrop)
	lost := agent.Create("lost", "refund", params)
	agent.Await("lost", "unknown")

	repeat := agent.Create("repeat", "refund", params)
	expect.Standing(t, repeat, "pending", 1, 0, 1)
	wantTwin(t, operator.Open(repeat), lost, "unknown")
	approver.Open(repeat).WantText(twinWarning, "it may have been applied")
	other := agent.Create("amended", "refund", refund("A-1", 200))
	expect.Standing(t, agent.Amend("amended", other.Digest, params).Want(http.StatusOK).Operation(), "pending", 2, 0, 1)

	operator.Act(lost, "settle", "outcome", "abandon", "evidence", "The ledger is gone.").Want(http.StatusSeeOther)
	later := agent.Create("later", "refund", params)
	expect.Standing(t, later, "pending", 1, 0, 1)
	wantTwin(t, operator.Open(later), lost, "abandoned")
	sys.Target.Expect(1, 1)

	approver.Approve(later)
	agent.Await("later", "succeeded")
	sys.Target.Expect(2, 2)
}

func TestQueuedTwinWaitsForAPersonOnceTheFirstIsInDoubt(t *testing.T) {
	t.Parallel()
	sys, agent, approver := startRefunds(t)
	params := harness.Params{"id": sys.Target.Seed(harness.Params{"title": "Paper jam"}), "note": "Seen."}
	gate := sys.Target.Gate()
	sys.Target.OnWrite(harness.StoreThen(gate.Then(harness.Drop)))
	lost := agent.Create("lost", "annotate", params)
	gate.Await(1)
	twin := agent.Create("twin", "annotate", params)
	gate.Release()
	agent.Await("lost", "unknown")
	sys.SignIn(harness.Operator).Act(lost, "settle", "outcome", "abandon", "evidence", "No way to tell.").Want(http.StatusSeeOther)

	if op := agent.Await("twin", "pending"); op.Approvals.Need != 1 {
		t.Errorf("the twin is %+v", op)
	}
	approver.Open(twin).WantText(twinWarning, "Abandoned")
	sys.Target.Expect(1, 1)
}

func TestTwinStillNeedsAPersonAfterTheFirstTurnsOutApplied(t *testing.T) {
	t.Parallel()
	sys, agent, approver := startRefunds(t)
	params := harness.Params{"id": sys.Target.Seed(harness.Params{"title": "Paper jam"}), "note": "Seen."}
	sys.Target.OnWrite(harness.StoreThenDrop)
	agent.Create("lost", "annotate", params)
	lost := agent.Await("lost", "unknown")
	twin := agent.Create("twin", "annotate", params)
	sys.Target.Update(1, harness.Params{"title": "Changed by the first"})
	sys.SignIn(harness.Operator).Act(lost, "settle", "outcome", "applied", "evidence", "It is there.").Want(http.StatusSeeOther)

	approver.Act(twin, "approve").Want(http.StatusConflict).WantText(twinWarning)
	expect.Standing(t, agent.Get("twin"), "pending", 2, 0, 1)
	sys.Target.Expect(1, 1)
}

func TestTwinOfASettledWriteNeedsNoApproval(t *testing.T) {
	t.Parallel()
	sys, agent, _ := startRefunds(t)
	sys.Target.OnWrite(harness.StoreThenDrop)
	agent.Create("lost", "refund", refund("A-1", 5))
	lost := agent.Await("lost", "unknown")
	sys.SignIn(harness.Operator).Act(lost, "settle", "outcome", "applied", "evidence", "It is in the ledger.").Want(http.StatusSeeOther)

	agent.Create("twin", "refund", refund("A-1", 5))
	expect.Standing(t, agent.Await("twin", "succeeded"), "succeeded", 1, 0, 0)
	sys.Target.Expect(2, 2)
}

func TestTwinThatWaitedBehindAWriteNeedsAPersonAfterThatSucceeds(t *testing.T) {
	t.Parallel()
	r := faulty.Start(t, faulty.Config("1h", faulty.Lookup(faulty.MatchMarker), faulty.QuickRetries, "serialize: true", `resource: "tickets"`))
	gate := r.Target.Gate()
	first := r.Submit("same", harness.StoreThen(gate.Then(harness.Drop)))
	gate.Await(1)
	expect.Standing(t, r.Helper.Create("twin", "open", harness.Params{"title": "same"}), "queued", 1, 0, 0)
	gate.Release()

	r.Helper.Await("same", "succeeded")
	expect.Standing(t, r.Helper.Await("twin", "pending"), "pending", 2, 0, 1)
	r.WantCounts(first, 1, 1)
}

package rules_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestWhatAPersonRefusedGoesUnderNoGrantOnceItIsArchived(t *testing.T) {
	t.Parallel()
	sys, agent := start(t, policy)
	approver := sys.SignIn(harness.Approver)
	approver.Reject(refund(agent, "rejected", 100), "No.")
	sys.SignIn(harness.Operator).Act(refund(agent, "cancelled", 100), "cancel").Want(http.StatusSeeOther)
	agent.Cancel(refund(agent, "withdrawn", 100).OperationID)
	said := sys.Command("archive", "--before", time.Now().AddDate(0, 0, 2).Format(time.DateOnly), "history.jsonl").Succeeds()
	if !strings.Contains(said, "Removed 3 operations") {
		t.Fatal(said)
	}
	grant(approver, refund(agent, "first", 100), "1h").Want(http.StatusSeeOther)
	agent.Await("first", "succeeded")

	wantState(t, agent.Create("cancelled-again", "refund", refundOf("cancelled", 100)), "pending")
	again := wantState(t, agent.Create("rejected-again", "refund", refundOf("rejected", 100)), "pending")
	agent.Await(agent.Create("withdrawn-again", "refund", refundOf("withdrawn", 100)).OperationID, "succeeded")
	sys.Target.Expect(2, 2)

	approver.Approve(again) // A later approval outweighs the rejection, as it does before archiving.
	agent.Await(again.OperationID, "succeeded")
	agent.Await(agent.Create("rejected-once-more", "refund", refundOf("rejected", 100)).OperationID, "succeeded")
	sys.Target.Expect(4, 4)
}

package approval_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
)

func TestApprovedIntentIsSentAsShownWithTheTargetsCredentials(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	approver := sys.SignIn(harness.Approver)

	op := agent.Create("op-1", "create_ticket", helpdesk.Ticket("it", "政策证据冲突"))
	if op.State != "pending" || op.Final || op.Effect != "none" || op.Next.Action != "wait" ||
		op.Revision != 1 || op.Approvals.Need != 1 || !strings.HasPrefix(op.Digest, "sha256:") || op.URL != sys.URL+op.Path() {
		t.Errorf("the new operation is %+v", op)
	}
	if inbox := approver.Get("/").Want(http.StatusOK); !inbox.Has(`a[href$="` + op.Path() + `"]`) {
		t.Errorf("the inbox does not link to the operation: %s", inbox.Text())
	}
	page := approver.Open(op).WantText("Open “政策证据冲突” in it", "POST", sys.Target.URL+"/tickets")
	sys.Target.ExpectUntouched()

	page.Form("approve").Submit().Want(http.StatusSeeOther)
	done := agent.Await("op-1", "succeeded")
	if !done.Final || done.Effect != "applied" || done.Next.Action != "done" || done.ResultField("ticket") != "1" ||
		done.Approvals.Have != 1 || done.Attempts.Used != 1 || done.Digest != op.Digest {
		t.Errorf("the finished operation is %+v", done)
	}
	sys.Target.Expect(1, 1)
	write := sys.Target.Writes()[0]
	if !strings.Contains(page.Find("body").Text(), write.Body) {
		t.Errorf("the page did not show the body that was sent: %s", write.Body)
	}
	if got := write.Header.Get("Authorization"); got != "Bearer "+harness.TargetToken {
		t.Errorf("the target got Authorization %q", got)
	}
	if strings.Contains(approver.Open(op).Body+sys.Replica.Log(), harness.TargetToken) || sys.Stores(harness.TargetToken) {
		t.Error("the target's credential is in the page, the log or the database")
	}
	if strings.Contains(sys.Replica.Log(), "政策证据冲突") {
		t.Error("a parameter is in the log")
	}
}

func TestTwoApprovalsAreBothNeeded(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	op := agent.Create("op-1", "create_ticket", helpdesk.Ticket("hr", "Contract"))

	sys.SignIn(harness.Approver).Approve(op)
	op = agent.Get("op-1")
	if op.State != "pending" || op.Approvals.Have != 1 || op.Approvals.Need != 2 {
		t.Errorf("after one approval the operation is %+v", op)
	}
	sys.Target.ExpectUntouched()

	sys.SignIn(harness.SecondApprover).Approve(op)
	agent.Await("op-1", "succeeded")
	sys.Target.Expect(1, 1)
}

func TestApprovalOfAnotherDigestIsRefused(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	op := agent.Create("op-1", "create_ticket", helpdesk.Ticket("it", "Printer"))
	other := agent.Create("op-2", "create_ticket", helpdesk.Ticket("it", "Scanner"))

	sys.SignIn(harness.Approver).Act(op, "approve", "digest", other.Digest).Want(http.StatusConflict)

	op = agent.Get("op-1")
	if op.State != "pending" || op.Approvals.Have != 0 {
		t.Errorf("the operation is %+v", op)
	}
	sys.Target.ExpectUntouched()
}

func TestUnapprovedIntentExpiresUnsent(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, harness.Edit(helpdesk.Config, "expires: 24h", "expires: 1s"))
	agent := sys.Agent("helper")
	op := agent.Create("op-1", "create_ticket", helpdesk.Ticket("it", "Printer"))
	if op.State != "pending" {
		t.Errorf("the new operation is %s", op.State)
	}

	op = agent.Await("op-1", "expired")
	if !op.Final || op.Effect != "none" || op.Next.Action != "resubmit" {
		t.Errorf("the expired operation is %+v", op)
	}
	if events := sys.Events(op); !slices.Contains(events, "expired") {
		t.Errorf("no event records the expiry: %q", events)
	}
	sys.Target.ExpectUntouched()
}

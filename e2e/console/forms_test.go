package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/budget"
	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
)

// post sends a form as a browser does, and returns the page that it leads to.
func post(form *harness.Form) *harness.Page {
	return form.AsBrowser().Submit().Want(http.StatusSeeOther).Follow().Want(http.StatusOK)
}

func TestEveryRefusalRedirectsAndKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{}.Start(t)
	approver, operator := sys.SignIn(harness.Approver), sys.SignIn(harness.Operator)
	op, lost := sys.OpenIn("run-1", "ask-1"), loseAnswer(sys, "run-1", "lost")
	long := "Private " + strings.Repeat("长", 10_000)
	batch := func() *harness.Form { return approver.Get("/?tick=pending").FormAt("button[value=reject]") }

	for name, form := range map[string]*harness.Form{
		"approve": approver.Open(op).Form("approve").Set("comment", long),
		"reject":  approver.Open(op).Form("reject").Set("comment", long),
		"cancel":  operator.Open(op).Form("cancel").Set("comment", long),
		"settle":  operator.Open(lost).Form("settle").Set("outcome", "applied").Set("evidence", long),
		"batch":   post(batch()).Form("batch").Set("comment", long),
		"run":     operator.Get("/runs/helper/run-1").Form("cancel").Set("comment", long),
		"pause":   operator.Get("/targets").Form("helpdesk/pause").Set("comment", long),
	} {
		page := post(form).WantText("longer than 10,000 characters")
		if !strings.Contains(page.Text(), long) || strings.Contains(page.URL, "Private") {
			t.Errorf("%s lost the text, or put it in the address %s", name, page.URL)
		}
		if strings.Contains(sys.SignIn(harness.Auditor).Get(page.URL).Body, "Private") {
			t.Errorf("%s shows the text to someone else", name)
		}
	}
	post(batch().Without("item")).WantText("No row was ticked.")
	post(approver.Open(op).Form("reject").Set("comment", "From an old tab.").Set("csrf", "old")).WantText("Not allowed", "From an old tab.", "Sign out")
	if sys.Stores("Private") {
		t.Error("the database holds what was typed, in the clear")
	}

	form := approver.Open(op).Form("reject").Set("comment", "Typed before lunch.")
	sys.Tamper(`DELETE FROM sign_ins`)
	page := form.AsBrowser().Submit().Want(http.StatusUnauthorized).WantText("Typed before lunch.")
	if back := approver.SignIn(harness.Approver.Subject, page.Find("main a.primary").AttrOr("href", "")); back.URL != op.URL {
		t.Errorf("signing in again led to %s", back.URL)
	}
	op = sys.Helper.Get("ask-1")
	if op.State != "pending" {
		t.Errorf("it is %s", op.State)
	}
}

func TestOnlyMyOwnRepeatedActionIsReportedAsDone(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	first, second := sys.SignIn(harness.Approver), sys.SignIn(harness.SecondApprover)
	op := agent.Create("op-1", "create_ticket", helpdesk.Ticket("hr", "Leave"))
	mine, theirs, late := first.Open(op).Form("approve"), second.Open(op).Form("approve"), sys.SignIn(harness.ThirdApprover).Open(op).Form("approve")

	for range 2 {
		post(mine).WantText("Your approval is recorded. It is not sent until it has 1 more")
	}
	if have := agent.Get("op-1").Approvals.Have; have != 1 {
		t.Fatalf("it has %d approvals", have)
	}
	post(theirs).WantText("Approved:")
	agent.Await("op-1", "succeeded")
	post(theirs).WantText("Approved:")
	post(theirs.Set("comment", "A second thought.")).WantText("Not approved:", "A second thought.")
	post(late).WantText("Not approved:", "its state is “succeeded”")
	sys.Target.Expect(1, 1)
}

func TestAnOldTargetsPageLiftsNoNewerPause(t *testing.T) {
	t.Parallel()
	other := harness.Persona("second-operator", "operators")
	sys := harness.Start(t, helpdesk.Config, other)
	first, second := sys.SignIn(harness.Operator), sys.SignIn(other)
	secondPause := second.Get("/targets").Form("helpdesk/pause").Set("comment", "Data loss.")
	resume := post(first.Get("/targets").Form("helpdesk/pause").Set("comment", "Maintenance.")).Form("helpdesk/resume")

	post(secondPause).WantText("Maintenance.", "Data loss.")
	page := post(resume.Set("comment", "All done.")).WantText("The pause has changed", "Data loss.", "All done.")

	resume = page.Form("helpdesk/resume")
	for range 2 {
		page = post(resume).WantText("Resumed.")
		if page.Offers("helpdesk/resume") {
			t.Error("it is still paused")
		}
	}
}

func TestErrorPagesHaveTheMenuAndTheLanguage(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	op := agent.With("Accept-Language", "zh-CN").Create("op-1", "create_ticket", helpdesk.Ticket("it", "Printer"))
	approver := sys.SignIn(harness.Approver)
	approver.Language = "zh-CN,zh;q=0.9,en;q=0.8"

	approver.Get("/nowhere").Want(http.StatusNotFound).WantText("未找到", "待办", "approver@example.com")
	approver.Get("/audit").Want(http.StatusForbidden).WantText("只有运维人员和审计员可以查看。", "退出登录")
	approver.Reject(op, "")
	approver.Open(op).WantText("已驳回", "审批人已驳回，未说明原因。")
	if message := agent.With("Accept-Language", "zh-CN").Get("op-1").Error.Message; message != "An approver rejected this, and gave no reason." {
		t.Errorf("the agent is told %q", message)
	}
	if page := approver.Get("/operations?lang=en&state=rejected").Follow().WantText("Rejected"); page.URL != sys.URL+"/operations?state=rejected" {
		t.Errorf("the switch led to %s", page.URL)
	}
	approver.Get("/?lang=tlh").Follow().WantText("Inbox")
}

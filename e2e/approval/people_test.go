package approval_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/expect"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestOnlyAnotherEligiblePersonInABrowserIsCounted(t *testing.T) {
	t.Parallel()
	sys, agent, approver := startRefunds(t)
	token := sys.UserToken(harness.ThirdApprover)
	op := agent.For(token).Create("op-1", "refund", refund("A-1", 650))
	second := sys.SignIn(harness.SecondApprover)
	model := second.Open(op).Form("approve")

	approver.Forge(model).Want(http.StatusSeeOther)
	// The same person again is told that it is done, and still counts once.
	approver.Forge(model).Want(http.StatusSeeOther)
	sys.SignIn(harness.Approver).Forge(model).Want(http.StatusSeeOther)
	sys.SignIn(harness.ThirdApprover).Forge(model).Want(http.StatusForbidden).WantText("asked in your name")
	sys.SignIn(harness.Operator).Forge(model).Want(http.StatusForbidden)
	sys.SignIn(harness.Auditor).Forge(model).Want(http.StatusForbidden)
	sys.SignIn(harness.Outsider).Forge(model).Want(http.StatusNotFound)

	for _, credential := range []string{agent.Key, token, sys.UserToken(harness.SecondApprover)} {
		form := sys.Visitor().NewForm(model.Action, model.Fields)
		form.Header.Set("Authorization", "Bearer "+credential)
		form.Submit()
	}
	approver.NewForm(model.Action, model.Fields).SubmitAs(sys.SignIn(harness.SecondApprover)).Want(http.StatusForbidden)
	second.NewForm(model.Action, map[string][]string{"digest": {op.Digest}, "attempt": {"0"}}).Submit().Want(http.StatusForbidden)
	crossSite := second.Open(op).Form("approve")
	crossSite.Header.Set("Origin", "https://elsewhere.example")
	crossSite.Header.Set("Sec-Fetch-Site", "cross-site")
	crossSite.Submit().Want(http.StatusForbidden)
	second.Get(model.Action + "?" + model.Fields.Encode())

	expect.Standing(t, agent.Get("op-1"), "pending", 1, 1, 2)
	sys.Target.ExpectUntouched()
	model.Submit().Want(http.StatusSeeOther)
	agent.Await("op-1", "succeeded")
	sys.Target.Expect(1, 1)
}

func TestRuleSaysWhoMayApprove(t *testing.T) {
	t.Parallel()
	treasurer, controller := harness.Persona("treasurer", "finance"), harness.Persona("controller", "finance")
	named, claimed := harness.Persona("named"), harness.Persona("claimed")
	claimed.Claims = map[string]any{"email_verified": false}
	sys := harness.Start(t, refundConfig, treasurer, controller, named, claimed)
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)

	large := agent.Create("large", "refund", refund("A-1", 1000))
	form := sys.SignIn(treasurer).Open(large).Form("approve")
	approver.Forge(form).Want(http.StatusNotFound)
	harness.AtOnce(4, func(int) *harness.Page { return form.Submit() })
	expect.Standing(t, agent.Get("large"), "pending", 1, 1, 2)

	byAddress := agent.Create("by-address", "refund", refund("named", 1000))
	namedForm := sys.SignIn(named).Open(byAddress).Form("approve")
	approver.Forge(namedForm).Want(http.StatusNotFound)
	sys.SignIn(claimed).Forge(namedForm).Want(http.StatusNotFound)

	own := agent.For(sys.UserToken(harness.Approver)).Create("own", "refund", refund("own", 200))
	noRole := agent.For(sys.UserToken(harness.Requester)).Create("no-role", "refund", refund("own", 300))
	sys.SignIn(harness.Requester).Forge(approver.Open(noRole).Form("approve")).Want(http.StatusForbidden)
	sys.Target.ExpectUntouched()

	sys.SignIn(controller).Approve(large)
	namedForm.Submit().Want(http.StatusSeeOther)
	approver.Approve(own)
	for id, need := range map[string]int{"large": 2, "by-address": 1, "own": 1} {
		expect.Standing(t, agent.Await(id, "succeeded"), "succeeded", 1, need, need)
	}
	expect.Standing(t, agent.Get("no-role"), "pending", 1, 0, 1)
	sys.Target.Expect(3, 3)
}

func TestExpiryInvitesAnotherTryAndRejectionDoesNot(t *testing.T) {
	t.Parallel()
	sys, agent, approver := startRefunds(t)
	resume := sys.PauseTarget()
	lateForm := approver.Open(agent.Create("undecided", "refund", refund("brief", 200))).Form("approve")
	approver.Approve(agent.Create("approved", "refund", refund("brief", 300)))
	rejected := agent.Create("rejected", "refund", refund("A-1", 650))
	approver.Approve(rejected)
	lateApproval := sys.SignIn(harness.ThirdApprover).Open(rejected).Form("approve")
	sys.SignIn(harness.SecondApprover).Reject(rejected, "Refunded last week.")
	lateApproval.Submit().Want(http.StatusConflict)

	if op := agent.Get("rejected"); op.State != "rejected" || op.Effect != "none" || op.Next.Action != "stop" || op.Error.Message != "Refunded last week." {
		t.Errorf("the rejected operation is %+v", op)
	}
	sys.Advance(10 * time.Minute)
	for _, id := range []string{"undecided", "approved"} {
		if op := agent.Await(id, "expired"); op.Next.Action != "resubmit" || op.Error.Code != "expired" || op.Effect != "none" {
			t.Errorf("%s is %+v", id, op)
		}
	}
	resume()
	lateForm.Submit().Want(http.StatusConflict)
	expect.Standing(t, agent.Submit("undecided", "refund", refund("brief", 200)).Want(http.StatusOK).Operation(), "expired", 1, 0, 1)
	expect.Standing(t, agent.Create("again", "refund", refund("brief", 200)), "pending", 1, 0, 1)
	sys.Target.ExpectUntouched()
}

func TestSharedAgentShowsContentOnlyToThePersonItActedFor(t *testing.T) {
	t.Parallel()
	sys, agent, approver := startRefunds(t)
	owner := agent.For(sys.UserToken(harness.Requester))
	params := refund("private-order", 200)
	op := owner.Create("op-1", "refund", params)
	approver.Approve(op)
	approver.Reject(owner.Create("op-2", "refund", params), "About private-order: no.")
	if done := owner.Await("op-1", "succeeded"); done.Params["order"] != "private-order" || done.ResultField("receipt") != "receipt-1" {
		t.Errorf("the owner sees %+v", done)
	}

	if seen := agent.Get("op-1"); seen.State != "succeeded" || seen.Params != nil || seen.Result != nil {
		t.Errorf("acting for nobody, the agent sees %+v", seen)
	}
	outsider := agent.For(sys.UserToken(harness.Outsider))
	for _, reply := range []*harness.Reply{
		agent.Fetch("op-1?wait=1s").Want(http.StatusOK),
		agent.Fetch("op-2").Want(http.StatusOK),
		agent.Do(http.MethodGet, "/v1/operations", nil).Want(http.StatusOK),
		agent.Cancel("op-1"),
		agent.Submit("op-1", "refund", params).WantProblem(http.StatusUnprocessableEntity, "idempotency_conflict"),
		agent.Amend("op-1", op.Digest, refund("A-1", 5)).WantProblem(http.StatusForbidden, "forbidden"),
		outsider.Fetch("op-1").Want(http.StatusNotFound),
		outsider.Submit("op-1", "refund", params).WantProblem(http.StatusUnprocessableEntity, "idempotency_conflict"),
	} {
		if strings.Contains(reply.Body, "private-order") || strings.Contains(reply.Body, "receipt-1") {
			t.Errorf("without its person's token, the agent got %s", reply)
		}
	}
	sys.Target.Expect(1, 1)
}

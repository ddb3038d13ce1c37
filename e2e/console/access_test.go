package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
)

func TestSignInReturnsToThePageThatWasAskedFor(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	op := agent.Create("op-1", "create_ticket", helpdesk.Ticket("it", "Printer"))
	visitor := sys.Visitor()
	if page := visitor.Get(op.Path()); !strings.Contains(page.Header.Get("Location"), "/auth/login") {
		t.Errorf("a signed-out visit got %s", page)
	}

	page := visitor.SignIn(harness.Approver.Subject, op.Path()).Want(http.StatusOK)

	if page.URL != op.URL || !page.Offers("approve") {
		t.Errorf("sign-in ended at %s: %s", page.URL, page.Text())
	}
}

func TestSignInAndItsFormsSurviveACrash(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	form := sys.SignIn(harness.Approver).Open(agent.Create("op-1", "create_ticket", helpdesk.Ticket("it", "Printer"))).Form("approve")

	sys.Replica.Kill()
	sys.Restart()

	form.Submit().Want(http.StatusSeeOther)
	agent.Await("op-1", "succeeded")
	sys.Target.Expect(1, 1)
}

func TestCallbackNeedsTheBrowserStateAndNonceThatBeganIt(t *testing.T) {
	t.Parallel()
	wrongNonce := harness.Persona("wrong-nonce", "approvers")
	wrongNonce.Claims = map[string]any{"nonce": "another"}
	sys := harness.Start(t, helpdesk.Config, wrongNonce)

	for name, callback := range map[string]func(*harness.Visitor) string{
		"another browser": func(*harness.Visitor) string { return sys.Visitor().Callback(harness.Approver.Subject, "/") },
		"another nonce":   func(v *harness.Visitor) string { return v.Callback(wrongNonce.Subject, "/") },
		"another state": func(v *harness.Visitor) string {
			return strings.Replace(v.Callback(harness.Approver.Subject, "/"), "state=", "state=x", 1)
		},
	} {
		visitor := sys.Visitor()
		if page := visitor.Get(callback(visitor)); page.Status/100 != 4 {
			t.Errorf("%s: the callback answered %d", name, page.Status)
		}
		if page := visitor.Get("/"); !strings.Contains(page.Header.Get("Location"), "/auth/login") {
			t.Errorf("%s: the visitor is signed in", name)
		}
	}
}

func TestApprovalNeedsTheSignInsOwnCSRFToken(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	op := agent.Create("op-1", "create_ticket", helpdesk.Ticket("it", "Printer"))
	page := sys.SignIn(harness.Approver).Open(op)
	crossSite := page.Form("approve")
	crossSite.Header.Set("Origin", sys.Target.URL)
	crossSite.Header.Set("Sec-Fetch-Site", "cross-site")

	page.Form("approve").Without("csrf").Submit().Want(http.StatusForbidden)
	page.Form("approve").Set("csrf", "guess").Submit().Want(http.StatusForbidden)
	page.Form("approve").SubmitAs(sys.SignIn(harness.SecondApprover)).Want(http.StatusForbidden)
	crossSite.Submit().Want(http.StatusForbidden)
	page.Form("approve").SubmitAs(sys.Visitor())

	op = agent.Get("op-1")
	if op.State != "pending" || op.Approvals.Have != 0 {
		t.Fatalf("the operation is %+v", op)
	}
	sys.Target.ExpectUntouched()
	page.Form("approve").Submit().Want(http.StatusSeeOther)
	agent.Await("op-1", "succeeded")
}

func TestGroupsDecideWhoSeesAndWhoApproves(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	op := agent.Create("op-1", "create_ticket", helpdesk.Ticket("it", "Printer"))

	for _, visitor := range []*harness.Visitor{sys.SignIn(harness.Operator), sys.SignIn(harness.Auditor)} {
		page := visitor.Open(op).WantText("Printer")
		if page.Offers("approve") {
			t.Errorf("approval is offered to someone who is no approver: %s", page.Text())
		}
		csrf := page.Find(`input[name="csrf"]`).AttrOr("value", "")
		visitor.Post(op.Path()+"/approve", url.Values{"csrf": {csrf}, "digest": {op.Digest}}).Want(http.StatusForbidden)
	}
	outsider := sys.SignIn(harness.Outsider)
	for _, path := range []string{"/", "/operations", op.Path()} {
		if page := outsider.Get(path); page.Status == 0 || page.Status >= 500 || strings.Contains(page.Body, "Printer") {
			t.Errorf("a person with no role got %s", page)
		}
	}
	op = agent.Get("op-1")
	if op.Approvals.Have != 0 {
		t.Errorf("the operation is %+v", op)
	}
	sys.Target.ExpectUntouched()
}

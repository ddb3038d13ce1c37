package signin_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/internal/demo/idp"
)

func needingFresh(oidc, fresh string) string {
	return harness.Edit(configWith("user_audiences: [assistant], "+oidc), "  note:\n", "  note:\n    approval: [{fresh: "+fresh+"}]\n")
}

func signInAgain(page *harness.Page) string {
	return page.Find(`a[href*="max_age"]`).AttrOr("href", "")
}

func TestFreshSignInAtOIDCProvider(t *testing.T) {
	t.Parallel()
	const scopes = "scopes: [openid, email, groups],"
	sys := harness.New(t, needingFresh(scopes, "1s"))
	sys.Env["OIDC_ISSUER"] = startOIDCProvider(t, sys.URL, startCallback(t))
	sys.Serve()
	agent, person := sys.Agent("helper"), sys.Visitor()
	op := agent.Create("op-1", "note", noteParams)
	typePassword := func(login *harness.Page) *harness.Page {
		return login.FormAt("form").Set("login", "approver").Set("password", "any").Submit().Follow()
	}
	page := typePassword(person.Get(op.URL).Follow()).FormAt("form").Submit().Follow().WantText("within the last 1 second")

	// The provider's session is live, and would sign them in silently but for max_age.
	time.Sleep(2100 * time.Millisecond)
	login := person.Get(signInAgain(page)).Follow()
	if page.Offers("approve") || !login.Has(`input[name="password"]`) {
		t.Fatalf("no password was asked for: %s", login.Text())
	}
	sys.Reload(needingFresh(scopes, "5m"))
	form := typePassword(login).Form("approve")

	sys.Advance(5 * time.Minute)
	page = form.Set("comment", "Checked with the customer.").Submit().Want(http.StatusForbidden).WantText("This needs a recent sign-in.", "Checked with the customer.")
	sys.Target.ExpectUntouched()
	sys.Advance(-5 * time.Minute) // Back to the provider's time, by which it dates a sign-in.
	person.Get(signInAgain(page)).Follow().Form("approve").Submit().Want(http.StatusSeeOther)
	agent.Await("op-1", "succeeded")
	sys.Target.Expect(1, 1)
}

func TestProviderThatIgnoresMaxAgeMakesNoSignInFresh(t *testing.T) {
	t.Parallel()
	withAuthTime := func(subject string, at any) idp.Persona {
		persona := harness.Persona(subject, "approvers")
		persona.Claims = map[string]any{"auth_time": at}
		return persona
	}
	silent, old := withAuthTime("silent", nil), withAuthTime("old", time.Now().Add(-time.Hour).Unix())
	sys := harness.Start(t, needingFresh("", "5m"), silent, old)
	op := sys.Agent("helper").Create("op-1", "note", noteParams)
	again := "/auth/login?max_age=300&return_to=" + url.QueryEscape(op.Path())

	sys.Visitor().SignIn(silent.Subject, again).Want(http.StatusUnauthorized).WantText("did not say when you signed in (auth_time)")
	visitor := sys.Visitor()
	page := visitor.SignIn(old.Subject, again).WantText("Sign in again to approve")
	forged := page.Form("reject")
	forged.Action = op.Path() + "/approve"
	forged.Submit().Want(http.StatusForbidden)
	visitor.Reject(op, "Saying no needs no fresh sign-in.")
	sys.Target.ExpectUntouched()
}

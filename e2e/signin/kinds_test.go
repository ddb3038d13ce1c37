package signin_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

const cookieName = "countersign_sign_in"

// cookieOf returns the value of the visitor's sign-in cookie.
func cookieOf(t *testing.T, sys *harness.System, visitor *harness.Visitor) string {
	t.Helper()
	site, _ := url.Parse(sys.URL)
	for _, cookie := range visitor.Jar.Cookies(site) {
		if cookie.Name == cookieName {
			return cookie.Value
		}
	}
	t.Fatal("the visitor has no sign-in cookie")
	return ""
}

// visitorWith returns a browser whose sign-in cookie has this value, and never expires.
func visitorWith(sys *harness.System, value string) *harness.Visitor {
	site, _ := url.Parse(sys.URL)
	visitor := sys.Visitor()
	visitor.Jar.SetCookies(site, []*http.Cookie{{Name: cookieName, Value: value}})
	return visitor
}

func TestNoCredentialPassesAsAnotherAndOnlyTheCookieApproves(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, config)
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)
	op := agent.Create("op-1", "note", noteParams)
	page, groups, both := approver.Open(op), []string{"approvers"}, []string{sys.URL, harness.UserAudience}

	for name, c := range map[string]struct{ credential, passesAs string }{
		"key":                           {agent.Key, "agent"},
		"agent JWT":                     {agentToken(sys, harness.Params{"groups": groups}), "agent"},
		"agent JWT for both audiences":  {agentToken(sys, harness.Params{"aud": both}), "agent"},
		"user token":                    {sys.UserToken(harness.Approver), "user"},
		"user token for both audiences": {sys.Mint(harness.Params{"sub": "approver", "aud": both, "groups": groups}), "user"},
		"the console's ID token":        {sys.Mint(harness.Params{"sub": "approver", "aud": harness.ClientID, "groups": groups, "nonce": "n"}), ""},
		"an agent's ID token, by nonce": {agentToken(sys, harness.Params{"nonce": "n"}), ""},
		"an agent's ID token, by hash":  {agentToken(sys, harness.Params{"at_hash": "h"}), ""},
		"cookie":                        {cookieOf(t, sys, approver), "cookie"},
	} {
		if c.passesAs != "agent" {
			wantRefused(t, name+" as an agent", harness.NewAgent(t, sys.URL, c.credential))
		}
		if c.passesAs != "user" {
			wantRefused(t, name+" as a user", agent.For(c.credential))
		}
		wantRefused(t, name+" with no agent", harness.NewAgent(t, sys.URL, "").For(c.credential).With("Cookie", cookieName+"="+c.credential))
		if c.passesAs != "cookie" {
			page.Form("approve").SubmitAs(visitorWith(sys, c.credential)).Want(http.StatusUnauthorized)
		}
		form := page.Form("approve")
		form.Header.Set("Authorization", "Bearer "+c.credential)
		form.Header.Set("Countersign-User-Token", c.credential)
		form.SubmitAs(sys.Visitor()).Want(http.StatusUnauthorized)
	}

	op = agent.Get("op-1")
	if op.State != "pending" || op.Approvals.Have != 0 {
		t.Fatalf("the operation is %+v", op)
	}
	sys.Target.ExpectUntouched()
	page.Form("approve").Submit().Want(http.StatusSeeOther)
	agent.Await("op-1", "succeeded")
	sys.Target.Expect(1, 1)
}

func TestAProgramsTokenIsNotAUserToken(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, config)
	agent := sys.Agent("personal")
	with := func(claims harness.Params) *harness.Agent {
		claims["sub"], claims["aud"] = "id-1", harness.UserAudience
		return agent.For(sys.Mint(claims))
	}

	for shape, claims := range map[string]harness.Params{
		"RFC 9068": {"client_id": "id-1"},
		"azp":      {"azp": "id-1"},
		"Auth0":    {"gty": "client-credentials"},
		"Okta":     {"cid": "id-1"},
		"Entra":    {"idtyp": "app"},
		"Keycloak": {"azp": "reports", "preferred_username": "service-account-reports"},
	} {
		wantRefused(t, shape, with(claims))
	}
	person := harness.Params{"client_id": "chat", "azp": "chat", "cid": "chat", "idtyp": "user", "preferred_username": "requester"}
	with(person).Create("op-1", "note", noteParams)
}

func TestAnAgentsOwnAccountCannotSignIn(t *testing.T) {
	t.Parallel()
	account := harness.Persona("helper-client", "approvers")
	sys := harness.Start(t, config, account)
	visitor := sys.Visitor()

	visitor.SignIn(account.Subject, "/").Want(http.StatusUnauthorized).WantText("belongs to an agent")

	visitor.Get("/").Want(http.StatusFound)
}

package signin_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/browser"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestSignOutHoldsAgainstAProviderThatKeepsItsSession(t *testing.T) {
	t.Parallel()
	sys := harness.New(t, configWith(`scopes: [openid, email, groups], user_audiences: [assistant],`))
	issuer := startOIDCProvider(t, sys.URL, startCallback(t))
	sys.Env["OIDC_ISSUER"] = issuer
	sys.Serve()
	op := sys.Agent("helper").Create("op-1", "note", noteParams)
	tab := browser.Start(t).NewTab()
	signIn := func() {
		t.Helper()
		tab.Type("[name=login]", "approver")
		tab.Type("[name=password]", "any")
		tab.Follow("button[type=submit]")
		if tab.Count("[name=prompt][value=consent]") > 0 {
			tab.Follow("button[type=submit]")
		}
		tab.WaitFor(`document.querySelector("button.approve")`)
	}
	signOut := func() {
		t.Helper()
		tab.Click(`form[action="/auth/logout"] button`)
		tab.WaitFor(`location.href.startsWith("` + issuer + `/session/end?") && location.search.includes("id_token_hint=ey") && document.readyState === "complete"`)
	}
	tab.Go(op.URL)
	signIn()

	// The person walks away from the provider's question, so its session lives on.
	signOut()
	tab.Back()
	tab.WaitFor(`document.querySelector("[name=password]")`)
	signIn()

	// A sign-in that only ran out is still renewed with no question.
	sys.Tamper(`DELETE FROM sign_ins`)
	tab.Go(op.URL)
	tab.WaitFor(`document.querySelector("button.approve")`)

	signOut()
	tab.Follow("button[name=logout]")
	tab.WaitText("Sign-out Success")
	sys.Target.ExpectUntouched()
}

func TestCancellingAtTheProviderKeepsTheLinkThatWasFollowed(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, configWith("user_audiences: [assistant],"))
	visitor := sys.Visitor()
	callback := strings.Replace(visitor.Callback(harness.Approver.Subject, "/operations?state=pending"), "code=", "error=access_denied&x=", 1)

	again := visitor.Get(callback).Want(http.StatusUnauthorized).Find("main a.primary").AttrOr("href", "")

	if again != "/auth/login?return_to="+url.QueryEscape("/operations?state=pending") {
		t.Errorf("signing in again goes to %s", again)
	}
}

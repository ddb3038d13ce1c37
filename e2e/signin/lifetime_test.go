package signin_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestSignOutEndsThatSignInOnEveryReplica(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, config)
	second, agent := sys.AddReplica(), sys.Agent("helper")
	laptop, phone := sys.SignIn(harness.Approver), sys.SignIn(harness.Approver)
	copied := visitorWith(sys, cookieOf(t, sys, laptop)).On(second)
	form := copied.Open(agent.Create("op-1", "note", noteParams)).Form("approve")

	laptop.Get("/").Form("logout").Submit().Follow().WantText("You are signed out")

	laptop.Get("/").Want(http.StatusFound)
	form.Submit().Want(http.StatusUnauthorized)
	phone.Get("/").Want(http.StatusOK)
	sys.Target.ExpectUntouched()
}

func TestASignInEndsWhenIdleAndAtItsMaximumAge(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, configWith("user_audiences: [assistant], idle_timeout: 30m, max_age: 70m,"))
	busy, idle, leftOpen := sys.SignIn(harness.Approver), sys.SignIn(harness.Approver), sys.SignIn(harness.Approver)

	sys.Advance(20 * time.Minute)
	busy.Get("/").Want(http.StatusOK)
	leftOpen.Get("/live").Want(http.StatusOK)

	sys.Advance(20 * time.Minute)
	busy.Get("/").Want(http.StatusOK)
	idle.Get("/").Want(http.StatusFound)
	leftOpen.Get("/").Want(http.StatusFound)

	sys.Advance(20 * time.Minute)
	busy.Get("/").Want(http.StatusOK)

	sys.Advance(11 * time.Minute)
	busy.Get("/").Want(http.StatusFound)
}

func TestTheReturnAddressStaysOnOurSite(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, config)
	host := strings.TrimPrefix(sys.Target.URL, "http://")
	returns := map[string]string{"/operations?state=pending&tool=note": "/operations?state=pending&tool=note"}
	for _, address := range []string{
		"", sys.Target.URL, host, "//" + host, "///" + host, `/\` + host, "/\t/" + host, "/\n/" + host, " //" + host,
		"javascript:void(0)", "/auth/login", "/operations?q=" + strings.Repeat(",", 1500),
	} {
		returns[address] = "/"
	}

	for asked, want := range returns {
		visitor := sys.Visitor()
		callback := visitor.Callback(harness.Approver.Subject, "/auth/login?return_to="+url.QueryEscape(asked))
		if got := visitor.Get(callback).Want(http.StatusSeeOther).Header.Get("Location"); got != want {
			t.Errorf("%.60q returned to %.60q, want %q", asked, got, want)
		}
	}
}

func TestSignInsInTwoTabsBothFinishAndEachCallbackServesOnce(t *testing.T) {
	t.Parallel()
	visitor := harness.Start(t, config).Visitor()
	first, second := visitor.Callback(harness.Approver.Subject, "/"), visitor.Callback(harness.Approver.Subject, "/tools")

	visitor.Get(first).Want(http.StatusSeeOther)
	visitor.Get(second).Want(http.StatusSeeOther)
	visitor.Get(first).Want(http.StatusUnauthorized)
}

func TestANewSigningKeyIsTakenUpAndTheWithdrawnOneDropped(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, config)
	before, old := sys.SignIn(harness.Approver), harness.NewAgent(t, sys.URL, agentToken(sys, nil))
	op := old.Create("op-1", "note", noteParams)

	if err := sys.IdP.RotateKey(); err != nil {
		t.Fatal(err)
	}

	sys.SignIn(harness.SecondApprover).Open(op)
	harness.NewAgent(t, sys.URL, agentToken(sys, nil)).For(sys.UserToken(harness.Requester)).Create("op-2", "note", noteParams)
	harness.Eventually(t, "the old key to be dropped", func() bool { return old.Fetch("op-1").Status == http.StatusUnauthorized })
	before.Open(op)
}

func TestAProviderThatIsDownAtStartStopsOnlyWhatNeedsIt(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, config)
	approver, byKey := sys.SignIn(harness.Approver), sys.Agent("helper")
	byToken := harness.NewAgent(t, sys.URL, agentToken(sys, nil))
	sys.IdP.IsDown.Store(true)
	sys.Restart()

	approver.Approve(byKey.Create("op-1", "note", noteParams))
	byKey.Await("op-1", "succeeded")
	sys.Target.Expect(1, 1)
	sys.Visitor().Get("/").Follow().Want(http.StatusServiceUnavailable).WantText("cannot be reached", "Try again")
	byToken.Fetch("op-1").Want(http.StatusServiceUnavailable)
	byKey.For(sys.UserToken(harness.Requester)).Submit("op-2", "note", noteParams).Want(http.StatusServiceUnavailable)

	sys.IdP.IsDown.Store(false)
	byToken.Get("op-1")
	sys.SignIn(harness.SecondApprover).Get("/").Want(http.StatusOK)
}

func TestAProviderThatFailsDuringASignInIsCalledUnavailable(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, config)
	visitor := sys.Visitor()
	callback := visitor.Callback(harness.Approver.Subject, "/")

	sys.IdP.IsDown.Store(true)

	visitor.Get(callback).Want(http.StatusServiceUnavailable).WantText("cannot be reached")
}

func TestAddingATrailingSlashToTheIssuerChangesNobodysIdentity(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, config)
	op := sys.Agent("helper").For(sys.UserToken(harness.Approver)).Create("op-1", "note", noteParams)

	sys.Env["OIDC_ISSUER"] += "/"
	sys.Restart()

	if sys.SignIn(harness.Approver).Open(op).Offers("approve") {
		t.Error("the person for whom the agent acts may now approve")
	}
	sys.SignIn(harness.SecondApprover).Approve(op)
}

func TestAWrongIssuerOrClientSecretIsNamed(t *testing.T) {
	t.Parallel()
	sys := harness.New(t, config)
	sys.Env["OIDC_CLIENT_SECRET"] = "not-the-secret"
	sys.Serve()
	visitor := sys.Visitor()
	visitor.Get(visitor.Callback(harness.Approver.Subject, "/")).Want(http.StatusUnauthorized).WantText("oidc.client_secret is wrong")

	sys.Env["OIDC_ISSUER"] = strings.Replace(sys.IdP.Issuer(), "127.0.0.1", "localhost", 1)
	sys.Restart()
	sys.Visitor().Get("/").Follow().Want(http.StatusServiceUnavailable).WantText("the provider calls itself " + sys.IdP.Issuer())
}

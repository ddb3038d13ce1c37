package rules_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

const provider = `oidc: {issuer: "${OIDC_ISSUER}", client_id: countersign, client_secret: "${OIDC_CLIENT_SECRET}"}` + "\n"

// noProvider has "oidc:" at the start of a line, inside a string, so that the harness adds no such section.
const noProvider = "x-note: \"\noidc:\"\n"

func approveWithGrant(giver *harness.Visitor, op harness.Operation) {
	giver.Open(op).FormAt(`button[name="grant"][value="1h0m0s"]`).Submit().Want(http.StatusSeeOther)
}

func TestAuthorityEndsWithItsProviderAndDoesNotComeBack(t *testing.T) {
	t.Parallel()
	sys, agent := start(t, policy+provider)
	for name, changed := range map[string]string{
		"issuer":  harness.Edit(provider, `ISSUER}"`, `ISSUER}/other"`),
		"client":  harness.Edit(provider, "client_id: countersign", "client_id: other"),
		"claim":   harness.Edit(provider, "client_id:", "groups_claim: roles, client_id:"),
		"removed": noProvider + pilots,
	} {
		giver, stand := sys.SignIn(harness.Approver), sys.SignIn(deputy)
		sys.PauseTarget()
		nameCover(giver, deputy.Email, inDays(7)).Want(http.StatusSeeOther)
		stand.Approve(refund(agent, name+"-covered", 60))
		approveWithGrant(giver, refund(agent, name+"-approved", 60))
		wantState(t, refund(agent, name+"-granted", 60), "queued")

		sys.Reload(policy + changed)
		sys.Reload(policy + provider)

		giver.Get("/").Want(http.StatusFound)
		stand.Get("/").Want(http.StatusFound)
		sys.SignIn(harness.Operator).Get("/targets").Form("helpdesk/resume").Submit().Want(http.StatusSeeOther)
		for _, id := range []string{"-covered", "-approved", "-granted"} {
			agent.Await(name+id, "pending")
		}
		wantState(t, refund(agent, name+"-later", 60), "pending")
		wantListed(t, sys.SignIn(deputy), "/")
	}
	sys.Target.ExpectUntouched()

	sys.SignIn(harness.Approver).Approve(agent.Get("issuer-approved"))
	agent.Await("issuer-approved", "succeeded")
	sys.Target.Expect(1, 1)
}

func TestOldProviderApprovesNothingThroughAReplicaThatStillHasIt(t *testing.T) {
	t.Parallel()
	sys, agent := start(t, policy+provider)
	op := refund(agent, "late", 60)
	sys.Configure(policy + harness.Edit(provider, `ISSUER}"`, `ISSUER}/other"`))
	sys.AddReplica()
	sys.AwaitRewrite(op) // By the new replica's first sweep.

	sys.SignIn(harness.Approver).Approve(op)

	agent.Await("late", "pending")
	sys.Target.ExpectUntouched()
}

func TestRemovedDeputyDoesNotGetTheCoverBack(t *testing.T) {
	t.Parallel()
	sys, agent := start(t, policy+pilots)
	nameCover(signInByLink(t, sys, "bob@example.com"), "carol@example.com", inDays(7)).Want(http.StatusSeeOther)
	refund(agent, "waiting", 60)
	wantListed(t, signInByLink(t, sys, "carol@example.com"), "/", "waiting")

	sys.Reload(policy + harness.Edit(pilots, ", carol@example.com: []", ""))
	sys.Reload(policy + pilots)

	wantListed(t, signInByLink(t, sys, "carol@example.com"), "/")
}

// age moves the provider's last word on the approver this far into the past.
func age(sys *harness.System, interval string) {
	sys.Tamper(`UPDATE people SET vouched_until = vouched_until - $1::interval WHERE person->>'sub' = 'approver'`, interval)
}

func TestGiverIsAskedAgainAtTheProvider(t *testing.T) {
	t.Parallel()
	sys, agent := start(t, policy+harness.Edit(provider, "client_id:", "max_age: 1m, client_id:"))
	sys.IdP.OffersRefresh.Store(true)
	giver, stand := sys.SignIn(harness.Approver), sys.SignIn(deputy)
	lasting := nameCover(giver, deputy.Email, inDays(7)).Follow().WantText("It stops early").Find(`a[href*="lasting"]`).AttrOr("href", "")
	giver.SignIn(harness.Approver.Subject, lasting).WantText("is asked regularly")
	askAgain := func() {
		t.Helper()
		age(sys, "2 minutes")
		harness.Eventually(t, "the provider to be asked", func() bool {
			return sys.Count(`SELECT count(*) FROM people WHERE person->>'sub' = 'approver' AND vouched_until > now()`) == 1
		})
	}
	askAgain()
	stand.Approve(refund(agent, "vouched", 60))
	agent.Await("vouched", "succeeded")
	if token := sys.IdP.RefreshTokens()[0]; sys.Stores(token) || strings.Contains(sys.Replica.Log(), token) {
		t.Error("the refresh token can be read")
	}

	resume := sys.PauseTarget()
	stand.Approve(refund(agent, "covered", 60))
	approveWithGrant(giver, refund(agent, "approved", 60))
	sys.IdP.SetGroups(harness.Approver.Subject)
	askAgain()
	resume()
	agent.Await("covered", "pending")
	agent.Await("approved", "pending")
	wantState(t, refund(agent, "later", 60), "pending")
	wantListed(t, stand, "/")
	giver.Get("/").WantText("You have no role here")
	sys.Target.Expect(1, 1)

	sys.IdP.RevokeRefreshTokens(harness.Approver.Subject)
	age(sys, "2 minutes")
	harness.Eventually(t, "the refused token to be deleted", func() bool { return sys.Count(`SELECT count(*) FROM tokens`) == 0 })
	giver.Get("/").Want(http.StatusFound)
	sys.SignIn(harness.Operator).Get("/audit?kind=not_vouched_for").WantText("refused to vouch for approver@example.com")
}

func TestWithNoRefreshTokenAnOperatorConfirmsACover(t *testing.T) {
	t.Parallel()
	sys, agent := start(t, policy)
	giver, stand, operator := sys.SignIn(harness.Approver), sys.SignIn(deputy), sys.SignIn(harness.Operator)
	nameCover(giver, deputy.Email, inDays(7)).Want(http.StatusSeeOther)
	giver.SignIn(harness.Approver.Subject, "/auth/login?lasting=1&return_to=/away").WantText("An operator can confirm a cover")
	approveWithGrant(giver, refund(agent, "first", 60))
	agent.Await("first", "succeeded")

	age(sys, "12 hours")
	op := wantState(t, refund(agent, "second", 60), "pending")
	wantListed(t, stand, "/")
	stand.Get("/away").WantText("It has been stopped since")
	stale := operator.Get("/away").Form("confirm")
	nameCover(giver, deputy.Email, inDays(80)).Want(http.StatusSeeOther)
	stale.Submit().Want(http.StatusConflict).WantText("The cover has changed")
	wantListed(t, stand, "/")
	operator.Get("/away").Form("confirm").Submit().Follow().WantText("Confirmed by operator@example.com")

	stand.Approve(op)
	agent.Await("second", "succeeded")
	sys.Target.Expect(2, 2)
	sys.Command("audit", "verify").Succeeds()
}

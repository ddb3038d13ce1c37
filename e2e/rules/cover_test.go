package rules_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func inDays(n int) string { return time.Now().UTC().AddDate(0, 0, n).Format(time.DateOnly) }

func nameCover(giver *harness.Visitor, address, until string) *harness.Page {
	return giver.Get("/away").FormAt(`form[action="/away"]`).Set("cover", address).Set("new_address", address).Set("until", until).Submit()
}

func TestCoverIsOneVoteWithBothNamesAndDoesNotChain(t *testing.T) {
	t.Parallel()
	sys, agent := start(t, policy)
	first, second, stand, outsider := sys.SignIn(harness.Approver), sys.SignIn(harness.SecondApprover), sys.SignIn(deputy), sys.SignIn(harness.Outsider)
	past := refund(agent, "past", 60)
	first.Reject(past, "No.")
	nameCover(first, " Deputy@example.com ", inDays(7)).Follow().WantText("deputy@example.com covers for approver@example.com")
	nameCover(stand, "outsider@example.com", inDays(7)).Want(http.StatusSeeOther)
	op, taken := refund(agent, "large", 5000), refund(agent, "taken", 6000)
	first.Approve(taken)

	wantListed(t, stand, "/", "large")
	wantListed(t, outsider, "/")
	stand.Get(past.Path()).Want(http.StatusNotFound)
	stand.Open(taken).WantText("The approval of approver@example.com is counted already")
	form := stand.Open(op).WantText("It came to you because you cover for approver@example.com.").Form("approve")
	outsider.Forge(form).Want(http.StatusNotFound)
	form.Submit().Want(http.StatusSeeOther)

	first.Forge(form).Want(http.StatusConflict)
	nameCover(second, "deputy@example.com", inDays(7)).Want(http.StatusSeeOther)
	form.Submit()
	wantListed(t, stand, "/", "taken")
	if now := wantState(t, agent.Get("large"), "pending"); now.Approvals.Have != 1 {
		t.Errorf("one deputy and the people they cover for gave %d approvals", now.Approvals.Have)
	}
	second.Approve(op)
	agent.Await("large", "succeeded")
	sys.Target.Expect(1, 1)

	auditor := sys.SignIn(harness.Auditor)
	page := auditor.Open(op).WantText("deputy@example.com in place of approver@example.com", "In place of approver@example.com, under the cover")
	wantListed(t, auditor, page.Find(`a[href*="under="]`).AttrOr("href", ""), "large")
	auditor.Get("/audit?kind=cover_given").WantText("deputy@example.com may decide in this person's place")
	sys.Command("audit", "verify").Succeeds()
}

func TestCoverNeverApprovesOnesOwnRequest(t *testing.T) {
	t.Parallel()
	sys, agent := start(t, policy)
	giver, stand := sys.SignIn(harness.Approver), sys.SignIn(deputy)
	nameCover(giver, deputy.Email, inDays(0)).Want(http.StatusSeeOther)
	forDeputy, forGiver := agent.For(sys.UserToken(deputy)), agent.For(sys.UserToken(harness.Approver))

	// "own" has allow_self, which is for those who are asked in their own right.
	for _, op := range []harness.Operation{refund(forDeputy, "deputys", 60), refund(forDeputy, "own", 60), refund(forGiver, "givers", 60)} {
		stand.Forge(sys.SignIn(harness.SecondApprover).Open(op).Form("approve")).Want(http.StatusForbidden)
	}
	wantListed(t, stand, "/")
	sys.Target.ExpectUntouched()
}

func TestEndingACoverVoidsWhatHasNotLeft(t *testing.T) {
	t.Parallel()
	sys, agent := start(t, policy)
	giver, stand := sys.SignIn(harness.Approver), sys.SignIn(deputy)
	for _, bad := range [][3]string{
		{"Alice <alice@example.com>", inDays(1), "one mail address"}, {"APPROVER@example.com", inDays(1), "your own address"},
		{deputy.Email, inDays(-1), "That day is over"}, {deputy.Email, inDays(92), "at most 90 days"}, {deputy.Email, "03/04/2031", "as a date"},
	} {
		if page := nameCover(giver, bad[0], bad[1]).Want(http.StatusUnprocessableEntity).WantText(bad[2]); page.Find("#cover").AttrOr("value", "") != bad[0] {
			t.Errorf("the form lost %q", bad[0])
		}
	}
	nameCover(giver, deputy.Email, inDays(1)).Want(http.StatusSeeOther)
	resume := sys.PauseTarget()
	op, later := refund(agent, "held", 60), refund(agent, "later", 70)
	stand.Approve(op)
	form := stand.Open(later).Form("approve")

	nameCover(giver, deputy.Email, inDays(30)).Follow().WantText("Until " + time.Now().UTC().AddDate(0, 0, 31).Format("2 Jan 2006") + ", 00:00:00 UTC")
	wantState(t, agent.Get("held"), "queued")
	giver.Get("/away").Form("revoke").Submit().Follow().WantText("No cover is in force.", "Revoked by approver@example.com")
	resume()

	form.Submit().Want(http.StatusNotFound)
	wantListed(t, giver, "/", "held", "later")
	sys.Target.ExpectUntouched()
}

func TestAMistypedDeputyIsAskedAboutAndALastDayIsTheGiversOwn(t *testing.T) {
	t.Parallel()
	sys, _ := start(t, policy)
	giver := sys.SignIn(harness.Approver)
	sys.SignIn(deputy)
	giver.Get("/?zone=Asia/Shanghai")
	form := giver.Get("/away").FormAt(`form[action="/away"]`).Set("until", inDays(7))

	form.Set("cover", "depuyt@example.com").Submit().Want(http.StatusUnprocessableEntity).
		WantText("Nobody has signed in here as depuyt@example.com. Did you mean deputy@example.com?", "No cover is in force.")
	form.Set("cover", "other@example.org").Set("new_address", "depuyt@example.com").Submit().Want(http.StatusUnprocessableEntity)

	end := time.Now().UTC().AddDate(0, 0, 8).Format("2 Jan 2006")
	form.Set("cover", deputy.Email).Submit().Follow().WantText("Until " + end + ", 00:00:00 UTC+8.")
	giver.Get("/?zone=Pacific/Auckland")
	giver.Get("/away").FormAt(`form[action="/away"]`).Submit().Want(http.StatusSeeOther)
	giver.Get("/?zone=Asia/Shanghai")
	giver.Get("/away").WantText("Until " + end + ", 00:00:00 UTC+8.")
}

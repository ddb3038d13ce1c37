package rules_test

import (
	"encoding/csv"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestTheLogHasAllThatWasDoneInAPersonsName(t *testing.T) {
	t.Parallel()
	sys, agent := start(t, policy)
	giver, stand, auditor := sys.SignIn(harness.Approver), sys.SignIn(deputy), sys.SignIn(harness.Auditor)
	approved, rejected, edited, others := refund(agent, "approved", 60), refund(agent, "rejected", 61), refund(agent, "edited", 62), refund(agent, "others", 63)
	nameCover(giver, deputy.Email, inDays(1)).Want(http.StatusSeeOther)
	stand.Approve(approved)
	stand.Reject(rejected, "No.")
	stand.Act(edited, "edit", "params.amount", "70").Want(http.StatusSeeOther)
	sys.SignIn(manager).Get(others.Path()).Want(http.StatusNotFound)
	sys.SignIn(harness.SecondApprover).Reject(others, "No.")
	grant(giver, refund(agent, "own-hand", 64), "1h").Want(http.StatusSeeOther)
	agent.Await(refund(agent, "granted", 65).OperationID, "succeeded")

	var cover string
	for query, want := range map[string][]string{
		"kind=Approved":                 {"granted approver@example.com", "own-hand ", "approved approver@example.com"},
		"kind=approved&actor=Approver@": {"granted approver@example.com", "own-hand ", "approved approver@example.com"},
		"kind=rejected&actor=" + url.QueryEscape("user:approver approver@example.com"): {"rejected approver@example.com"},
		"kind=edited&actor=approver@example.com":                                       {"edited approver@example.com"},
		"kind=approved&actor=deputy":                                                   {"approved approver@example.com"},
		"kind=approved&actor=cover":                                                    nil,
	} {
		rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(auditor.Get("/audit.csv?"+query).Body, "\uFEFF"))).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, row := range rows[1:] {
			cell := func(name string) string { return row[slices.Index(rows[0], name)] }
			got = append(got, cell("operation_id")+" "+cell("in_name_of"))
			if cell("operation_id") == "rejected" {
				cover = cell("under")
			}
		}
		if shown := len(auditor.Get("/audit?" + query).Texts(".rows > li")); !slices.Equal(got, want) || shown != len(want) {
			t.Errorf("%s finds %q, and %d on the page; want %q", query, got, shown, want)
		}
	}
	wantListed(t, auditor, "/operations?under="+cover, "approved", "edited", "rejected")
}

func TestWhoeverWasAskedLearnsWhatBecameOfItAndNoMore(t *testing.T) {
	t.Parallel()
	sys, agent := start(t, policy)
	approver, stand := sys.SignIn(harness.Approver), sys.SignIn(deputy)
	nameCover(approver, deputy.Email, inDays(1)).Want(http.StatusSeeOther)
	amended, taken := refund(agent, "amended", 60), refund(agent, "taken", 61)
	rejection, deputys := approver.Open(amended).Form("reject").Set("comment", "Not this one."), stand.Open(taken).Form("reject")
	ticked := approver.Get("/?tick=pending").FormAt(`button[value="reject"]`)
	review := ticked.Submit().Form("batch")

	agent.Amend("amended", amended.Digest, refundOf("unseen-order", 49)).Want(http.StatusOK)
	approver.Approve(taken)
	agent.Await("amended", "succeeded")
	agent.Await("taken", "succeeded")

	for _, page := range []*harness.Page{
		rejection.Submit().Want(http.StatusConflict).WantText("Not rejected:", "Not this one."),
		approver.Open(amended).WantText("the rule now asks others, or nobody"),
		stand.Open(amended),
		deputys.Submit().Want(http.StatusConflict).WantText("It came to you as a deputy."),
		ticked.Submit().Want(http.StatusOK),
		review.Submit().Want(http.StatusConflict),
	} {
		page.WantText("Its state is “succeeded”", "It was applied at its target.")
		if strings.Contains(page.Body, "unseen-order") {
			t.Errorf("%s shows the new content", page.URL)
		}
	}
	for _, path := range []string{"/compare", "/revisions/2"} {
		approver.Get(amended.Path() + path).Want(http.StatusConflict)
	}
	sys.SignIn(harness.Outsider).Get(amended.Path()).Want(http.StatusNotFound)
	approver.Get(refund(agent, "never-asked", 5).Path()).Want(http.StatusNotFound)
}

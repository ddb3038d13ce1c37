package audit_test

import (
	"encoding/csv"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
)

func TestTheLogSaysWhatWasApprovedAndIsFilteredByWhatItShows(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	approver, auditor := sys.SignIn(harness.Approver), sys.SignIn(harness.Auditor)
	op := agent.For(sys.UserToken(harness.Requester)).Create("Ref-1", "create_ticket", helpdesk.Ticket("it", "政策证据冲突"))
	approver.Act(op, "approve", "comment", `Fine, "really".`).Want(http.StatusSeeOther)
	agent.Await("Ref-1", "succeeded")
	revised := agent.Create("op-2", "create_ticket", helpdesk.Ticket("hr", "Read access"))
	approver.Approve(revised)
	agent.Amend("op-2", revised.Digest, helpdesk.Ticket("hr", "Admin access")).Want(http.StatusOK)

	page := auditor.Get("/audit?kind=Approved").WantText("Open “政策证据冲突” in it", "create_ticket · helper · Ref-1", `Fine, "really".`, "Open “Read access” in hr (revised since")
	for query, want := range map[string]int{
		"kind=Attempt+started": 1, "actor=Countersign": 2, "actor=approver@example.com&kind=approved": 2,
		"chain=…" + op.ID[24:]: 4, "chain=ref-1": 4, "chain=证据": 4, "chain=" + url.QueryEscape(op.URL): 4, "chain=sign-ins+stream": 2, "chain=nothing": 0,
	} {
		if got := len(auditor.Get("/audit?" + query).Want(http.StatusOK).Texts(".rows > li")); got != want {
			t.Errorf("%s finds %d events, want %d", query, got, want)
		}
	}
	for _, offered := range []string{"Countersign", "helper", "approver@example.com"} {
		if !page.Has(`datalist option[value="` + offered + `"]`) {
			t.Errorf("%s is not offered", offered)
		}
	}

	download := page.FormAt(`button[formaction="/audit.csv"]`)
	rows, err := csv.NewReader(strings.NewReader(auditor.Get(download.Action + "?" + download.Fields.Encode()).Body[len("\uFEFF"):])).ReadAll()
	want := [][]string{
		{"hash", "tool", "agent", "operation_id", "requester", "summary", "summary_is_of", "comment", "in_name_of", "under"},
		{"create_ticket", "helper", "op-2", "", "Open “Read access” in hr", "this revision", "", "", ""},
		{"create_ticket", "helper", "Ref-1", "requester@example.com", "Open “政策证据冲突” in it", "this revision", `Fine, "really".`, "", ""},
	}
	if err != nil || len(rows) != 3 || !slices.Equal(rows[0][9:], want[0]) || !slices.Equal(rows[1][10:], want[1]) || !slices.Equal(rows[2][10:], want[2]) {
		t.Errorf("the CSV is %q (%v)", rows, err)
	}
}

func TestTheLogPagesBothWays(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	for _, reply := range harness.AtOnce(110, func(i int) *harness.Reply {
		return agent.Submit("op-"+strings.Repeat("x", i), "create_ticket", helpdesk.Ticket("it", "Printer"))
	}) {
		reply.Want(http.StatusCreated)
	}
	auditor := sys.SignIn(harness.Auditor)
	pages := auditor.Pages("/audit?kind=submitted")

	page := pages[len(pages)-1]
	for _, want := range slices.Backward(pages[:len(pages)-1]) {
		if page = auditor.Get(page.Find(`a[rel="prev"]`).AttrOr("href", "")); !slices.Equal(page.Texts(".rows > li"), want.Texts(".rows > li")) {
			t.Errorf("%s is not %s", page.URL, want.URL)
		}
	}
	if len(pages) != 3 || page.Has(`a[rel="prev"]`) {
		t.Errorf("there are %d pages, or one before the first", len(pages))
	}
}

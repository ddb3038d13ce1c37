package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
)

type operations = []harness.Operation

// beyondNearby is more operations than a search reads in order, so that it must ask the index for older ones.
const beyondNearby = 2100

func TestSearchFindsWhatTheViewerMaySee(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	approver, auditor, requester := sys.SignIn(harness.Approver), sys.SignIn(harness.Auditor), sys.SignIn(harness.Requester)
	policy := agent.For(sys.UserToken(harness.Requester)).Create("Ref-4711", "create_ticket", helpdesk.Ticket("it", "政策证据冲突，请复核"))
	refund := agent.Create("op-2", "create_ticket", helpdesk.Ticket("it", "Überweisung 100% for ΟΔΟΣ"))
	lamp := agent.Create("op-3", "create_ticket", helpdesk.Ticket("facilities", "Lamp policy 政策"))
	amended := agent.Create("op-4", "create_ticket", helpdesk.Ticket("it", "Draft"))
	agent.Amend("op-4", amended.Digest, helpdesk.Ticket("it", "Final")).Want(http.StatusOK)
	time.Sleep(2 * time.Millisecond) // IDs are in order only from one millisecond to the next.
	filler := sys.Agent("other").Create("zz", "create_ticket", helpdesk.Ticket("it", "Filler"))
	approver.Reject(filler, "")

	wantFound := func() {
		t.Helper()
		for query, want := range map[string]operations{
			"政策证据冲突": {policy}, "证据": {policy}, "核": {policy}, "政策": {lamp, policy}, "政策　复核": {policy}, "政冲": nil,
			"ÜBERWEIS": {refund}, "οδος": {refund}, "100%": {refund}, "1_0": nil, "%": {refund}, "policy LAMP": {lamp}, "lamp final": nil,
			"rEF-47": {policy}, "ＲＥＦ": {policy}, "REQUESTER@example": {policy}, "helper": {amended, lamp, refund, policy},
			strings.ToUpper(refund.ID[24:]): {refund}, refund.ID: {refund}, refund.URL + "?seen=x#timeline": {refund},
			"final": {amended}, "draft": nil, "\x00\xff' OR 1=1": nil,
		} {
			wantRows(t, want, auditor.Pages("/operations?limit=3&q="+url.QueryEscape(query))...)
		}
		wantRows(t, operations{policy}, approver.Get("/operations?q=政策"))
		wantRows(t, operations{policy}, requester.Get("/operations?q=open"))
		wantRows(t, operations{lamp}, auditor.Get("/operations?q=政策&state=succeeded"))
		first := auditor.Get("/operations?q=helper&limit=2")
		second := auditor.Get(first.Find(`a[rel="next"]`).AttrOr("href", ""))
		wantRows(t, operations{amended, lamp}, auditor.Get(second.Find(`a[rel="prev"]`).AttrOr("href", "")))
	}
	agent.Await("op-3", "succeeded")
	wantFound()
	sys.CopyHistory(filler, beyondNearby)
	wantFound()
	if found := auditor.Get("/operations?q=FILLER").Texts(".row-link"); len(found) != 50 {
		t.Errorf("a common word finds %d", len(found))
	}
	refused := auditor.Get("/operations?q=" + strings.Repeat("x", 501)).Want(http.StatusBadRequest).WantText("at most 500 characters")
	if strings.Contains(refused.Text(), "No operations") {
		t.Errorf("a refused search looked for nothing, yet says: %s", refused.Text())
	}
}

func TestASearchThatRunsOutOfTimeSaysSoAndKeepsItsFilters(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	auditor := sys.SignIn(harness.Auditor)
	agent.Create("filler", "create_ticket", helpdesk.Ticket("facilities", "Filler"))
	sys.CopyHistory(agent.Await("filler", "succeeded"), beyondNearby)
	sys.Tamper(`CREATE OR REPLACE FUNCTION trigrams(text bytea) RETURNS integer[] LANGUAGE sql IMMUTABLE
		AS 'SELECT ARRAY[0] FROM pg_sleep(60)'`)

	page := auditor.Get("/operations?q=zq").Want(http.StatusBadRequest).WantText("took too long")

	if kept := page.FormAt("form.filters").Fields.Get("q"); kept != "zq" || strings.Contains(page.Text(), "No operations") {
		t.Errorf("the box has %q, and the page says: %s", kept, page.Text())
	}
}

func TestEveryFilterInForceShowsInItsBox(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	op := agent.For(sys.UserToken(harness.Requester)).Create("op-1", "create_ticket", helpdesk.Ticket("it", "Printer"))
	var today string
	if err := sys.DB().Get(&today, `SELECT (created_at AT TIME ZONE 'UTC')::date::text FROM operations`); err != nil {
		t.Fatal(err)
	}
	requester := sys.SignIn(harness.Requester)

	wantRows(t, operations{op}, requester.Get("/operations?since="+today+"&until="+today))
	asked := url.Values{"since": {today}, "until": {today + "T23:59:59+08:00"}, "tool": {"removed"}, "id": {"op-1"}, "history": {"edited"}, "waited": {"hour"}}
	boxes := requester.Get("/operations?" + asked.Encode()).Want(http.StatusOK).FormAt("form.filters").Fields
	for name := range asked {
		if boxes.Get(name) != asked.Get(name) {
			t.Errorf("the box for %s has %q", name, boxes.Get(name))
		}
	}
	if tools := sys.SignIn(harness.Approver).Get("/tools?name=get_ticket").Texts("section.card h2"); len(tools) != 1 || tools[0] != "get_ticket" {
		t.Errorf("a tool's own link shows %q", tools)
	}
}

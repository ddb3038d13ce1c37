package console_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/msg"
)

const boundsConfig = `
agents:
  helper: {tools: [note]}
tools:
  note:
    description: Take a note.
    summary: "Note {{ params.text }}"
    target: helpdesk
    params: {required: [text], properties: {text: {type: string}}, additionalProperties: true}
    editable: [text]
    show: {Text: "{{ params.text }}"}
    request: {path: /tickets, json: {title: "{{ params.text }}"}}
`

func wantSizeUnder(t *testing.T, page *harness.Page, kilobytes int) *harness.Page {
	t.Helper()
	if len(page.Body) > kilobytes<<10 {
		t.Errorf("%s has %d bytes, want at most %d kB", page.URL, len(page.Body), kilobytes)
	}
	return page
}

func TestBatchApprovesOnlyWhatItsPageHadRoomToShowWhole(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, boundsConfig)
	sys.Target.Always(harness.IsWrite, harness.Respond(http.StatusCreated, "{}"))
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)
	// The first is small as it is stored, and too large once its hidden characters are written out.
	hidden := strings.Repeat("a\x7F", 200_000)
	all := []harness.Operation{agent.Post(harness.Intent{
		ID: "hidden", Tool: "note", Params: harness.Params{"text": hidden}, Reason: hidden,
	}).Want(http.StatusCreated).Operation()}
	long := strings.Repeat("x", 1_000_000)
	for i := range 5 {
		all = append(all, agent.Create(fmt.Sprint("long-", i), "note", harness.Params{"text": fmt.Sprint(long, i)}))
	}
	all = append(all, agent.Create("short", "note", harness.Params{"text": "short"}))
	inbox := wantSizeUnder(t, approver.Get("/"), 32)
	if listing := agent.List(""); len(listing.Operations) != 3 {
		t.Errorf("the API's page has %d operations, want the short one and two long ones", len(listing.Operations))
	}

	wantSizeUnder(t, reviewBatch(inbox, "reject", all...), 9<<10).WantText("Reject the ticked operations")
	review := wantSizeUnder(t, reviewBatch(inbox, "approve", all...), 9<<10).
		WantText("Left out: 3 operations", "too large for any batch", "This page is full", long+"0", long+"1", long+"2")
	review.Form("batch").Submit().Want(http.StatusSeeOther)

	for _, id := range []string{"long-0", "long-1", "long-2", "short"} {
		agent.Await(id, "succeeded")
	}
	if n := sys.CountOperations("pending"); n != 3 {
		t.Errorf("%d operations still wait, want 3", n)
	}
	sys.Target.Expect(4, 0)
	wantSizeUnder(t, review.Form("batch").Set("comment", "Again.").Submit().Want(http.StatusConflict), 32)

	alone := wantSizeUnder(t, approver.Open(all[0]), 8<<10).WantText("more characters are not shown")
	if file := approver.Get(alone.Find("a[download]").AttrOr("href", "")); strings.Count(file.Body, "a\x7F") != 600_000 {
		t.Errorf("the download of %d bytes lacks the whole parameter, reason and request", len(file.Body))
	}
	alone.Form("approve").Submit().Want(http.StatusSeeOther)
}

func TestLongStoredTextsAndTimelinesArePagedOrCut(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, boundsConfig)
	agent, operator := sys.Agent("helper"), sys.SignIn(harness.Operator)
	op := agent.Post(harness.Intent{ID: "op-1", Tool: "note", Run: "run-1", Params: harness.Params{"text": "short"}}).Operation()
	// The first release stored summaries of any length.
	record := sys.Record(op.ID)
	record.JSON = harness.Edit(record.JSON, "Note short", strings.Repeat("x", 1_000_000))
	sys.ReplaceRecord(op.ID, record)
	for _, path := range []string{"/operations", "/runs/helper/run-1", op.Path()} {
		wantSizeUnder(t, operator.Get(path), 32).WantText("… (999,800 more characters)")
	}

	const events = 10
	lookup := record.Events[0]
	lookup.Kind, lookup.Message = "lookup_miss", msg.Verbatim("Looked.")
	lookup.Evidence = []byte(`{"detail":"` + strings.Repeat("y", 100_000) + `"}`)
	record.Events = append(record.Events, slices.Repeat([]chain.Event{lookup}, events)...)
	sys.ReplaceRecord(op.ID, record)
	for path, next := range map[string]string{op.Path(): `main a[href*="events_to"]`, "/audit": "a[rel=next]"} {
		found := 0
		for path != "" {
			page := wantSizeUnder(t, operator.Get(path).Want(http.StatusOK), 100)
			found, path = found+strings.Count(page.Text(), "Looked."), page.Find(next).AttrOr("href", "")
		}
		if found != events {
			t.Errorf("following %s found %d events, want %d", next, found, events)
		}
	}
	if n := strings.Count(operator.Get("/audit.csv").Body, strings.Repeat("y", 100_000)); n != events {
		t.Errorf("the CSV has %d whole events, want %d", n, events)
	}
}

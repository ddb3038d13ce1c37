package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/expect"
	"github.com/countersign/countersign/e2e/internal/harness"
)

const changesConfig = `
agents:
  helper: {tools: [grant]}
tools:
  grant:
    description: Grant access.
    summary: "{{ params.title }}"
    target: helpdesk
    params:
      required: [title]
      properties: {title: {type: string}, note: {type: string}, scope: {type: object, additionalProperties: true}}
    editable: [title, note, scope]
    approval: [{count: 2}]
    request: {path: /tickets, json: {title: "{{ params.title }}"}}
`

// amend replaces some of an operation's parameters.
func amend(agent *harness.Agent, op harness.Operation, name string, value any) {
	now := agent.Get(op.OperationID)
	now.Params[name] = value
	agent.Amend(op.OperationID, now.Digest, now.Params).Want(http.StatusOK)
}

func TestWhatChangedCoversEverythingSinceThePersonSawOrApprovedIt(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, changesConfig)
	agent, early, late := sys.Agent("helper"), sys.SignIn(harness.Approver), sys.SignIn(harness.SecondApprover)
	op := agent.Create("op-1", "grant", harness.Params{"title": "read access", "note": "tpyo"})
	early.Approve(op)
	page, inbox := late.Open(op), late.Get("/")
	review := reviewBatch(inbox, "approve", op)
	amend(agent, op, "title", "admin access")
	amend(agent, op, "note", "typo")

	const saw, approved = "since you saw revision 1", "since you approved revision 1"
	for _, shown := range []*harness.Page{
		page.Form("approve").Submit().Want(http.StatusConflict).WantText(saw),
		page.Form("reject").Submit().Want(http.StatusConflict).WantText(saw),
		late.Get(page.Find("body").AttrOr("data-latest", "")).WantText(saw),
		reviewBatch(inbox, "approve", op).WantText(saw),
		review.Form("batch").Submit().Want(http.StatusConflict).WantText(saw),
		early.Open(op).WantText(approved),
		reviewBatch(early.Get("/"), "approve", op).WantText(approved),
		late.Get(op.Path() + "/compare?from=1&to=3").Want(http.StatusOK),
	} {
		expect.Change(t, shown, "title", "read access", "admin access")
		expect.Change(t, shown, "note", "tpyo", "typo")
	}

	// A change back to what was approved is still a change from what was seen.
	page = early.Open(op)
	amend(agent, op, "title", "read access")
	expect.Change(t, page.Form("approve").Submit().WantText("since you saw revision 3", approved), "title", "admin access", "read access")

	backwards := late.Get(op.Path() + "/compare?from=2&to=1")
	expect.Change(t, backwards, "title", "admin access", "read access")
	if n := backwards.Find(".change").Length(); n != 1 {
		t.Errorf("revisions 2 and 1 differ in %d values, want 1", n)
	}
	for _, path := range []string{"/compare?to=5", "/compare?from=-1", "/compare?from=x", "/revisions/0", "/revisions/99999999999"} {
		late.Get(op.Path() + path).Want(http.StatusNotFound)
	}
	expect.Standing(t, agent.Get("op-1"), "pending", 4, 0, 2)
	sys.Target.ExpectUntouched()
}

func TestRefusedEditKeepsOnlyWhatThePersonChanged(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, changesConfig)
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)
	for _, action := range []string{"edit", "approve"} {
		op := agent.Create(action, "grant", harness.Params{"title": "read", "note": action, "scope": harness.Params{"days": 30, "repo": "a"}})
		form := approver.Open(op).Form(action).Set("params.title", "write").Set("params.scope", `{"days": 7, "repo": "a"}`)
		amend(agent, op, "note", "the agent's")
		amend(agent, op, "scope", harness.Params{"days": 30, "repo": "b"})

		form.Submit().Want(http.StatusConflict).Form("edit").Submit().Want(http.StatusSeeOther)

		if got := agent.Fetch(action).Body; !strings.Contains(got, `{"note":"the agent's","scope":{"days":7,"repo":"b"},"title":"write"}`) {
			t.Errorf("after a refused %s, saving gave %s", action, got)
		}
	}

	op := agent.Create("both", "grant", harness.Params{"title": "read"})
	form := approver.Open(op).Form("edit").Set("params.title", "mine")
	amend(agent, op, "title", "theirs")
	asked := form.Submit().Want(http.StatusConflict).WantText("Someone else changed this too. It is now: theirs")
	asked = asked.Form("edit").Submit().Want(http.StatusUnprocessableEntity).WantText("would undo someone else’s change")
	expect.Standing(t, agent.Get("both"), "pending", 2, 0, 2)
	asked.Form("edit").Set("replace", "title").Submit().Want(http.StatusSeeOther)
	if title := agent.Get("both").Params["title"]; title != "mine" {
		t.Errorf("the title is %q", title)
	}
}

func TestApproveRefusesOnlyRealUnsavedEdits(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, changesConfig)
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)
	op := agent.Create("op-1", "grant", harness.Params{"title": "\na\r\nb\u200B ", "note": "", "scope": harness.Params{"days": 30}})
	for name, typed := range map[string]string{"params.title": "", "params.note": "more", "params.scope": "{unreadable"} {
		kept := approver.Act(op, "approve", name, typed, "comment", "Fine").Want(http.StatusUnprocessableEntity).WantText("unsaved changes").Form("approve").Fields
		if kept.Get(name) != typed || kept.Get("comment") != "Fine" {
			t.Errorf("%s = %q: the form came back with %v", name, typed, kept)
		}
	}
	expect.Standing(t, agent.Get("op-1"), "pending", 1, 0, 2)

	approver.Act(op, "approve", "params.scope", ` {"days":30.0}`).Want(http.StatusSeeOther)
	second := sys.SignIn(harness.SecondApprover)
	second.Forge(second.Open(op).Form("approve")).Want(http.StatusSeeOther) // As a program posts it: with none of the editor's fields.
	agent.Await("op-1", "succeeded")
	sys.Target.Expect(1, 1)
}

func TestWithNoKnownBaselineEverythingSinceRevision1IsShown(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, changesConfig)
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)
	intent := harness.Intent{ID: "op-1", Tool: "grant", Reason: "She only reads.", Params: harness.Params{"title": "read", "note": "tpyo"}}
	op := agent.Post(intent).Want(http.StatusCreated).Operation()
	amend(agent, op, "title", "admin")
	amend(agent, op, "note", "typo")
	for _, page := range []*harness.Page{approver.Open(op), reviewBatch(approver.Get("/"), "approve", op)} {
		page.WantText("What changed since revision 1", "What the agent said of revision 1", "This is revision 3")
		expect.Change(t, page, "title", "read", "admin")
		expect.Change(t, page, "note", "tpyo", "typo")
	}

	amend(agent, op, "title", "read")
	expect.Change(t, approver.Open(op).WantText("What changed in revision 4"), "title", "admin", "read")
}

package writes_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// writeOnly has an agent that can overwrite a ticket's note, and cannot read it.
const writeOnly = `
agents: {helper: {tools: [set_note]}}
tools:
  set_note:
    description: Replace a ticket's note.
    target: helpdesk
    params: {type: object, required: [id, note], properties: {id: {type: integer}, note: {type: string, pattern: "^[a-z ]+$"}}}
    object: {request: {path: "/tickets/{{ params.id }}"}, version: object.note}
    require: {check: '!params.note.contains("banned")', message: "{{ params.note }} is not allowed."}
    approval: [{count: 0}]
    once: "{{ params.id }}/{{ size(params.note) }}"
    request: {method: PATCH, path: "/tickets/{{ params.id }}", json: {note: "{{ params.note }}"}}
    undo: {tool: set_note, params: {id: "{{ params.id }}", note: "{{ object.note }}"}}
`

func TestUndoShowsItsAgentNothingOfWhatWasOverwritten(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, writeOnly)
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)
	overwrite := func(id, note string) {
		agent.Create(id, "set_note", harness.Params{"id": sys.Target.Seed(harness.Params{"note": note}), "note": "new"})
		agent.Await(id, "succeeded")
	}
	overwrite("restored", "hidden note")
	overwrite("unfit", "hidden NOTE")
	overwrite("refused", "hidden and banned")

	asked := agent.Undo("restored", harness.Params{"operation_id": "back"}).Want(http.StatusCreated)
	approver.Open(asked.Operation()).WantText("hidden note")
	approver.Approve(asked.Operation())
	agent.Await("back", "succeeded")

	call := harness.Params{"name": "countersign_get", "arguments": harness.Params{"operation_id": "back"}}
	for _, reply := range []*harness.Reply{
		asked,
		agent.Fetch("back"),
		agent.Do(http.MethodGet, "/v1/operations", nil),
		agent.With("Content-Type", "application/json").
			Do(http.MethodPost, "/mcp/plain", harness.Params{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}).Want(http.StatusOK),
		agent.Undo("unfit", nil).WantProblem(http.StatusUnprocessableEntity, "invalid_arguments"),
		agent.Undo("refused", nil).WantProblem(http.StatusUnprocessableEntity, "condition_failed"),
		agent.Submit("same-key", "set_note", harness.Params{"id": 1, "note": "eleven long"}).WantProblem(http.StatusConflict, "already_taken"),
		// A right guess is answered as a wrong one is.
		agent.Submit("back", "set_note", harness.Params{"id": 1, "note": "hidden note"}).WantProblem(http.StatusUnprocessableEntity, "idempotency_conflict"),
	} {
		if strings.Contains(reply.Body, "hidden") {
			t.Errorf("the agent was shown %s", reply)
		}
	}
	sys.Target.Expect(4, 3)
	if sys.Target.Ticket(1)["note"] != "hidden note" {
		t.Errorf("the ticket is %v", sys.Target.Ticket(1))
	}
}

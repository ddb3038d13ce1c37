package writes_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

const onceWithUndo = `
agents: {helper: {tools: ["*"]}}
tools:
  refund:
    description: Refund an order.
    target: helpdesk
    params: {type: object, required: [order, amount], properties: {order: {type: string}, amount: {type: integer}}}
    once: "{{ params.order }}"
    approval: {count: 0}
    request: {path: /tickets, json: "{{ params }}"}
    undo: {tool: void, params: {id: "{{ result.id }}"}}
  void:
    description: Void a refund.
    target: helpdesk
    params: {type: object, required: [id], properties: {id: {type: integer}}}
    request: {method: PATCH, path: "/tickets/{{ params.id }}", json: {status: void}}
    undo: {tool: reinstate, params: {id: "{{ params.id }}"}}
  reinstate:
    description: Reinstate a refund.
    target: helpdesk
    params: {type: object, required: [id], properties: {id: {type: integer}}}
    request: {method: PATCH, path: "/tickets/{{ params.id }}", json: {status: open}}
`

func TestPersonsUndoGoesPastAPausedAgentAndFreesTheBusinessKey(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, onceWithUndo)
	agent, operator, approver := sys.Agent("helper"), sys.SignIn(harness.Operator), sys.SignIn(harness.Approver)
	right := harness.Params{"order": "A1", "amount": 10}
	agent.Create("wrong", "refund", harness.Params{"order": "A1", "amount": 100})
	wrong := agent.Await("wrong", "succeeded")
	pause := operator.Get("/targets").FormAt(`form[action*="/agents/helper/pause"]`)
	pause.Submit().Want(http.StatusSeeOther)

	undoPage := operator.Act(wrong, "undo").Want(http.StatusSeeOther).Header.Get("Location")
	agent.Submit("right", "refund", right).WantProblem(http.StatusConflict, "already_taken")
	approver.Get(undoPage).Form("approve").Submit().Want(http.StatusSeeOther)
	agent.Await(agent.Get("wrong").Undo, "succeeded")

	if op := agent.Create("right", "refund", right); op.State != "queued" {
		t.Errorf("the paused agent's own write is %s", op.State)
	}
	agent.Submit("third", "refund", harness.Params{"order": "A1", "amount": 11}).WantProblem(http.StatusConflict, "already_taken")
	sys.Target.Expect(2, 1)
}

func TestKeyIsFreedOnlyByAnUndoThatStands(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, onceWithUndo)
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)
	finish := func(undo harness.Operation) string {
		approver.Approve(undo)
		return agent.Await(undo.OperationID, "succeeded").OperationID
	}
	for _, order := range []string{"redone", "archived"} {
		agent.Create(order, "refund", harness.Params{"order": order, "amount": 100})
		agent.Await(order, "succeeded")
	}

	finish(agent.Undo(finish(agent.Undo("redone", nil).Operation()), nil).Operation())
	agent.Submit("again", "refund", harness.Params{"order": "redone", "amount": 10}).WantProblem(http.StatusConflict, "already_taken")

	waiting := agent.Undo("archived", nil).Operation()
	sys.Command("archive", "--before", time.Now().Add(time.Second).UTC().Format(time.RFC3339), "first.jsonl").Succeeds()
	finish(waiting)
	sys.Command("archive", "--before", time.Now().Add(time.Second).UTC().Format(time.RFC3339), "second.jsonl").Succeeds()
	agent.Create("right", "refund", harness.Params{"order": "archived", "amount": 10})
	agent.Await("right", "succeeded")
	sys.Target.Expect(6, 3)
}

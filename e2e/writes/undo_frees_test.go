package writes_test

import (
	"net/http"
	"testing"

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
    request: {method: DELETE, path: "/tickets/{{ params.id }}"}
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
	harness.Eventually(t, "the key to be free", func() bool { return agent.Submit("right", "refund", right).Status != http.StatusConflict })

	if op := agent.Get("right"); op.State != "queued" {
		t.Errorf("the paused agent's own write is %s", op.State)
	}
	agent.Submit("third", "refund", harness.Params{"order": "A1", "amount": 11}).WantProblem(http.StatusConflict, "already_taken")
	sys.Target.Expect(2, 0)
}

package rules_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

const payments = `
agents: {helper: {tools: [pay]}}
tools:
  pay:
    description: Pay.
    summary: "Pay {{ params.amount * 100.0 }} cents"
    target: helpdesk
    params: {type: object, required: [amount], properties: {amount: {type: number, multipleOf: 0.01}}}
    editable: [amount]
    approval: [{when: params.amount * 100.0 < 435.0, count: 0}]
    request: {path: /tickets, json: {cents: "{{ int(params.amount * 100.0) }}", account: 123456789012345678901}}
    result: {rate: "{{ item.rate }}", doubled: "{{ item.rate * 2 }}"}
caps:
  daily: {tools: [pay], sum: params.amount * 3.0, max: 0.9, per: 24h, when: params.amount < 1.0, then: refuse}
`

func TestMoneyIsExactFromTheCallToTheTargetAndBack(t *testing.T) {
	t.Parallel()
	sys, agent := start(t, payments)
	approver := sys.SignIn(harness.Approver)
	sys.Target.OnWrite(harness.Respond(http.StatusOK, `{"rate": 0.12345678901234567890123}`))

	atLimit := wantState(t, agent.Create("limit", "pay", harness.Params{"amount": 4.35}), "pending")
	editor := approver.Open(atLimit).WantText("Pay 435 cents").Form("edit")
	editor.Set("params.amount", "19.9900000000000000001").Submit().WantText("cannot be kept exactly")
	editor.Set("params.amount", "19.99").Submit().Want(http.StatusSeeOther)
	approver.Approve(agent.AwaitRevision("limit", 2))

	agent.Await("limit", "succeeded")
	if shown := agent.Fetch("limit"); !strings.Contains(shown.Body, `{"doubled":0.24691357802469135780246,"rate":0.12345678901234567890123}`) {
		t.Errorf("the agent got %s", shown)
	}
	if writes := sys.Target.Writes(); len(writes) != 1 || writes[0].Body != `{"account":123456789012345678901,"cents":1999}` {
		t.Errorf("the target got %+v", writes)
	}

	agent.Create("first", "pay", harness.Params{"amount": 0.1})
	agent.Create("fills-the-cap", "pay", harness.Params{"amount": 0.2})
	agent.Submit("over", "pay", harness.Params{"amount": 0.01}).WantProblem(http.StatusForbidden, "cap_exceeded")

	const tooLong = `{"amount": 9007199254740993}`
	for path, body := range map[string]string{
		"/v1/operations": `{"tool": "pay", "params": ` + tooLong + `}`,
		"/mcp/plain":     `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "pay", "arguments": ` + tooLong + `}}`,
	} {
		if reply := agent.With("Content-Type", "application/json").Do(http.MethodPost, path, body); !strings.Contains(reply.Body, "cannot be kept exactly") {
			t.Errorf("%s gave %s", path, reply)
		}
	}
}

package console_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

const orderConfig = `
agents: {assistant: {tools: ["*"], wait: 0s}}
tools:
  note:
    description: Write a note.
    summary: "{{ params.title }}"
    target: helpdesk
    params: {type: object, properties: {title: {type: string}}}
    request: {path: /tickets, json: {title: "{{ params.title }}"}}
    outcomes: [{when: response.status == 418, is: errored}]
`

func TestBrowserPagesOfChainsSecondTimesAndErrors(t *testing.T) {
	t.Parallel()
	d, axe := startDesk(t), axeSource(t)
	inspect := func(name, phrase string) { d.inspectInBothLanguages(axe, name, phrase) }
	d.sys.Reload(orderConfig)
	call := func(tool, argument, value string) harness.Operation {
		var reply struct {
			Result struct {
				Meta map[string]harness.Operation `json:"_meta"`
			}
		}
		body := fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": %q, "arguments": {%q: %q}}}`, tool, argument, value)
		d.agent.With("Mcp-Session-Id", "chat").Do(http.MethodPost, "/mcp/plain", body).Want(http.StatusOK).Decode(&reply)
		return reply.Result.Meta["countersign/operation"]
	}

	var chain []harness.Operation
	for _, title := range []string{"退款 120 元", "记录退款", "通知客户"} {
		chain = append(chain, call("note", "title", title))
	}
	d.visit(chain[1].Path())
	inspect("chained", "It is part of a chain.")
	d.visit("/")
	d.wantText("form[data-batch]", "3 writes are in chains, below.")
	inspect("inbox-chain", "A chain of 3 writes")
	d.sys.Target.OnWrite(harness.Answer, harness.Respond(http.StatusTeapot, `{"error": "订单已关闭"}`))
	d.Follow("form.chain button[value=approve]")
	inspect("review-chain", "as soon as what comes before it has succeeded, and not otherwise.")
	d.Follow(confirmButton)
	d.agent.Await(chain[2].OperationID, "cancelled")
	d.visit(chain[1].Path())
	inspect("errored", "helpdesk answered with an error.")
	d.wantText(".steps", "After it: 通知客户")
	d.visit("/")
	inspect("inbox-not-done", "Approved, but did not succeed")

	for _, write := range chain {
		call("countersign_get", "operation_id", write.OperationID)
	}
	second := call("note", "title", "退款 120 元")
	d.visit(second.Path())
	inspect("second-time", "Send a second time")
	d.Follow(approveButton)
	d.agent.Await(second.OperationID, "succeeded")
	if writes := len(d.sys.Target.Matching(harness.IsWrite)); writes != 3 {
		t.Errorf("the target got %d writes, want the refund twice and the note once", writes)
	}
}

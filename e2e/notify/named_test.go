package notify_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/receiver"
)

const agentNamesApprover = `
agents: {helper: {tools: [refund]}}
tools:
  refund:
    description: Refund an order.
    target: helpdesk
    params: {type: object, required: [owner], properties: {owner: {type: string}}}
    approval: [{from: ["email:{{ params.owner }}"]}]
    request: {method: POST, path: /tickets, json: {owner: "{{ params.owner }}"}}
notify:
`

func TestSomeoneWhomTheAgentNamesIsToldAndCountsOnlyIfAnApprover(t *testing.T) {
	t.Parallel()
	post, colleague := new(receiver.MailServer).Start(t), harness.Persona("colleague", "approvers")
	sys := harness.Start(t, agentNamesApprover+post.ConfigEntry("", "approvers"), colleague)
	agent, approver, outsider := sys.Agent("helper"), sys.SignIn(harness.Approver), sys.SignIn(harness.Outsider)

	accomplices := agent.Create("accomplice", "refund", harness.Params{"owner": "outsider@example.com"})
	proper := agent.Create("proper", "refund", harness.Params{"owner": "approver@example.com"})

	outsider.Get(accomplices.Path()).Want(http.StatusNotFound)
	sys.SignIn(colleague).Get(proper.Path()).Want(http.StatusNotFound)
	drainOutbox(t, sys)
	if letters := post.All(); len(letters) != 1 || !slices.Equal(letters[0].To, []string{"approver@example.com"}) {
		t.Errorf("the mail server got %+v", letters)
	}
	approver.Approve(proper)
	agent.Await("proper", "succeeded")
	sys.Target.Expect(1, 1)
}

package approval_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// turnsConfig has no `serialize` on its refund, and a target with no conditional write.
const turnsConfig = `
agents: {helper: {tools: ["*"]}}
tools:
  refund: &refund
    description: Refund part of an order.
    target: helpdesk
    params: {type: object, required: [id, amount], properties: {id: {type: integer}, amount: {type: integer}}}
    object: {request: {path: "/tickets/{{ params.id }}"}, version: object.total}
    require: {check: object.refunded + params.amount <= object.total, message: That is more than is left.}
    request: {method: PATCH, path: "/tickets/{{ params.id }}", json: {refunded: "{{ object.refunded + params.amount }}"}}
  refund_as_support:
    <<: *refund
    object: {request: {path: "/tickets/{{ params.id }}", query: {expand: customer}, headers: {X-Desk: support}}, version: object.total}
  publish:
    description: Publish a version.
    target: helpdesk
    params: {type: object, required: [title], properties: {title: {type: string}}}
    approval: {count: 0}
    resource: site
    serialize: true
    budget: {backoff: 300ms}
    outcomes: {when: response.status == 408, is: retry}
    request: {method: PATCH, path: /tickets/1, json: {title: "{{ params.title }}"}}
`

func TestWritesToOneObjectTakeTurns(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, turnsConfig)
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)
	sys.AddReplica()
	order, other := sys.Target.Seed(harness.Params{"total": 100, "refunded": 0}), sys.Target.Seed(harness.Params{"total": 100, "refunded": 0})
	gate := sys.Target.Gate()
	sys.Target.OnWrite(gate.Then(harness.Answer))

	approver.Approve(agent.Create("first", "refund", harness.Params{"id": order, "amount": 60}))
	gate.Await(1)
	approver.Approve(agent.Create("second", "refund_as_support", harness.Params{"id": order, "amount": 60}))
	approver.Approve(agent.Create("of-another", "refund", harness.Params{"id": other, "amount": 60}))
	agent.Await("of-another", "succeeded")
	gate.Release()

	agent.Await("first", "succeeded")
	agent.Await("second", "denied")
	sys.Target.Expect(2, 2)
}

func TestWriteThatIsRetriedOrFollowsAnotherKeepsItsTurn(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, turnsConfig)
	agent, id := sys.Agent("helper"), sys.Target.Seed(harness.Params{"title": "v0"})
	gate := sys.Target.Gate()
	sys.Target.OnWrite(gate.Then(harness.Status(http.StatusRequestTimeout)))

	agent.Create("v1", "publish", harness.Params{"title": "v1"})
	gate.Await(1)
	agent.Post(harness.Params{"operation_id": "v2", "tool": "publish", "params": harness.Params{"title": "v2"}, "after": "v1"}).Want(http.StatusCreated)
	agent.Create("v3", "publish", harness.Params{"title": "v3"})
	gate.Release()

	for _, version := range []string{"v1", "v2", "v3"} {
		agent.Await(version, "succeeded")
	}
	wantField(t, sys, id, "title", "v3")
}

func TestDeadlineDoesNotEndAWriteThatWaitsBehindAnUnknownOne(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, harness.Edit(turnsConfig, "{backoff: 300ms}", "{deadline: 1m}"))
	agent, id := sys.Agent("helper"), sys.Target.Seed(harness.Params{"title": "v0"})
	sys.Target.OnWrite(harness.StoreThenDrop)
	agent.Create("v1", "publish", harness.Params{"title": "v1"})
	lost := agent.Await("v1", "unknown")

	waiting := agent.Create("v2", "publish", harness.Params{"title": "v2"})
	sys.Advance(time.Minute)
	sys.AwaitRewrite(waiting)
	sys.SignIn(harness.Operator).Act(lost, "settle", "outcome", "applied", "evidence", "It is there.").Want(http.StatusSeeOther)

	agent.Await("v2", "succeeded")
	wantField(t, sys, id, "title", "v2")
}

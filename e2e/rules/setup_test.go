package rules_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// policy has a refund with a tier for each kind of rule, and a tool that asks a ticket's owner.
const policy = `
agents:
  helper: {tools: ["*"], limits: {per_minute: 100000}}
  other: {tools: [refund]}
tools:
  refund:
    description: Refund an order.
    summary: "Refund {{ params.amount }} of {{ params.order }}"
    target: helpdesk
    params: {type: object, required: [order, amount], properties: {order: {type: string}, amount: {type: number}}}
    editable: [amount]
    approval:
      - {when: params.order == "own", count: 1, allow_self: true}
      - {when: params.amount < 50.0, count: 0}
      - {when: params.amount < 1000.0, count: 1, grant: {up_to: 1h, uses: 3}}
      - {count: 2}
    request: {method: POST, path: /tickets, json: {order: "{{ params.order }}", amount: "{{ params.amount }}"}}
  close:
    description: Close a ticket.
    target: helpdesk
    params: {type: object, required: [id], properties: {id: {type: integer}}}
    object: {request: {path: "/tickets/{{ params.id }}"}, version: object.status}
    approval:
      - from: ["email:{{ object.?owner }}", "{{ object.?teams }}"]
        escalate: {after: 4h, to: [managers]}
    request: {method: PATCH, path: "/tickets/{{ params.id }}", json: {status: closed}}
`

// dailyCap is the cap of the manual's example. more adds settings to it.
func dailyCap(limit, more string) string {
	return fmt.Sprintf("caps:\n  daily_refunds: {tools: [refund], sum: params.amount, max: %s, per: 24h, %s}\n", limit, more)
}

var (
	manager = harness.Persona("manager", "managers")
	deputy  = harness.Persona("deputy")
)

func start(t *testing.T, config string) (*harness.System, *harness.Agent) {
	t.Helper()
	sys := harness.Start(t, config, manager, deputy)
	return sys, sys.Agent("helper")
}

func refundOf(order string, amount float64) harness.Params {
	return harness.Params{"order": order, "amount": amount}
}

// refund asks for one whose order is its ID, so that no two have the same content.
func refund(agent *harness.Agent, id string, amount float64) harness.Operation {
	return agent.Create(id, "refund", refundOf(id, amount))
}

func wantState(t *testing.T, op harness.Operation, states ...string) harness.Operation {
	t.Helper()
	if !slices.Contains(states, op.State) {
		t.Fatalf("%s is %s, want %v: %+v", op.OperationID, op.State, states, op)
	}
	return op
}

// listed returns the agents' IDs of the operations that a list page shows.
func listed(visitor *harness.Visitor, path string) []string {
	return slices.Sorted(slices.Values(visitor.Get(path).Want(http.StatusOK).Texts("main > :not(#approved) .rows .mono")))
}

func wantListed(t *testing.T, visitor *harness.Visitor, path string, want ...string) {
	t.Helper()
	if got := listed(visitor, path); !slices.Equal(got, want) {
		t.Errorf("%s lists %v, want %v", path, got, want)
	}
}

// submitThroughACrash spreads n refunds over two replicas at once, kills one meanwhile, and sends again
// whatever got no answer. It returns the operations once none is on its way.
func submitThroughACrash(t *testing.T, sys *harness.System, agents []*harness.Agent, n int, amount float64) (byState map[string]int) {
	t.Helper()
	doomed := sys.AddReplica()
	submit := func(i int, replica *harness.Replica) *harness.Reply {
		return agents[i%len(agents)].On(replica).Submit(fmt.Sprint("r-", i), "refund", refundOf(fmt.Sprint("r-", i), amount))
	}
	replies := harness.AtOnce(n, func(i int) *harness.Reply {
		reply := submit(i, []*harness.Replica{sys.Replica, doomed}[i/2%2])
		if i == 2 {
			doomed.Kill()
		}
		return reply
	})
	byState = map[string]int{}
	for i, reply := range replies {
		if reply.Err != nil {
			reply = submit(i, sys.Replica)
		}
		byState[agents[i%len(agents)].Await(reply.Operation().OperationID, "pending", "succeeded", "unknown").State]++
	}
	return byState
}

// briefLeases lets the attempts of a killed replica be given up soon.
const briefLeases = `targets: {helpdesk: {url: "${TARGET_URL}", timeout: 3s}}` + "\n"

package agents_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func forOrder(order, title string) harness.Params {
	return harness.Params{"order": order, "title": title}
}

// keyHolder is what an already_taken refusal says of the holder.
type keyHolder struct {
	State, Effect string
	OperationID   string `json:"operation_id"`
	Result        struct{ Ticket int }
}

func wantTaken(t *testing.T, reply *harness.Reply, state, effect, operationID string, ticket int) {
	t.Helper()
	var got keyHolder
	reply.WantProblem(http.StatusConflict, "already_taken").Decode(&got)
	if got.State != state || got.Effect != effect || got.OperationID != operationID || got.Result.Ticket != ticket {
		t.Errorf("want the holder %q, %s with effect %s and ticket %d, got %s", operationID, state, effect, ticket, reply)
	}
}

func TestBusinessKeyStopsARewordedRetryAndAnotherAgent(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, repeatConfig)
	agent, forPerson := sys.Agent("helper"), sys.Agent("helper").For(sys.UserToken(harness.Requester))
	first := agent.Create("first", "refund", forOrder("A", "Refund it"))
	agent.Await("first", "succeeded")
	forPerson.Create("personal", "refund", forOrder("B", "ask to refund"))

	wantTaken(t, callWithoutID(agent, "refund", forOrder("A", "Give the money back")), "succeeded", "applied", "first", 1)
	wantTaken(t, callWithoutID(agent, "refund", forOrder("A", "Refund it"), "repeat_of", "first"), "succeeded", "applied", "first", 1)
	wantTaken(t, agent.Submit("another-tool", "credit", forOrder("A", "Credit it")), "succeeded", "applied", "first", 1)
	wantTaken(t, sys.Agent("other").Submit("first", "refund", forOrder("A", "Refund it")), "succeeded", "applied", "", 0)
	wantTaken(t, agent.Submit("for-nobody", "refund", forOrder("B", "Refund it")), "pending", "none", "", 0)
	agent.Submit("first", "refund", forOrder("A", "Refund it")).Want(http.StatusOK)
	agent.Submit("no-order", "refund", withTitle("Refund it")).WantProblem(http.StatusUnprocessableEntity, "invalid_arguments")
	sys.SignIn(harness.Operator).Open(first).WantText("Business key", "refund/A")

	sys.Reconfigure(harness.Edit(repeatConfig, "retain: 1h", "retain: 1s"))
	harness.Eventually(t, "the content to be erased", func() bool { return agent.Get("first").Params == nil })
	wantTaken(t, agent.Submit("much-later", "refund", forOrder("A", "Refund it")), "succeeded", "applied", "first", 0)
	sys.Target.Expect(1, 1)
	if sys.Stores("refund/A") {
		t.Error("the key's text outlived retention")
	}
}

func TestBusinessKeyIsFreedOnlyByNoEffectOrByItsTime(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, repeatConfig)
	agent, operator := sys.Agent("helper"), sys.SignIn(harness.Operator)
	sys.Target.OnWrite(harness.Status(http.StatusUnprocessableEntity), harness.StoreThenDrop)
	agent.Create("refused", "credit", forOrder("A", "one"))
	agent.Await("refused", "failed")
	lost := agent.Create("lost", "credit", forOrder("A", "two"))
	agent.Await("lost", "unknown")
	wantTaken(t, agent.Submit("during", "credit", forOrder("A", "three")), "unknown", "unknown", "lost", 0)
	operator.Act(lost, "settle", "outcome", "abandon", "evidence", "No way to tell.").Want(http.StatusSeeOther)

	agent.Create("brief", "credit", forOrder("B", "one"))
	agent.Await("brief", "succeeded")
	sys.Advance(55 * time.Minute)
	agent.Submit("early", "credit", forOrder("B", "two")).WantProblem(http.StatusConflict, "already_taken")
	sys.Advance(5 * time.Minute)
	agent.Create("next", "credit", forOrder("B", "two"))
	agent.Await("next", "succeeded")
	wantTaken(t, agent.Submit("after", "credit", forOrder("A", "three")), "abandoned", "unknown", "lost", 0)
	sys.Target.Expect(4, 3)
}

func TestAmendmentOrEditTakesItsNewKeyOrIsRefused(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, repeatConfig)
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)
	agent.Create("holder", "refund", forOrder("A", "ask"))
	op := agent.Create("moving", "refund", forOrder("B", "ask"))

	wantTaken(t, agent.Amend("moving", op.Digest, forOrder("A", "ask")), "pending", "none", "holder", 0)
	approver.Act(op, "edit", "params.order", "A").Want(http.StatusConflict).WantText("same real-world effect")
	wantTaken(t, agent.Submit("x", "refund", forOrder("B", "ask")), "pending", "none", "moving", 0)

	agent.Amend("moving", op.Digest, forOrder("C", "ask")).Want(http.StatusOK)
	approver.Act(op, "edit", "params.order", "D").Want(http.StatusSeeOther)
	agent.Create("b", "refund", forOrder("B", "ask"))
	agent.Create("c", "refund", forOrder("C", "ask"))
	wantTaken(t, agent.Submit("d", "refund", forOrder("D", "ask")), "pending", "none", "moving", 0)
}

func TestAgentsThatRaceForKeysOnTwoReplicasGetOneEach(t *testing.T) {
	t.Parallel()
	const orders, rivals = 8, 6
	sys := harness.Start(t, repeatConfig)
	helper, other, second := sys.Agent("helper"), sys.Agent("other"), sys.AddReplica()
	agents := []*harness.Agent{helper, other.On(second), helper.On(second), other}
	replies := harness.AtOnce(orders*rivals, func(i int) *harness.Reply {
		return callWithoutID(agents[i/orders%len(agents)], "refund", forOrder(fmt.Sprint(i%orders), fmt.Sprint("wording ", i)))
	})
	for i, reply := range replies {
		if reply.Status == http.StatusCreated {
			agents[i/orders%len(agents)].Await(reply.Operation().OperationID, "succeeded")
		} else {
			reply.WantProblem(http.StatusConflict, "already_taken")
		}
	}
	sys.Target.Expect(orders, orders)
}

func TestKeyThatADeployAddsIsTakenByTheFirstThatWaits(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, harness.Edit(repeatConfig, `once: "refund/{{ params.order }}", `, ""))
	agent, resume := sys.Agent("helper"), sys.PauseTarget()
	agent.Create("first", "refund", forOrder("A", "one"))
	agent.Create("second", "refund", forOrder("A", "two"))

	sys.Reconfigure(repeatConfig)
	if op := agent.Await("second", "denied"); op.Error.Code != "already_taken" {
		t.Errorf("got %+v", op.Error)
	}
	resume()
	agent.Await("first", "succeeded")
	sys.Target.Expect(1, 1)
}

func TestLateProofOfAWriteIsStoredAlthoughItsKeyWasTakenSince(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, repeatConfig+`targets: {helpdesk: {url: "${TARGET_URL}", timeout: 90s, quiet: 1s}}`)
	agent, gate := sys.Agent("helper"), sys.Target.Gate()
	sys.Target.OnWrite(gate.Then(harness.Answer))
	agent.Create("slow", "refund", forOrder("A", "one"))
	gate.Await(1)
	sys.Advance(2 * time.Minute)
	operator := sys.SignIn(harness.Operator)
	operator.Act(agent.Await("slow", "unknown"), "settle", "outcome", "not_applied", "evidence", "Not there.").Want(http.StatusSeeOther)
	agent.Create("successor", "refund", forOrder("A", "ask"))

	gate.Release()
	harness.Eventually(t, "the state to be corrected", func() bool { return agent.Get("slow").State == "succeeded" })
	agent.Cancel("successor").Want(http.StatusOK)
	wantTaken(t, agent.Submit("third", "refund", forOrder("A", "three")), "succeeded", "applied", "slow", 1)
}

package conversations_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func decideChain(approver *harness.Visitor, action string) {
	review := approver.Get("/").WantText("A chain of 3 writes").FormAt("form.chain").Set("action", action).Submit().Follow()
	review.FormAt(`form[action="/operations/batch"]`).Submit().Want(http.StatusSeeOther)
}

func TestAChainTakesOneDecisionAndNothingFollowsADeclinedWrite(t *testing.T) {
	t.Parallel()
	n := startNotes(t, usualAgent, impatient, `notes: {mcp: {SERVER}}`, `notes: {mcp: {SERVER}, concurrency: 8}`)
	approver := n.SignIn(harness.Approver)
	chain := func(c *client, refund string) (writes []answer) {
		for _, text := range []string{refund, "ask note of " + refund, "ask mail of " + refund} {
			writes = append(writes, c.write(text).want(t, "pending", false))
		}
		decideChain(approver, "approve")
		return writes
	}

	c := n.connect(t, patient)
	declined := chain(c, "ask refund, and fail")
	c.get(declined[2]).want(t, "cancelled", false, declined[1].OperationID+", which ended as cancelled")
	approver.Open(declined[1].Operation).WantText("which ended as errored", "Before it: Write “ask refund, and fail” Errored")
	c.write("more, before it knows").want(t, "cancelled", true, "countersign_get", declined[1].OperationID)
	c.get(declined[1])
	c.get(declined[0])
	c.get(c.write("more, now that it knows")).want(t, "succeeded", false)

	paid := chain(c, "ask refund")
	c.get(paid[2]).want(t, "succeeded", false)
	n.wantStored(t, "more, now that it knows", "ask refund", "ask note of ask refund", "ask mail of ask refund")
}

func TestApprovingAFollowerAloneSendsNothingUntilItsTurn(t *testing.T) {
	t.Parallel()
	n := startNotes(t)
	agent, approver := n.Agent("helper"), n.SignIn(harness.Approver)
	submit := func(id, text, after string) *harness.Reply {
		return agent.Post(harness.Params{"operation_id": id, "tool": "write", "params": harness.Params{"text": text}, "after": after})
	}
	submit("lost", "A", "nowhere").WantProblem(http.StatusBadRequest, "invalid_request")
	first := submit("first", "ask first", "").Want(http.StatusCreated).Operation()
	second := submit("second", "ask second", "first").Want(http.StatusCreated).Operation()
	submit("third", "third", "second").Want(http.StatusCreated)
	submit("third", "third", "second").Want(http.StatusOK)
	submit("third", "third", "first").WantProblem(http.StatusUnprocessableEntity, "idempotency_conflict")

	approver.Open(first).WantText("is cancelled unless this succeeds.", "After it: Write “ask second”")
	approver.Approve(second)
	approver.Open(second).WantText("It is sent only if what comes before it succeeds.")
	n.Replica.Kill()
	n.Restart()
	n.wantStored(t)
	approver.Approve(first)
	agent.Await("third", "succeeded")
	n.wantStored(t, "ask first", "ask second", "third")
}

func TestRejectingAChainRejectsEachWrite(t *testing.T) {
	t.Parallel()
	n := startNotes(t, usualAgent, impatient)
	c := n.connect(t, patient)
	writes := []answer{c.write("ask refund"), c.write("ask note"), c.write("ask mail")}
	decideChain(n.SignIn(harness.Approver), "reject")
	for _, write := range writes {
		c.get(write).want(t, "rejected", false)
	}
}

func TestAServerThatWeStartGetsOneWriteAtATimeInOrderAndReadsMeanwhile(t *testing.T) {
	t.Parallel()
	n := startNotes(t, usualAgent, impatient)
	second := n.AddReplica()
	var want []string
	var last answer
	var c *client
	for i := range 8 { // Each has a conversation and so a process of its own, on either replica.
		c = n.connect(t, patient)
		if i%2 == 0 {
			c.replica.Store(second)
		}
		c.get(c.call("last", nil))
		want = append(want, fmt.Sprint("ask slow ", i))
		last = c.write(want[i])
	}
	approveAll(n.SignIn(harness.Approver)).Want(http.StatusSeeOther)

	harness.Eventually(t, "the first write to arrive", func() bool { return n.callCount() > 0 })
	c.get(c.call("last", nil)).want(t, "succeeded", false, "nothing yet")
	close(n.gate)
	c.get(last).want(t, "succeeded", false)
	n.wantStored(t, want...)
	if n.busiest != 1 {
		t.Errorf("the server had %d writes at once", n.busiest)
	}
}

func TestAnApproverSeesTheEarlierCallsOfThatConversationOnly(t *testing.T) {
	t.Parallel()
	n := startNotes(t, usualAgent, impatient)
	approver, c, other := n.SignIn(harness.Approver), n.connect(t, patient), n.connect(t, patient)
	refund := c.write("ask refund")
	approver.Reject(refund.Operation, "No.")
	c.get(refund)

	page := approver.Open(c.write("ask mail").Operation).WantText("was rejected: Write “ask refund”")

	whole := approver.Get(page.Find(`#earlier a[href^="/conversations/"]`).AttrOr("href", ""))
	if unrelated := approver.Open(other.write("ask other").Operation); unrelated.Has(".setbacks, #earlier") {
		t.Errorf("another conversation's page says: %s", unrelated.Text())
	}
	if got := whole.Texts(".row-link"); len(got) != 2 || got[0] != "Write “ask refund”" {
		t.Errorf("the conversation lists %q", got)
	}
}

package rules_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestFortySmallRefundsStopAtTheCapOnTwoReplicasThroughACrash(t *testing.T) {
	t.Parallel()
	sys, agent := start(t, policy+briefLeases+dailyCap("500", ""))

	states := submitThroughACrash(t, sys, []*harness.Agent{agent, sys.Agent("other")}, 40, 49)

	if sent := len(sys.Target.Tickets()); states["pending"] != 30 || sent < states["succeeded"] || sent > 10 {
		t.Errorf("the target has %d refunds, and the states are %v", sent, states)
	}
	sys.SignIn(harness.Auditor).Get("/targets").WantText("daily_refunds", "490 sent, of 500", "1,470 more waits")
}

func TestApproverSeesTheTotalAndOnlyWhatMayHaveHappenedCounts(t *testing.T) {
	t.Parallel()
	sys, agent := start(t, policy+dailyCap("0.3", "by: agent.name"))
	approver := sys.SignIn(harness.Approver)
	sys.Target.OnWrite(harness.Status(http.StatusBadRequest), harness.StoreThenDrop)
	agent.Await(refund(agent, "refused", 0.3).OperationID, "failed")
	agent.Await(refund(agent, "lost", 0.1).OperationID, "unknown")
	agent.Await(refund(agent, "fits-exactly", 0.2).OperationID, "succeeded") // As floats, 0.1 + 0.2 is more than 0.3.

	over := wantState(t, refund(agent, "over", 0.05), "pending")
	other := sys.Agent("other")
	other.Await(refund(other, "own-total", 0.3).OperationID, "succeeded")

	approver.Get("/").WantText("Over a cap")
	approver.Open(over).WantText("This exceeds the cap daily_refunds.", "Counted for “helper”.", "The total is 0.30 without it, and 0.35 with it. The cap is 0.30 in 1 day.",
		"Its rule asks for no approval, but it exceeds a cap.", "It came to you because the rule asks approvers.")
	sys.Target.Expect(4, 3)
	approver.Approve(over)
	agent.Await("over", "succeeded")
	sys.Target.Expect(5, 4)
	agent.Submit("negative", "refund", refundOf("negative", -40)).WantProblem(http.StatusUnprocessableEntity, "invalid_arguments")
	agent.Submit("huge", "refund", refundOf("huge", 1e40)).WantProblem(http.StatusUnprocessableEntity, "invalid_arguments")
}

func TestCapThatRefusesFollowsAmendmentsEditsAndEndings(t *testing.T) {
	t.Parallel()
	sys, agent := start(t, policy+dailyCap("500", `then: refuse, when: 'params.order != "exempt"'`))
	approver := sys.SignIn(harness.Approver)
	wantRefused := func(amount float64) {
		t.Helper()
		agent.Submit("more", "refund", refundOf("more", amount)).WantProblem(http.StatusForbidden, "cap_exceeded")
	}
	first, second := refund(agent, "first", 300), refund(agent, "second", 200)
	wantRefused(0.01)
	wantState(t, refund(agent, "exempt", 900), "pending")

	agent.Amend("first", first.Digest, refundOf("first", 301)).WantProblem(http.StatusForbidden, "cap_exceeded")
	approver.Open(second).Form("edit").Set("params.amount", "201").Submit().Want(http.StatusForbidden).WantText("daily_refunds")
	agent.Amend("first", first.Digest, refundOf("first", 250)).Want(http.StatusOK)
	approver.Open(second).Form("edit").Set("params.amount", "240").Submit().Want(http.StatusSeeOther)
	wantRefused(11)

	approver.Reject(agent.Get("first"), "No.")
	wantRefused(261)
	wantState(t, refund(agent, "more", 260), "pending")
	sys.Target.ExpectUntouched()
}

func TestRoomComesBackAfterThePeriodAndRetentionErasesTheLabel(t *testing.T) {
	t.Parallel()
	config := harness.Edit(policy, "    editable: [amount]\n", "    retain: 1ms\n") + `
caps:
  brief: {tools: [refund], max: 1, per: 1h, then: refuse}
  by_order: {tools: ["ref*"], by: params.order, max: 5, per: 1d}
`
	sys, agent := start(t, config)
	agent.Create("first", "refund", refundOf("private-order", 1))
	agent.Await("first", "succeeded")
	sys.Advance(55 * time.Minute)
	if early := agent.Submit("early", "refund", refundOf("b", 1)); !strings.Contains(early.Body, "cap_exceeded") {
		t.Errorf("the room came back before the period was over: %s", early)
	}
	sys.Advance(5 * time.Minute)
	agent.Create("second", "refund", refundOf("b", 1))
	auditor := sys.SignIn(harness.Auditor)
	harness.Eventually(t, "the label to be erased", func() bool { return !sys.Stores("private-order") })
	if page := auditor.Get("/targets").WantText("(erased)", "1 sent, of 5"); strings.Contains(page.Text(), "private-order") {
		t.Error("the page still has the label")
	}
}

func TestCapThatAReloadAddsOrLowersHoldsWhatWaits(t *testing.T) {
	t.Parallel()
	sys, agent := start(t, policy)
	resume := sys.PauseTarget()
	refund(agent, "first", 40)
	refund(agent, "second", 40)

	sys.Reload(policy + dailyCap("50", ""))
	agent.Await("second", "pending")
	wantState(t, agent.Get("first"), "queued")
	sys.Reload(policy + dailyCap("30", ""))
	resume()

	agent.Await("first", "pending")
	sys.Target.ExpectUntouched()
}

func TestRacingForACapSpendsTheRateLimitOncePerRequest(t *testing.T) {
	t.Parallel()
	_, agent := start(t, harness.Edit(policy, "per_minute: 100000", "per_minute: 20")+dailyCap("200", ""))
	for _, reply := range harness.AtOnce(20, func(i int) *harness.Reply {
		return agent.Submit(fmt.Sprint("r-", i), "refund", refundOf(fmt.Sprint("r-", i), 49))
	}) {
		reply.Want(http.StatusCreated)
	}
}

func TestPastACapACallThatNobodyCouldApproveIsRefused(t *testing.T) {
	t.Parallel()
	sys, agent := start(t, harness.Edit(policy, "escalate: {after: 4h, to: [managers]}", "count: 0")+"caps: {closes: {tools: [close], max: 0, per: 1h}}\n")
	agent.Submit("ownerless", "close", harness.Params{"id": sys.Target.Seed(harness.Params{})}).WantProblem(http.StatusForbidden, "forbidden")
}

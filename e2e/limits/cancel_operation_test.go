package limits_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/budget"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestCancelBeforeTheSendIsFinal(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{}.Start(t)
	operator, requester := sys.SignIn(harness.Operator), sys.SignIn(harness.Requester)
	sys.Helper = sys.Helper.For(sys.UserToken(harness.Requester))
	sys.Press(operator, "helpdesk/pause")
	for who, cancel := range map[string]func(harness.Operation){
		"agent":    func(op harness.Operation) { sys.Helper.Cancel(op.OperationID).Want(http.StatusOK) },
		"user":     func(op harness.Operation) { requester.Act(op, "cancel").Want(http.StatusSeeOther) },
		"operator": func(op harness.Operation) { operator.Act(op, "cancel").Want(http.StatusSeeOther) },
	} {
		for _, id := range []string{"ask-" + who, "queued-" + who} {
			cancel(sys.Open(id))
			sys.WantEnd(id, "cancelled", "cancelled", 0)
			sys.Helper.Cancel(id).Want(http.StatusOK)
			if op := sys.Helper.Post(budget.Intent(id, "")).Want(http.StatusOK).Operation(); op.State != "cancelled" {
				t.Errorf("a replay revived %+v", op)
			}
		}
	}
	sys.Press(operator, "helpdesk/resume")
	sys.Helper.Await(sys.Open("later").OperationID, "succeeded")
	sys.Target.Expect(1, 1)
}

func TestOthersCannotCancel(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{}.Start(t)
	op, other := sys.OpenIn("run-1", "ask-1"), sys.Agent("other")
	other.Cancel("ask-1").WantProblem(http.StatusNotFound, "not_found")
	other.Do(http.MethodPost, "/v1/runs/run-1/cancel", nil).WantProblem(http.StatusNotFound, "not_found")
	approver := sys.SignIn(harness.Approver)
	for _, path := range []string{op.Path() + "/cancel", "/runs/helper/run-1/cancel"} {
		form := approver.Open(op).Form("approve")
		form.Action = sys.URL + path
		form.Submit().Want(http.StatusForbidden)
	}
	approver.Approve(op)
	sys.WantEnd("ask-1", "succeeded", "", 1)
	sys.Target.Expect(1, 1)
}

func TestCancelInFlightIsOnlyARequest(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{Target: budget.LongTimeout}.Start(t)
	cancelInFlight := func(id string, then harness.Fault) {
		gate := sys.Target.Gate()
		sys.Target.OnWrite(gate.Then(then))
		sys.Open(id)
		gate.Await(1)
		if op := sys.Helper.Cancel(id).Want(http.StatusOK).Operation(); op.State != "executing" || !op.CancelRequested || op.Effect != "unknown" {
			t.Errorf("after the cancel, the operation is %+v", op)
		}
		gate.Release()
	}

	cancelInFlight("lands", harness.Answer)
	sys.SignIn(harness.Operator).Open(sys.WantEnd("lands", "succeeded", "", 1)).WantText("Applied despite the cancel")
	var shown harness.Params
	sys.Helper.Fetch("lands").Decode(&shown)
	if shown["applied_despite_cancel"] != true {
		t.Errorf("the agent is shown %v", shown)
	}

	cancelInFlight("told-to-retry", harness.Status(http.StatusTooManyRequests))
	sys.WantEnd("told-to-retry", "cancelled", "cancelled", 1)
	cancelInFlight("refused", harness.Status(http.StatusBadRequest))
	sys.WantEnd("refused", "cancelled", "cancelled", 1)
	sys.Target.Expect(3, 1)
}

func TestCancelOfAnUnknownOutcomeWaitsUntilItIsKnown(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		end, code string
		fault     harness.Fault
		tickets   int
	}{{"succeeded", "", harness.StoreThenDrop, 1}, {"cancelled", "cancelled", harness.Drop, 0}} {
		t.Run(c.end, func(t *testing.T) {
			t.Parallel()
			sys := budget.Setup{Target: "timeout: 5s, quiet: 100ms", Tool: budget.IdempotencyKey + budget.Lookup}.Start(t)
			gate := sys.Target.Gate()
			sys.Target.OnWrite(c.fault)
			mend := sys.Target.Always(harness.IsLookup, gate.Then(harness.Status(http.StatusInternalServerError)))
			sys.Open("op-1")
			gate.Await(1)
			sys.Helper.Cancel("op-1").Want(http.StatusOK)
			gate.Release()

			// Without the cancel, a resend would follow the third failed lookup.
			sys.Target.Await(5, harness.IsLookup)
			if op := sys.Helper.Get("op-1"); op.State != "unknown" || !op.CancelRequested || op.Effect != "unknown" {
				t.Errorf("after the cancel, the operation is %+v", op)
			}
			mend()
			sys.Advance(5 * time.Second) // A miss proves nothing until the timeout and the quiet time are over.
			sys.WantEnd("op-1", c.end, c.code, 1)
			sys.Target.Expect(1, c.tickets)
		})
	}
}

func TestCancelRacingApprovalAndClaimNeverHidesATicket(t *testing.T) {
	t.Parallel()
	const races = 200
	sys := budget.Setup{}.Start(t)
	approver, second := sys.SignIn(harness.Approver), sys.TwoReplicas()[1]
	var delay time.Duration
	for i := range races {
		id := fmt.Sprint("ask-", i)
		form := approver.Open(sys.Open(id)).Form("approve")
		replies := harness.AtOnce(2, func(side int) *harness.Reply {
			if side == 0 {
				return form.Submit().Reply
			}
			time.Sleep(delay)
			return second.Cancel(id)
		})
		if replies[0].Status != http.StatusSeeOther {
			replies[0].Want(http.StatusConflict)
		}
		// The delay homes in on the moment of the claim, however fast the machine is.
		if replies[1].Want(http.StatusOK).Operation().State == "cancelled" {
			delay += time.Millisecond
		} else {
			delay /= 2
		}
	}

	landed := map[any]bool{}
	for i := range races {
		if op := sys.Helper.Await(fmt.Sprint("ask-", i), "succeeded", "cancelled"); op.State == "succeeded" {
			landed[op.OperationID] = true
		}
	}
	for _, ticket := range sys.Target.Tickets() {
		if !landed[ticket["title"]] {
			t.Errorf("%v is cancelled, and has a ticket", ticket["title"])
		}
	}
	sys.Target.Expect(len(landed), len(landed))
	t.Logf("the write won %d of %d races", len(landed), races)
}

package limits_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/budget"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestFailingTargetKeepsToItsRetryBudgetAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	const operations, share, floor, clients = 500, 50, 5, 10
	sys := budget.Setup{
		Target: budget.LongTimeout + ", retry_budget: {ratio: 0.1, per_minute: 5}, outcomes: [{when: response.status == 503, is: retry}]",
	}.Start(t)
	agents, stuck, began := sys.TwoReplicas(), sys.Target.Gate(), time.Now()
	sys.Target.Always(harness.IsWrite, stuck.Then(harness.Status(http.StatusServiceUnavailable)))
	for round := range operations / clients {
		for _, reply := range harness.AtOnce(clients, func(i int) *harness.Reply {
			return agents[i%2].Post(budget.Intent(fmt.Sprint("op-", round*clients+i), ""))
		}) {
			reply.Want(http.StatusCreated)
		}
	}

	stuck.Await(16)
	sys.FileNote("while-it-hangs")
	sys.Target.Expect(16, 0)

	stuck.Release()
	sys.Target.Await(operations+share+floor, harness.IsWrite)
	harness.Eventually(t, "every first attempt to end", func() bool {
		return sys.Count(`SELECT count(*) FROM operations WHERE attempts = 0 OR state = 'executing'`) == 0
	})
	sys.FileNote("while-it-fails")
	retries := len(sys.Target.Writes()) - operations
	if most := share + floor*(1+int(time.Since(began)/time.Minute)); retries > most {
		t.Errorf("%d retries were sent, and the budget allows %d", retries, most)
	}
	if queued := sys.CountOperations("queued"); queued < operations-retries {
		t.Errorf("only %d operations still wait, though an empty bucket only delays", queued)
	}
	sys.Target.Expect(operations+retries, 0)
	sys.Archive.Expect(2, 2)
}

func TestConcurrencyIsSharedByReplicas(t *testing.T) {
	t.Parallel()
	const operations, limit = 30, 3
	sys := budget.Setup{Target: budget.LongTimeout + ", concurrency: 3"}.Start(t)
	agents, gate := sys.TwoReplicas(), sys.Target.Gate()
	var inFlight atomic.Int32
	sys.Target.Always(harness.IsWrite, func(x *harness.Exchange) {
		if n := inFlight.Add(1); n > limit {
			t.Errorf("%d requests are in flight", n)
		}
		gate.Then(func(x *harness.Exchange) {
			time.Sleep(10 * time.Millisecond) // So that requests overlap.
			inFlight.Add(-1)
			harness.Answer(x)
		})(x)
	})
	replies := harness.AtOnce(operations, func(i int) *harness.Reply { return agents[i%2].Post(budget.Intent(fmt.Sprint("op-", i), "")) })
	gate.Await(limit)
	sys.FileNote("later")
	sys.Target.Expect(limit, 0)

	gate.Release()
	for _, reply := range replies {
		sys.WantEnd(reply.Want(http.StatusCreated).Operation().OperationID, "succeeded", "", 1)
	}
	sys.Target.Expect(operations, operations)
}

func TestPauseHoldsSendsAndStopsTheirDeadlines(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"helpdesk", "helper"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sys := budget.Setup{Agent: "limits: {run_deadline: 1m}", Budget: "deadline: 1m"}.Start(t)
			operator, other := sys.SignIn(harness.Operator), sys.Agent("other")
			sys.Press(operator, name+"/pause")
			operator.Get("/targets").WantText("Paused", "Maintenance")
			held := sys.OpenIn("run-1", "held")

			bystanders := 0
			if name == "helper" {
				other.Post(budget.Intent("bystander", "")).Want(http.StatusCreated)
				other.Await("bystander", "succeeded")
				bystanders++
			} else {
				sys.FileNote("bystander")
			}
			sys.Advance(2 * time.Minute)
			sys.AwaitRewrite(held)
			if op := sys.Helper.Get("held"); op.State != "queued" {
				t.Errorf("the paused operation is %+v", op)
			}
			sys.Target.Expect(bystanders, bystanders)

			sys.Press(operator, name+"/resume")
			sys.WantEnd("held", "succeeded", "", 1)
			sys.Target.Expect(bystanders+1, bystanders+1)
		})
	}
}

func TestPauseOutlivesARestartAndOnlyAnOperatorEndsIt(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{}.Start(t)
	sys.Press(sys.SignIn(harness.Operator), "helpdesk/pause")
	sys.Open("held")
	sys.Restart()
	for _, visitor := range []*harness.Visitor{sys.SignIn(harness.Approver), sys.SignIn(harness.Auditor)} {
		for _, path := range []string{"/targets/helpdesk/resume", "/targets/archive/pause", "/agents/helper/pause"} {
			form := visitor.Get("/").Form("logout") // For its CSRF token.
			form.Action = sys.URL + path
			form.Submit().Want(http.StatusForbidden)
		}
	}
	sys.FileNote("later")
	sys.Target.ExpectUntouched()
}

package limits_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/budget"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestRunStepsAreExactAcrossReplicas(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{Agent: "limits: {run_steps: 3}"}.Start(t)
	agents := sys.TwoReplicas()
	step := func(run string, i int) *harness.Reply {
		return agents[i%2].Post(budget.Intent(fmt.Sprint(run, "-", i), run))
	}
	for run, replies := range map[string][]*harness.Reply{
		"in-turn": {step("in-turn", 0), step("in-turn", 1), step("in-turn", 2), step("in-turn", 3), step("in-turn", 4)},
		"at-once": harness.AtOnce(20, func(i int) *harness.Reply { return step("at-once", i) }),
	} {
		for _, op := range wantAdmitted(t, replies, 3, http.StatusForbidden, "step_budget_exhausted") {
			sys.Helper.Await(op.OperationID, "succeeded")
			sys.Helper.Post(budget.Intent(op.OperationID, run)).Want(http.StatusOK)
		}
		if got := sys.CallRun(http.MethodGet, run); got.Open || got.Steps.Used != 3 || got.Steps.Left != 0 {
			t.Errorf("the run %s is %+v", run, got)
		}
	}
	sys.Target.Expect(6, 6)
}

func TestRunDeadlineEndsWaitingWorkAndClosesTheRun(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{Agent: "require_run: true, limits: {run_deadline: 1m}"}.Start(t)
	sys.Helper.Post(budget.Intent("no-run", "")).WantProblem(http.StatusForbidden, "forbidden")
	sys.OpenIn("run-1", "ask-1")
	sys.Advance(time.Minute)
	sys.WantEnd("ask-1", "failed", "deadline_exceeded", 0)
	sys.Helper.Post(budget.Intent("late", "run-1")).WantProblem(http.StatusForbidden, "run_closed")
	sys.Target.ExpectUntouched()

	sys.OpenIn("run-2", "late")
	sys.WantEnd("late", "succeeded", "", 1)
	sys.Target.Expect(1, 1)
}

func TestPendingLimitIsExactAcrossReplicas(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{Agent: "limits: {pending: 4}"}.Start(t)
	agents := sys.TwoReplicas()
	flood := func(prefix string, room int) []harness.Operation {
		replies := harness.AtOnce(20, func(i int) *harness.Reply { return agents[i%2].Post(budget.Intent(fmt.Sprint(prefix, i), "")) })
		return wantAdmitted(t, replies, room, http.StatusTooManyRequests, "too_many_pending")
	}
	pending := flood("ask-a", 4)
	sys.Agent("other").Post(budget.Intent("ask-other", "")).Want(http.StatusCreated)
	sys.Helper.Await(sys.Open("needs-nobody").OperationID, "succeeded")

	sys.Helper.Cancel(pending[0].OperationID).Want(http.StatusOK)
	flood("ask-b", 1)
	sys.Target.Expect(1, 1)
}

func TestPerMinuteLimitRefusesNewOperationsAndNotReplays(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{Agent: "limits: {per_minute: 2}"}.Start(t)
	replies := harness.AtOnce(8, func(i int) *harness.Reply { return sys.Helper.Post(budget.Intent(fmt.Sprint("op-", i), "")) })
	for _, op := range wantAdmitted(t, replies, 2, http.StatusTooManyRequests, "rate_limited") {
		sys.Helper.Post(budget.Intent(op.OperationID, "")).Want(http.StatusOK)
		sys.Helper.Await(op.OperationID, "succeeded")
	}
	sys.Agent("other").Post(budget.Intent("ask-other", "")).Want(http.StatusCreated)
	sys.Target.Expect(2, 2)
}

// wantAdmitted checks that exactly n submissions were new, and that the rest were refused so.
func wantAdmitted(t *testing.T, replies []*harness.Reply, n, status int, code string) (admitted []harness.Operation) {
	t.Helper()
	for _, reply := range replies {
		if reply.Status == http.StatusCreated {
			admitted = append(admitted, reply.Operation())
			continue
		}
		reply.WantProblem(status, code)
		if status == http.StatusTooManyRequests && reply.Header.Get("Retry-After") == "" {
			t.Errorf("the refusal has no Retry-After: %s", reply)
		}
	}
	if len(admitted) != n {
		t.Fatalf("%d operations were admitted, want %d", len(admitted), n)
	}
	return admitted
}

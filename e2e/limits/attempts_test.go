package limits_test

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/budget"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestReplaysAndClicksAddNoAttempts(t *testing.T) {
	t.Parallel()
	for end, first := range map[string]harness.Fault{"failed": harness.Status(http.StatusTooManyRequests), "unknown": harness.Drop} {
		t.Run(end, func(t *testing.T) {
			t.Parallel()
			sys := budget.Setup{Tool: budget.IdempotencyKey, Budget: "attempts: 3, backoff: 300ms"}.Start(t)
			operator := sys.SignIn(harness.Operator)
			sys.Target.OnWrite(first)
			sys.Target.Always(harness.IsWrite, harness.Status(http.StatusTooManyRequests))
			click := operator.Get("/targets").Form("helpdesk/pause") // For its CSRF token.
			op := sys.Open("op-1")
			click.Action = sys.URL + op.Path() + "/reconcile"
			click.Set("digest", op.Digest)
			pester := func() bool {
				if page := click.Submit(); page.Status != http.StatusSeeOther {
					page.Want(http.StatusConflict)
				}
				op = sys.Helper.Post(budget.Intent("op-1", "")).Want(http.StatusOK).Operation()
				return op.State == end && op.Attempts.Used >= 3
			}
			harness.Eventually(t, "the attempts to be spent", pester)
			for range 5 {
				pester()
			}
			sys.FileNote("later")
			op = sys.Helper.Get("op-1")
			if op.State != end || op.Attempts.Used != 3 {
				t.Errorf("the operation is %+v", op)
			}
			sys.Target.Expect(3, 0)
		})
	}
}

func TestRefusalIsNotRetried(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{Tool: budget.IdempotencyKey + budget.Lookup}.Start(t)
	for i, status := range []int{http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound} {
		sys.Target.OnWrite(harness.Status(status))
		id := sys.Open(strconv.Itoa(status)).OperationID
		if op := sys.WantEnd(id, "failed", "refused", 1); op.Next.Action != "stop" || !strings.Contains(op.Error.Message, id) {
			t.Errorf("the refused operation is %+v", op)
		}
		sys.Target.Expect(i+1, 0)
	}
}

func TestOutcomeRulesOfTheToolGoBeforeThoseOfTheTarget(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{
		Tool: `outcomes: [{when: response.status == 409, is: refused, message: "Tool: {{ response.json.why }}"}]`,
		Target: `outcomes: [
      {when: "response.status in [200, 409]", is: refused, message: "Target: {{ response.json.why }}"},
      {when: response.status == 503, is: retry, message: Down for maintenance.},
      {when: response.status == 418 && response.json.missing, is: refused}]`,
	}.Start(t)
	for status, want := range map[int]string{http.StatusConflict: "Tool: locked", http.StatusOK: "Target: locked"} {
		sys.Target.OnWrite(harness.Respond(status, `{"why": "locked"}`))
		if op := sys.WantEnd(sys.Open(strconv.Itoa(status)).OperationID, "failed", "refused", 1); op.Error.Message != want {
			t.Errorf("status %d gives the message %q, want %q", status, op.Error.Message, want)
		}
	}

	sys.Target.OnWrite(harness.Status(http.StatusServiceUnavailable))
	sys.Open("retried")
	sys.SignIn(harness.Operator).Open(sys.WantEnd("retried", "succeeded", "", 2)).WantText("Down for maintenance.")

	sys.Target.OnWrite(harness.Respond(http.StatusTeapot, `{}`))
	sys.Open("broken-rule")
	sys.Helper.Await("broken-rule", "unknown")
	sys.Target.Expect(5, 1)
}

func TestHungTargetLeavesTheOutcomeUnknownPastTheDeadline(t *testing.T) {
	t.Parallel()
	// The first try outlasts the deadline, so the key allows no second.
	sys := budget.Setup{Target: "timeout: 4s", Tool: budget.IdempotencyKey, Budget: "deadline: 3s, backoff: 20ms"}.Start(t)
	sys.Target.Always(harness.IsWrite, harness.StoreThen(harness.Hang))
	sys.AwaitEvent(sys.Open("op-1"), "needs_operator")

	op := sys.Helper.Get("op-1")
	if op.State != "unknown" || op.Effect != "unknown" || op.Attempts.Used != 1 || !slices.Contains(sys.Events(op), "attempt_unknown") {
		t.Errorf("the operation is %+v, with events %v", op, sys.Events(op))
	}
	sys.SignIn(harness.Operator).Open(op).WantText("the deadline has passed")
	sys.Target.Expect(1, 1)
}

func TestDeadlineEndsWhatIsKnownNotToHaveHappened(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{Budget: "deadline: 1m"}.Start(t)
	sys.Target.OnWrite(harness.Status(http.StatusTooManyRequests, "Retry-After", "3600"))
	sys.AwaitEvent(sys.Open("throttled"), "attempt_retry")
	sys.Advance(time.Minute)
	sys.WantEnd("throttled", "failed", "deadline_exceeded", 1)
	sys.Open("held")
	sys.Advance(time.Minute)
	sys.WantEnd("held", "failed", "deadline_exceeded", 0)
	sys.Target.Expect(1, 0)
}

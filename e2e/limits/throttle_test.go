package limits_test

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/budget"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestThrottleHoldsTheWholeTargetOnEveryReplica(t *testing.T) {
	t.Parallel()
	const wait = 2 * time.Second
	// A date has whole seconds, so it is rounded up.
	until := func() time.Time { return time.Now().Add(wait + time.Second) }
	sys := budget.Setup{
		Tool:   `outcomes: [{when: response.status == 403, is: retry, retry_after: 'timestamp(int(response.headers["x-reset"]))'}]`,
		Target: `outcomes: [{when: response.status == 503, is: retry, retry_after: 'duration("2s")'}]`,
	}.Start(t)
	second := sys.TwoReplicas()[1]
	for id, throttle := range map[string]harness.Fault{
		"seconds": harness.Status(http.StatusTooManyRequests, "Retry-After", "2"),
		"date": func(x *harness.Exchange) {
			harness.Status(http.StatusTooManyRequests, "Retry-After", until().UTC().Format(http.TimeFormat))(x)
		},
		"tool-rule": func(x *harness.Exchange) {
			harness.Status(http.StatusForbidden, "X-Reset", strconv.FormatInt(until().Unix(), 10))(x)
		},
		"target-rule": harness.Status(http.StatusServiceUnavailable),
	} {
		before := len(sys.Target.Requests())
		sys.Target.OnWrite(throttle)
		sys.AwaitEvent(sys.Open(id), "attempt_retry")
		second.Post(budget.Intent(id+"-next", "")).Want(http.StatusCreated)
		sys.WantEnd(id, "succeeded", "", 2)
		sys.WantEnd(id+"-next", "succeeded", "", 1)
		wantSilence(t, sys.Target.Requests()[before:], wait)
	}
	sys.Target.Expect(12, 8)
}

// wantSilence checks that more requests followed the first, and none within wait of it.
func wantSilence(t *testing.T, requests []harness.Request, wait time.Duration) {
	t.Helper()
	if gap := requests[1].At.Sub(requests[0].At); gap < wait {
		t.Errorf("%s %s came %s after the target asked for %s", requests[1].Method, requests[1].URI, gap, wait)
	}
}

func TestThrottleHoldsLookupsAndIsSetByThem(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{Tool: budget.Lookup}.Start(t)
	sys.Target.OnWrite(harness.StoreThen(harness.Status(http.StatusServiceUnavailable, "Retry-After", "2")))
	sys.Target.OnRead(harness.Status(http.StatusTooManyRequests, "Retry-After", "2"))
	sys.Open("op-1")
	sys.WantEnd("op-1", "succeeded", "", 1)
	wantSilence(t, sys.Target.Requests(), 2*time.Second)
	wantSilence(t, sys.Target.Reads(), 2*time.Second)
	sys.Target.Expect(1, 1)
}

func TestThrottleHoldsObjectReadsAndIsSetByThem(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{}.Start(t)
	ticket := harness.Params{"id": sys.Target.Seed(harness.Params{"title": "Printer"})}
	sys.Target.OnRead(harness.Status(http.StatusTooManyRequests, "Retry-After", "3600"))
	for range 3 {
		reply := sys.Helper.Submit("op-1", "close", ticket).WantProblem(http.StatusServiceUnavailable, "unavailable")
		if wait, _ := strconv.Atoi(reply.Header.Get("Retry-After")); wait < 3000 {
			t.Errorf("the agent is told to wait %d seconds of the target's hour", wait)
		}
	}
	sys.Open("write")
	sys.Helper.Create("read", "read", ticket)
	sys.FileNote("later")
	sys.SignIn(harness.Operator).Get("/targets").WantText("Asked us to wait")
	if requests := sys.Target.Requests(); len(requests) != 1 {
		t.Errorf("the throttled target received %+v", requests)
	}
}

package recovery_test

import (
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/faulty"
	"github.com/countersign/countersign/e2e/internal/harness"
)

// startOutage runs a system whose target refuses connections until the returned function is called.
func startOutage(t *testing.T, settings string, lines ...string) (r *faulty.Rig, comeBack func()) {
	t.Helper()
	address := harness.FreeAddr(t)
	config := harness.Edit(faulty.Config("1h", lines...), `"${TARGET_URL}"`, `"${RELAY_URL}", `+settings)
	sys := harness.New(t, harness.Edit(config, "timeout: 2s", "timeout: 90s"))
	sys.Env["RELAY_URL"] = "http://" + address
	return faulty.Serve(t, sys), func() {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		relay := &http.Server{Handler: sys.TargetProxy(), ReadHeaderTimeout: time.Minute}
		go func() { _ = relay.Serve(listener) }()
		t.Cleanup(func() { _ = relay.Close() })
	}
}

func TestOutageSpendsNoAttemptsAndItsBacklogDrainsAtFullConcurrency(t *testing.T) {
	t.Parallel()
	const backlog, concurrency = 40, 4
	// With no retries allowed, anything that counted as one would wait for ever.
	r, comeBack := startOutage(t, "concurrency: 4, retry_budget: {ratio: 0, per_minute: 1}", "budget: {attempts: 1}")
	r.Submit("op-0")
	r.AwaitOnTargetsPage("unreachable for").WantText("Why work waits", "connection refused")
	for i := 1; i < backlog; i++ {
		r.Submit(fmt.Sprint("op-", i))
	}
	if op := r.Helper.Get("op-0"); op.State != "queued" || op.Attempts.Used != 0 {
		t.Errorf("during the outage: %+v", op)
	}
	if tried := r.CountEvents("attempt_started"); tried != 1 {
		t.Errorf("%d attempts began, and only the one that found the outage should have", tried)
	}

	gate := r.Target.Gate()
	r.Target.OnWrite(harness.Answer)
	r.Target.Always(harness.IsWrite, gate.Then(harness.Answer))
	comeBack()
	gate.Await(concurrency)
	gate.Release()
	for i := range backlog {
		if op := r.Helper.Await(fmt.Sprint("op-", i), "succeeded"); op.Attempts.Used != 1 {
			t.Errorf("after the outage: %+v", op)
		}
	}
	r.Target.Expect(backlog, backlog)
	r.Operator.Get("/targets").WantText("Ready to send")
}

func TestDeadlineStillEndsWorkThatWaitsThroughAnOutage(t *testing.T) {
	t.Parallel()
	r, _ := startOutage(t, "concurrency: 1", "budget: {attempts: 3, deadline: 2s, backoff: 100ms}")
	r.Submit("late")
	if op := r.Helper.Await("late", "failed"); op.Error.Code != "deadline_exceeded" || op.Attempts.Used != 0 || op.Effect != "none" {
		t.Errorf("got %+v", op)
	}
	r.Target.ExpectUntouched()
}

func TestRetryAfterAsATimeSince1970HoldsOnlyUntilThen(t *testing.T) {
	t.Parallel()
	r := faulty.Start(t, faulty.Config("1h", faulty.QuickRetries))
	op := r.Submit("epoch", func(x *harness.Exchange) {
		harness.Status(http.StatusTooManyRequests, "Retry-After", strconv.FormatInt(time.Now().Unix()+2, 10))(x)
	})
	r.Helper.Await("epoch", "succeeded")
	r.WantCounts(op, 2, 1)
}

func TestHoldIsLiftedByAnOperatorOrANewURL(t *testing.T) {
	t.Parallel()
	config := faulty.Config("1h", faulty.QuickRetries)
	r := faulty.Start(t, config)
	forADay := harness.Status(http.StatusTooManyRequests, "Retry-After", "86400")

	op := r.Submit("lifted", forADay)
	lift := r.AwaitOnTargetsPage("asked us to wait until").Form("helpdesk/lift").Set("comment", "The quota was raised.")
	if r.SignIn(harness.Auditor).Get("/targets").Offers("helpdesk/lift") {
		t.Error("an auditor is offered the lifting of a hold")
	}
	r.WantCounts(op, 1, 0)
	lift.Submit().Want(http.StatusSeeOther)
	r.Helper.Await("lifted", "succeeded")
	r.WantCounts(op, 2, 1)
	r.Operator.Get("/audit").WantText("The hold on the target helpdesk was lifted.")

	op = r.Submit("moved", forADay)
	r.AwaitOnTargetsPage("asked us to wait until")
	r.Reconfigure(harness.Edit(config, "${TARGET_URL}", strings.Replace(r.Target.URL, "127.0.0.1", "localhost", 1)))
	r.Helper.Await("moved", "succeeded")
	r.WantCounts(op, 2, 1)
}

func TestLookupsThatHangLeaveASlotForANewWrite(t *testing.T) {
	t.Parallel()
	config := harness.Edit(faulty.Config("1h", faulty.Lookup(faulty.MatchMarker), faulty.QuickRetries), "timeout: 2s", "timeout: 90s, concurrency: 4")
	r := faulty.Start(t, config)
	gate := r.Target.Gate()
	r.Target.Always(harness.IsLookup, gate.Then(harness.Answer))
	var lost []harness.Operation
	for i := range 12 {
		lost = append(lost, r.Submit(fmt.Sprint("lost-", i), harness.StoreThenDrop))
	}
	gate.Await(3)

	r.Submit("new")
	r.WantCounts(r.Helper.Await("new", "succeeded"), 1, 1)
	gate.Release()
	for _, op := range lost {
		r.WantCounts(r.Helper.Await(op.OperationID, "succeeded"), 1, 1)
		if !slices.Contains(r.Events(op), "lookup_hit") {
			t.Errorf("%s: %v", op.OperationID, r.Events(op))
		}
	}
}

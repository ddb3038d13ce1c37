package recovery_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/expect"
	"github.com/countersign/countersign/e2e/internal/faulty"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestLostAnswerOnAWarmConnectionIsResentOnceUnderItsKey(t *testing.T) {
	t.Parallel()
	config := faulty.Config("1h", faulty.IdempotencyKey, faulty.QuickRetries)
	for name, config := range map[string]string{"with a body": config, "with none": harness.Edit(config, faulty.RequestBody, "")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := faulty.Start(t, config)
			r.Target.HonourKeys()
			// A connection stays warm only briefly, so a loaded machine may need several rounds.
			for round := 1; round <= 20; round++ {
				r.Helper.Await(r.Submit(fmt.Sprint("warm-", round)).OperationID, "succeeded")
				op := r.Helper.Await(r.Submit(fmt.Sprint("lost-", round), harness.StoreThenDrop).OperationID, "succeeded")
				r.Target.Expect(3*round, 2*round)
				if op.Attempts.Used != 2 || op.ResultField("ticket") != fmt.Sprint(2*round) {
					t.Fatalf("the resent operation is %+v", op)
				}
				writes := r.Target.Writes()[3*round-3:]
				expect.ExactResend(t, writes[1], writes[2])
				if writes[0].Conn == writes[1].Conn {
					return
				}
			}
			t.Error("no connection was ever reused")
		})
	}
}

func TestLookupComesBeforeAResendWhoseKeyTheTargetForgot(t *testing.T) {
	t.Parallel()
	r := faulty.Start(t, faulty.Config("1h", faulty.IdempotencyKey, faulty.Lookup(faulty.MatchMarker), faulty.QuickRetries))
	r.Target.HonourKeys()
	op := r.Submit("forgotten", harness.StoreThen(func(x *harness.Exchange) {
		r.Target.ForgetKeys()
		harness.Drop(x)
	}))
	r.Helper.Await("forgotten", "succeeded")
	r.WantCounts(op, 1, 1)
}

func TestNothingIsResentAfterTheKeysRetention(t *testing.T) {
	t.Parallel()
	// The key is good for one second, and the backoff is at least two.
	r := faulty.Start(t, faulty.Config("1s", harness.Edit(faulty.IdempotencyKey, "24h", "4s"), "budget: {backoff: 4s}"))
	op := r.Submit("aged", harness.StoreThenDrop)
	r.AwaitOperator(op).WantText("the target may have forgotten the idempotency key")
	r.WantCounts(op, 1, 1)
}

func TestResendAfterACredentialRotatesKeepsItsKeyAndBody(t *testing.T) {
	t.Parallel()
	r := faulty.Start(t, faulty.Config("1h", faulty.IdempotencyKey, faulty.SlowRetries))
	r.Target.HonourKeys()
	op := r.Submit("rotated", harness.StoreThenDrop)
	r.Helper.Await("rotated", "unknown")
	r.Env["TARGET_TOKEN"] = "rotated-token-for-tests"
	r.Restart()
	r.Reconcile(op)
	r.Helper.Await("rotated", "succeeded")

	r.WantCounts(op, 2, 1)
	writes := r.Target.Writes()
	expect.ExactResend(t, writes[0], writes[1])
	if got := writes[1].Header.Get("Authorization"); got != "Bearer rotated-token-for-tests" {
		t.Errorf("the resend carried %q", got)
	}
}

func TestDroppedRequestIsSentAgainOnlyAfterTheQuietTime(t *testing.T) {
	t.Parallel()
	r := faulty.Start(t, faulty.Config("2s", faulty.Lookup(faulty.MatchMarker, "conclusive: true"), faulty.QuickRetries))
	before := time.Now()
	op := r.Submit("dropped", harness.Drop)
	r.Helper.Await("dropped", "succeeded")
	r.WantCounts(op, 2, 1)
	r.AwaitEvent(op, "absence_proven")

	quietUntil := before.Add(4 * time.Second) // The timeout and the quiet time.
	if lookups := r.Target.Reads(); lookups[len(lookups)-1].At.Before(quietUntil) || r.Target.Writes()[1].At.Before(quietUntil) {
		t.Errorf("absence was taken as proven before %s: %+v", quietUntil, r.Target.Requests())
	}
}

func TestReconfiguredTargetProvesNoAbsenceAndGetsNoResend(t *testing.T) {
	t.Parallel()
	r := faulty.Start(t, faulty.Config("1s", faulty.IdempotencyKey, faulty.Lookup(faulty.MatchMarker, "conclusive: true"), faulty.SlowRetries))
	r.Target.Always(harness.IsLookup, harness.Status(http.StatusBadGateway))
	op := r.Submit("moved", harness.StoreThenDrop)
	r.Helper.Await("moved", "unknown")
	r.AwaitQuiet(op)
	r.AwaitEvent(op, "lookup_inconclusive")

	elsewhere := harness.NewTarget(t)
	r.Env["TARGET_URL"] = elsewhere.URL
	r.Restart()
	r.Reconcile(op)
	r.AwaitEvent(op, "lookup_miss")
	page := r.AwaitOperator(op).WantText("reconfigured after the request was sent", "An operator must decide")
	if slices.Contains(r.Events(op), "absence_proven") {
		t.Error("a miss at another URL was taken as proof")
	}
	faulty.SettleForm(page, "applied").Submit().Want(http.StatusSeeOther)
	r.Helper.Await("moved", "succeeded")
	r.WantCounts(op, 1, 1)
	elsewhere.Expect(0, 0)
}

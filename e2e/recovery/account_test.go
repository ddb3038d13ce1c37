package recovery_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"testing"

	"github.com/countersign/countersign/e2e/internal/faulty"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestAcceptedWriteIsNeverProvenAbsent(t *testing.T) {
	t.Parallel()
	r := faulty.Start(t, faulty.Config("0s", faulty.Lookup(faulty.MatchMarker, "conclusive: true"), faulty.QuickRetries))
	op := r.Submit("job", harness.Status(http.StatusAccepted))
	r.AwaitOperator(op).WantText("the target accepted the request")
	r.WantCounts(op, 1, 0)

	var sent harness.Params
	if err := json.Unmarshal([]byte(r.Target.Writes()[0].Body), &sent); err != nil {
		t.Fatal(err)
	}
	r.Target.Seed(sent)
	r.Reconcile(op)
	r.WantCounts(r.Helper.Await("job", "succeeded"), 1, 1)
}

func TestDoubtIsNotResolvedAgainstAnotherAccount(t *testing.T) {
	t.Parallel()
	config := harness.Edit(faulty.Config("0s", faulty.IdempotencyKey, faulty.Lookup(faulty.MatchMarker, "conclusive: true"), faulty.SlowRetries), "headers: {", "headers: {X-Account: first, ")
	config = harness.Edit(config, "targets:\n", "targets:\n"+`  second: {url: "${TARGET_URL}", headers: {X-Account: second}, timeout: 2s, quiet: 0s}`+"\n")
	for name, changed := range map[string]string{
		"the tool's target": harness.Edit(config, "target: helpdesk", "target: second"),
		"a header":          harness.Edit(config, "X-Account: first", "X-Account: second"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := faulty.Start(t, config)
			isSecond := func(q harness.Request) bool { return q.Header.Get("X-Account") == "second" }
			r.Target.Always(func(q harness.Request) bool { return harness.IsLookup(q) && !isSecond(q) }, harness.Status(http.StatusBadGateway))
			r.Target.Always(func(q harness.Request) bool { return harness.IsLookup(q) && isSecond(q) }, harness.Respond(http.StatusOK, "[]"))
			op := r.Submit("moved", harness.StoreThenDrop)
			r.Helper.Await("moved", "unknown")

			r.Reconfigure(changed)
			r.Reconcile(op)
			r.AwaitOperator(op).WantText("reconfigured after the request was sent")
			r.WantCounts(op, 1, 1)
			if slices.ContainsFunc(r.Target.Writes(), isSecond) {
				t.Error("the second account got a write")
			}
		})
	}
}

func TestRotatedCredentialDoesNotStopRecovery(t *testing.T) {
	t.Parallel()
	r := faulty.Start(t, faulty.Config("1h", faulty.IdempotencyKey, faulty.SlowRetries))
	r.Target.HonourKeys()
	op := r.Submit("rotated", harness.StoreThenDrop)
	r.Helper.Await("rotated", "unknown")
	r.Env["TARGET_TOKEN"] = "the-next-token-for-tests"
	r.Restart()
	r.Reconcile(op)
	r.WantCounts(r.Helper.Await("rotated", "succeeded"), 2, 1)
}

package deploy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/faulty"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func renameTarget(config string) string { return strings.ReplaceAll(config, "helpdesk", "servicedesk") }

func TestWriteInFlightWhenItsTargetIsRenamedIsStillFound(t *testing.T) {
	t.Parallel()
	config := harness.Edit(faulty.Config("1h", faulty.Lookup(faulty.MatchMarker), faulty.QuickRetries), "timeout: 2s", "timeout: 10s")
	r := faulty.Start(t, config)
	gate := r.Target.Gate()
	op := r.Submit("in-flight", harness.StoreThen(gate.Then(harness.Drop)))
	gate.Await(1)
	r.Replica.Kill()
	gate.Release()
	r.Tamper(`DELETE FROM replicas`) // As when the lease outlasts all memory of the old configuration.

	r.Configure(renameTarget(config))
	r.Serve()
	r.Advance(15 * time.Second) // The lease.
	r.Helper.Await("in-flight", "succeeded")
	r.WantCounts(op, 1, 1)
}

func TestResourceStaysHeldWhenItOrItsTargetIsRenamed(t *testing.T) {
	t.Parallel()
	config := faulty.Config("1h", "resource: queue", "serialize: true")
	for name, renamed := range map[string]string{"target": renameTarget(config), "resource": harness.Edit(config, "resource: queue", "resource: queues/1")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := faulty.Start(t, config)
			first := r.Submit("first", harness.StoreThenDrop)
			r.AwaitOperator(first)
			second := r.Submit("second")

			r.Configure(renamed)
			r.Restart()
			r.Helper.AwaitThat("second", func(op harness.Operation) bool { return op.Revision == 2 })
			r.Submit("third")
			r.Restart() // Whatever had been claimed has now been sent.
			r.Target.Expect(1, 1)

			faulty.SettleForm(r.Operator.Open(first), "applied").Submit()
			r.Helper.Await("second", "succeeded")
			r.WantCounts(second, 1, 1)
		})
	}
}

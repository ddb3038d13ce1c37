package recovery_test

import (
	"testing"

	"github.com/countersign/countersign/e2e/internal/faulty"
	"github.com/countersign/countersign/e2e/internal/harness"
)

// The lookup's lease is three minutes, which is longer than the test waits.
func TestLookupThatAStopCutsShortIsMadeAgainAtOnce(t *testing.T) {
	t.Parallel()
	config := harness.Edit(faulty.Config("1h", faulty.Lookup(faulty.MatchMarker), faulty.QuickRetries), "timeout: 2s", "timeout: 1m")
	r := faulty.Start(t, config)
	r.Target.On(faulty.LookupsOf("lost"), harness.Hang)
	op := r.Submit("lost", harness.StoreThenDrop)
	r.Target.Await(1, faulty.LookupsOf("lost"))

	r.Restart()

	r.Helper.Await("lost", "succeeded")
	r.WantCounts(op, 1, 1)
}

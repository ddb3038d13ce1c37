package recovery_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/faulty"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestWriteThatLandsAfterTheLeaseIsFoundAndNotResent(t *testing.T) {
	t.Parallel()
	r := faulty.Start(t, faulty.Config("1h", faulty.Lookup(faulty.MatchMarker, "conclusive: true"), faulty.QuickRetries))
	late := r.Target.Gate()
	op := r.Submit("late", late.StoreLate)
	late.Await(1)
	r.AwaitEvent(op, "lookup_miss")
	r.Advance(faulty.Lease)
	r.WantUnknown(op)
	r.WantCounts(op, 1, 0)

	form := r.Operator.Open(op).Form("reconcile")
	late.Release()
	form.Submit() // It only saves the backoff, and is refused if a lookup got there first.
	r.Helper.Await("late", "succeeded")
	r.WantCounts(op, 1, 1)
}

func TestLateAnswerFromAFrozenReplicaCorrectsAFinalState(t *testing.T) {
	t.Parallel()
	sys := harness.New(t, faulty.Config("1s", faulty.QuickRetries))
	database := sys.ProxyDatabase()
	r := faulty.Serve(t, sys)
	// The replica freezes with the answer in hand, as it tries to store it.
	frozen := make(chan struct{})
	database.DropStatement(func(s harness.Statement) bool {
		if !strings.Contains(s.SQL, "INSERT INTO history") || len(r.Target.Tickets()) == 0 {
			return false
		}
		r.Replica.Freeze()
		close(frozen)
		return true
	})
	go r.Helper.Submit("frozen", "open", harness.Params{"title": "frozen"}) // The freeze may hold up its reply.
	select {
	case <-frozen:
	case <-time.After(harness.Patience):
		t.Fatal("the replica never tried to store the answer")
	}

	sys.BypassProxy()
	second := sys.AddReplica()
	r.Helper, r.Operator = r.Helper.On(second), r.Operator.On(second)
	r.Advance(faulty.Lease)
	op := r.Helper.Await("frozen", "unknown")
	r.AwaitEvent(op, "lease_lapsed")
	faulty.SettleForm(r.AwaitQuiet(op), "not_applied").Submit().Want(http.StatusSeeOther)
	r.Helper.Await("frozen", "failed")

	r.Replica.Thaw()
	op = r.Helper.AwaitThat("frozen", func(op harness.Operation) bool { return op.State == "succeeded" })
	if op.Effect != "applied" || op.ResultField("ticket") != "1" || op.Error.Code != "" {
		t.Errorf("the corrected operation is %+v", op)
	}
	r.Operator.Open(op).WantText("This corrects the state, which was failed.")
	r.WantCounts(op, 1, 1)
}

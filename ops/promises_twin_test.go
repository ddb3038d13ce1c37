package ops_test

import (
	"testing"
	"time"

	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/worker"
)

func TestTwinNeedsApprovalWhileAResendIsInFlight(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	submit := func(id string) *lifecycle.Operation {
		o, _, err := r.service.Submit(ctx, agent, lifecycle.Intent{OperationID: id, Tool: "keyed", Params: content{title: "a"}.params()})
		must(err)
		return o
	}
	claim := func() *worker.Work {
		must(r.advance(ctx, time.Minute))
		work, err := r.claim(ctx, firstTarget)
		must(err)
		if len(work) != 1 {
			t.Fatalf("claimed %d operations, want 1", len(work))
		}
		return work[0]
	}

	submit("first")
	r.target.expect(answerLost, time.Time{})
	w := claim()
	must(r.record(ctx, w, r.send(ctx, w)))
	resend, err := r.reconcile(ctx, claim())
	must(err)
	if resend == nil {
		t.Fatal("no resend began")
	}
	if twin := submit("second"); twin.State != lifecycle.Pending {
		t.Errorf("the twin is %s, want pending", twin.State)
	}
}

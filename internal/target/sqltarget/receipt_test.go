package sqltarget_test

import (
	"testing"
	"time"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/testing/pgrelay"
)

func (r *rig) wantFinding(call *catalog.Call, match target.Match, result string) {
	r.t.Helper()
	if found := call.LookUp(r.t.Context(), true); found.Match != match || string(found.Result) != result {
		r.t.Errorf("got %+v, want %s with the result %q", found, match, result)
	}
}

// delayCommit cuts the client off at its next COMMIT, which stays on the wire until deliver is called.
func (r *rig) delayCommit() (deliver func()) {
	released := make(chan struct{})
	r.before("COMMIT", func(s pgrelay.Statement) {
		s.HangUp()
		<-released
	})
	return func() { close(released) }
}

func TestALookupWaitsForATransactionInFlight(t *testing.T) {
	t.Parallel()
	r := newRig(t, products)
	tool := r.tool(order)
	r.wantFinding(r.call(tool, `{}`), target.Miss, "")
	call, deliver := r.call(tool, `{}`), r.delayCommit()
	r.wantAnswer(r.send(call), target.Unknown, "COMMIT was not confirmed")
	go func() {
		defer deliver()
		for t.Context().Err() == nil && r.text(`SELECT count(*) FROM pg_stat_activity WHERE usename = current_user AND wait_event_type = 'Lock'`) == "0" {
			time.Sleep(5 * time.Millisecond)
		}
	}()
	r.wantFinding(call, target.Hit, `[{"product":1}]`)
	r.want(orders, "1")
}

func TestTheServerEndsATransactionWhoseCommitNeverComes(t *testing.T) {
	t.Parallel()
	r := newRigWith(t, products, "unguessable", 2*time.Second)
	tool := r.tool(order)
	r.wantFinding(r.call(tool, `{}`), target.Miss, "")
	call, deliver := r.call(tool, `{}`), r.delayCommit()
	r.wantAnswer(r.send(call), target.Unknown, "")
	r.wantFinding(call, target.Miss, "")
	deliver()
	r.wantAnswer(r.send(call.NextAttempt()), target.Applied, "")
	r.want(orders, "1")
}

func TestAFenceStopsEveryEarlierAttemptAndNoLaterOne(t *testing.T) {
	t.Parallel()
	r := newRig(t, products)
	first := r.call(r.tool(teaRows+order), `{}`)
	second := first.NextAttempt()
	r.before("BEGIN", func(pgrelay.Statement) { r.wantFinding(second, target.Miss, "") })
	r.wantAnswer(r.send(second), target.Retry, "fenced")
	r.wantFinding(first, target.Miss, "") // A slow lookup must not lower the fence.
	r.wantAnswer(r.send(first), target.Retry, "fenced")
	r.wantAnswer(r.send(second), target.Retry, "fenced")
	r.want(orders, "0")

	third := second.NextAttempt()
	r.wantAnswer(r.send(third), target.Applied, `[{"product":1}]`)
	r.exec(`UPDATE products SET price = 1`)
	r.wantAnswer(r.send(third.NextAttempt()), target.Applied, `[{"product":1}]`)
	r.wantFinding(first, target.Hit, `[{"product":1}]`)
	r.want(orders, "1")
}

func TestAToolsOwnLookupFindsAWriteWhoseReceiptIsGone(t *testing.T) {
	t.Parallel()
	r := newRig(t, `CREATE TABLE notes (id serial, ref text)`)
	tool := r.tool(`
sql: {statement: "INSERT INTO notes (ref) VALUES ($1) RETURNING id", args: ["{{ op.marker }}"]}
result: "{{ item[0].id }}"
lookup: {sql: {statement: SELECT * FROM notes}, match: item.ref == op.marker}`)
	call := r.call(tool, `{}`)
	r.wantAnswer(r.send(call), target.Applied, "1")
	r.exec(`DELETE FROM countersign_receipts`)
	r.wantFinding(call, target.Hit, "1")
	r.wantFinding(r.call(tool, `{}`), target.Miss, "")
}

func TestAReceiptAnswersOnlyForTheParametersThatWereWritten(t *testing.T) {
	t.Parallel()
	r := newRig(t, products)
	tool := r.tool(`sql: {statement: "INSERT INTO orders (product) VALUES ($1) RETURNING product", args: ["{{ params.product }}"]}`)
	first, other := r.call(tool, `{"product":1}`), r.call(tool, `{"product":2}`)
	other.Input.Marker = first.Input.Marker
	r.wantAnswer(r.send(first), target.Applied, `[{"product":1}]`)
	for _, result := range []string{`[{"product":1}]`, ""} {
		r.wantAnswer(r.send(other.NextAttempt()), target.Unknown, "other parameters")
		if found := other.LookUp(t.Context(), true); found.Match != target.Inconclusive || !found.IsOtherWrite {
			t.Errorf("the lookup found %+v", found)
		}
		r.wantFinding(first, target.Hit, result)
		r.wantAnswer(r.send(first.NextAttempt()), target.Applied, result)
		r.erase(tool, first.Input.Marker)
	}
	r.want(`SELECT string_agg(product::text, ' ') FROM orders`, "1")
}

func (r *rig) erase(tool *catalog.Tool, markers ...string) {
	r.t.Helper()
	r.must(tool.Target.Client.(target.ReceiptKeeper).EraseReceipts(r.t.Context(), markers))
}

func TestAReceiptOfAnEarlierReleaseCountsUnlessItIsOlderThanTheParameters(t *testing.T) {
	t.Parallel()
	r := newRig(t, products)
	tool := r.tool(order)
	r.erase(tool, "none") // There is no table yet.
	fenced, call := r.call(tool, `{}`), r.call(tool, `{}`)
	r.wantFinding(fenced, target.Miss, "")
	r.exec(`INSERT INTO countersign_receipts VALUES ('` + call.Input.Marker + `', 1, '[{"product":3}]', now() - interval '1 hour')`)
	call.Input.RevisedAt = time.Now().Add(-2 * time.Hour)
	r.wantFinding(call, target.Hit, `[{"product":3}]`)

	r.erase(tool, call.Input.Marker, fenced.Input.Marker)
	r.wantFinding(call, target.Hit, "null")
	r.wantFinding(fenced, target.Miss, "")

	call.Input.RevisedAt = time.Now()
	r.wantAnswer(r.send(call.NextAttempt()), target.Unknown, "an earlier release")
	r.want(orders, "0")
}

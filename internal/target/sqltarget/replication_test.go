package sqltarget_test

import (
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/target/sqltarget"
)

// It is not parallel, since the publication covers the other tests' schemas too.
func TestTheReceiptsAreNotCreatedInAPublication(t *testing.T) {
	r := newRig(t, products)
	r.execAsAdmin(`CREATE PUBLICATION warehouse FOR ALL TABLES`)
	defer r.execAsAdmin(`DROP PUBLICATION warehouse`)
	tool := r.tool(order)
	r.wantAnswer(r.send(r.call(tool, `{}`)), target.Refused, "subscribers of the publication warehouse")
	r.wantFinding(r.call(tool, `{}`), target.Inconclusive, "")
	r.want(`SELECT to_regclass('countersign_receipts') IS NULL`, "true")

	setup, err := tool.Target.Client.(*sqltarget.Client).CheckReceipts(t.Context())
	if !strings.Contains(setup, "on every subscriber first") {
		t.Fatalf("the advice is %q (%v)", setup, err)
	}
	r.exec(setup)
	r.wantAnswer(r.send(r.call(tool, `{}`)), target.Applied, "")
	r.want(orders, "1")
}

func TestAReadOnlyDatabaseIsAnOutageOnlyForWrites(t *testing.T) {
	t.Parallel()
	r := newRig(t, products+`ALTER ROLE current_user SET default_transaction_read_only = on`)
	write, read := r.tool(order), r.tool("kind: read\nsql: {statement: SELECT 1 AS one}")
	answer := r.send(r.call(write, `{}`))
	r.wantAnswer(answer, target.NotSent, "read_only")
	if answer.Outage == "" || write.Target.Client.Probe(t.Context()).Outage == "" || read.Target.Client.Probe(t.Context()).Outage != "" {
		t.Errorf("the answer is %+v, or a probe is wrong", answer)
	}
	r.wantFinding(r.call(write, `{}`), target.Inconclusive, "")
	r.wantAnswer(r.send(r.call(read, `{}`)), target.Applied, `[{"one":1}]`)

	r.execAsAdmin(`ALTER ROLE ` + r.text(`SELECT current_user`) + ` RESET default_transaction_read_only`)
	r.wantAnswer(r.send(r.call(write, `{}`)), target.Applied, "")
	r.want(orders, "1")
}

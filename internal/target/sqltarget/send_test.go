package sqltarget_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/testing/pgrelay"
)

const (
	teaRows  = `object: {sql: {statement: "SELECT id, price FROM products WHERE category = 'tea' ORDER BY id"}, version: response.rows}` + "\n"
	setPrice = teaRows + `sql: {statement: "UPDATE products SET price = 5 WHERE category = 'tea' RETURNING id", max_rows: 10}`
	order    = `sql: {statement: "INSERT INTO orders (product) VALUES (1) RETURNING product"}`

	prices = `SELECT string_agg(price::text, ' ' ORDER BY id) FROM products`
	orders = `SELECT count(*) FROM orders`
)

func TestARefusedStatementChangesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, products)
	for settings, want := range map[string]string{
		`sql: {statement: UPDATE products SET price = 1}`:                                                       "max_rows of 1",
		`sql: {statement: UPDATE products SET price = 1 RETURNING id, max_rows: 2}`:                             "max_rows of 2",
		`sql: {statement: UPDATE products SET price = 0 WHERE id = 1}`:                                          "products_price_check",
		`sql: {statement: INSERT INTO orders (product) VALUES (99)}`:                                            "orders_product_fkey",
		`sql: {statement: UPDATE missing SET price = 1}`:                                                        `"missing" does not exist`,
		`sql: {statement: "UPDATE products SET price = 1 WHERE id = 1 RETURNING id, id"}`:                       `two columns are named "id"`,
		`sql: {statement: "UPDATE products SET price = 1 WHERE id = 1 RETURNING repeat('x', 5000000)"}`:         "max_response",
		order + "\nresult: '{{ item[3] }}'":                                                                     "result cannot be made",
		order + "\noutcomes: [{when: response.count == 1, is: refused, message: 'Not {{ item[0].product }}.'}]": "Not 1.",
		`sql: {statement: UPDATE products SET price = 0 WHERE id = 1}
outcomes: [{when: response.count < 1, is: retry}, {when: response.constraint == "products_price_check", is: refused, message: Too cheap.}]`: "Too cheap.",
		"kind: read\nsql: {statement: 'WITH u AS (UPDATE products SET price = 1) SELECT 1'}":      "read-only transaction",
		"kind: read\nsql: {statement: 'SELECT generate_series(1, 1000000000)'}":                   "max_rows of 1000",
		"kind: read\nsql: {statement: \"SELECT repeat('x', 1000) FROM generate_series(1, 100)\"}": "max_response",
	} {
		answer := r.send(r.call(r.tool(settings), `{}`))
		r.wantAnswer(answer, target.Refused, want)
		if strings.Contains(fmt.Sprint(answer), "4321") {
			t.Errorf("the answer quotes a column that the tool does not return: %+v", answer)
		}
	}
	r.want(prices, "3.10 4.00 9.99")
	r.want(orders, "0")
	r.want(`SELECT count(*) FROM countersign_receipts`, "0")
}

// The other writer runs at READ COMMITTED, just before each step that follows the approval.
func TestNoChangeSlipsBetweenTheComparisonAndTheWrite(t *testing.T) {
	t.Parallel()
	changes := map[string]string{
		"3.20 4.00 9.99":      `UPDATE products SET price = 3.20 WHERE id = 1`,
		"3.10 4.00 9.99 1.00": `INSERT INTO products VALUES (4, 'tea', 1)`,
		"3.10 4.00 9.99":      `UPDATE products SET category = 'tea' WHERE id = 3`,
		"3.10 9.99":           `DELETE FROM products WHERE id = 2`,
	}
	// The second tool writes to another table than it is bound to, so no row lock protects it.
	for settings, statement := range map[string]string{setPrice: "UPDATE products", teaRows + order: "INSERT INTO orders"} {
		for _, step := range []string{"BEGIN", "SELECT id", statement} {
			for after, change := range changes {
				r := newRig(t, products)
				tool := r.tool(settings)
				call := r.call(tool, `{}`)
				r.before(step, func(pgrelay.Statement) { r.exec(change) })
				answer := r.send(call)
				if answer.Outcome == target.Retry {
					answer = r.send(call.NextAttempt())
				}
				r.wantAnswer(answer, target.Stale, "rows have changed")
				r.want(prices, after)
				r.want(orders, "0")
				tool.Target.Client.Close()
				r.must(r.db.Close())
			}
		}
	}
}

func TestARowThatArrivesDuringTheCommitIsLeftAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t, products)
	tool := r.tool(setPrice)
	r.call(tool, `{}`).LookUp(t.Context(), true) // It creates the receipts, with a COMMIT of its own.
	r.before("COMMIT", func(pgrelay.Statement) { r.exec(`INSERT INTO products VALUES (4, 'tea', 1)`) })
	r.wantAnswer(r.send(r.call(tool, `{}`)), target.Applied, `[{"id":1},{"id":2}]`)
	r.want(prices, "5.00 5.00 9.99 1.00")
}

func TestOfTwoWritesBoundToTheSameAbsenceOnlyOneCommits(t *testing.T) {
	t.Parallel()
	r := newRig(t, products)
	tool := r.tool("object: {sql: {statement: SELECT id FROM orders}, version: response.rows, absent: response.count == 0}\n" + order)
	first, second := r.call(tool, `{}`), r.call(tool, `{}`)
	r.call(tool, `{}`).LookUp(t.Context(), true)
	// Neither of the first one's comparisons can see the second, which runs whole just before its COMMIT.
	r.before("COMMIT", func(pgrelay.Statement) { r.wantAnswer(r.send(second), target.Applied, "") })
	r.wantAnswer(r.send(first), target.Retry, "40001")
	r.wantAnswer(r.send(first.NextAttempt()), target.Stale, "")
	r.want(orders, "1")
}

func TestADeadlockIsRetried(t *testing.T) {
	t.Parallel()
	r := newRig(t, products+`CREATE FUNCTION both_rows() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
		UPDATE products SET price = 5 WHERE id = 1;
		WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))) LOOP PERFORM pg_sleep(0.01); END LOOP;
		PERFORM pg_sleep(1.5); -- The other writer's one check for a deadlock passes meanwhile, so this one is the victim.
		UPDATE products SET price = 5 WHERE id = 2;
	END $$`)
	call, other := r.call(r.tool(`sql: {statement: SELECT both_rows()}`), `{}`), r.db.MustBegin()
	other.MustExec(`UPDATE products SET price = 7 WHERE id = 2`)
	var sending sync.WaitGroup
	sending.Go(func() { r.wantAnswer(r.send(call), target.Retry, "40P01") })
	for r.text(`SELECT count(*) FROM products WHERE id = 1 AND xmax <> 0`) == "0" {
		time.Sleep(5 * time.Millisecond)
	}
	other.MustExec(`UPDATE products SET price = 7 WHERE id = 1`)
	r.must(other.Commit())
	sending.Wait()
	r.want(prices, "7.00 7.00 9.99")
}

func TestALockThatIsHeldTooLongIsRetried(t *testing.T) {
	t.Parallel()
	r := newRigWith(t, products, "unguessable", time.Second)
	other := r.db.MustBegin()
	other.MustExec(`LOCK orders`)
	answer := r.send(r.call(r.tool(order), `{}`))
	r.must(other.Rollback())
	r.wantAnswer(answer, target.Retry, "")
	r.want(orders, "0")
}

func TestADeadIdleConnectionCostsNoAttempt(t *testing.T) {
	t.Parallel()
	r := newRig(t, products)
	tool := r.tool(order)
	r.wantAnswer(r.send(r.call(tool, `{}`)), target.Applied, "")
	r.exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = current_user AND application_name = 'countersign'`)
	r.wantAnswer(r.send(r.call(tool, `{}`)), target.Applied, "")
	r.want(orders, "2")
}

func TestFirstWritesCreateTheReceiptsTogether(t *testing.T) {
	t.Parallel()
	r := newRig(t, products)
	tool := r.tool(order)
	var writes sync.WaitGroup
	for range 8 {
		writes.Go(func() { r.wantAnswer(r.send(r.call(tool, `{}`)), target.Applied, "") })
	}
	writes.Wait()
	r.want(orders, "8")
}

func TestARuleCanSayErrored(t *testing.T) {
	t.Parallel()
	r := newRig(t, products)
	answer := r.send(r.call(r.tool(`sql: {statement: UPDATE products SET price = 0 WHERE id = 1}
outcomes: [{when: response.sqlstate == "23514", is: errored}]`), `{}`))
	if answer.Outcome != target.Errored || !answer.ReportsError || !strings.Contains(answer.Excerpt, "products_price_check") {
		t.Errorf("got %+v, want errored in the server's words", answer)
	}
	r.want(prices, "3.10 4.00 9.99")
}

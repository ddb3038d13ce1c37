package sqltarget_test

import (
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/target"
)

func TestBoundRowsSayWhichColumnsAreTheirPrimaryKey(t *testing.T) {
	t.Parallel()
	r := newRig(t, `
		CREATE TABLE payees (number int PRIMARY KEY, iban text);
		CREATE TABLE "Order lines" ("Order" int, line int, payee int, PRIMARY KEY ("Order", line));
		CREATE VIEW payable AS SELECT * FROM payees WHERE iban <> '';
		INSERT INTO payees VALUES (1, 'A'), (2, 'B');
		INSERT INTO "Order lines" VALUES (7, 1, 1), (7, 2, 2)`)
	for query, want := range map[string]string{
		`SELECT iban, number FROM payees ORDER BY iban`:                      "number",
		`SELECT p.number AS payee, iban FROM payees p ORDER BY 1 LIMIT 9`:    "payee",
		`SELECT * FROM payable`:                                              "number",
		`SELECT * FROM "Order lines"`:                                        "Order line",
		`SELECT l.*, iban FROM "Order lines" l, payees WHERE payee = number`: "Order line",
		`SELECT line, payee FROM "Order lines"`:                              "",
		`SELECT generate_series(1, 2) AS number`:                             "",
	} {
		tool := r.tool("object: {sql: {statement: '" + query + "'}, version: response.rows}\nsql: {statement: DELETE FROM payees}")
		object, _, err := tool.Call(target.Input{Params: []byte(`{}`)}).ReadObject(t.Context())
		r.must(err)
		if got := strings.Join(object.Key, " "); got != want {
			t.Errorf("the key of %s is %q, want %q", query, got, want)
		}
	}
}

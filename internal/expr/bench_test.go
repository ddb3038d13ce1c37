package expr_test

import (
	"testing"

	"github.com/countersign/countersign/internal/expr"
)

func BenchmarkEval(b *testing.B) {
	vars := expr.Vars{"p": map[string]any{"amount": 19.99, "count": int64(3), "status": "open"}}
	for _, c := range []struct{ name, source string }{
		{"text", `p.status == "open" && p.status in ["new", "open"]`},
		{"comparison", `p.amount < 50.0`},
		{"integers", `p.count * 100 + 1 < 435`},
		{"decimals", `int(p.amount * 100.0)`},
		{"format", `"$%.2f".format([p.amount])`},
	} {
		compiled, err := scope.Compile(c.source)
		if err != nil {
			b.Fatal(err)
		}
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, _, err := compiled.Eval(vars); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

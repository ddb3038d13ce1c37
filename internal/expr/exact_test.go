package expr_test

import (
	"strings"
	"testing"
)

// The functions that were made exact take other values too.
func TestOtherValuesAreLeftToCEL(t *testing.T) {
	for _, c := range [][2]string{
		{`["a" + "b", [1] + [2], string(b"a" + b"b")]`, `["ab",[1,2],"ab"]`},
		{`["id" in p, "x" in p, "a" in ["a"], 100.0 in [p.total], null in p.list]`, `[true,false,true,true,false]`},
		{`[p.price == "19.99", p.list == null, null == p.list, p == [], p.?x == optional.none(), p == p]`, `[false,false,false,false,true,true]`},
		{`["a" < "b", false < true, 1u < 2, duration("1s") <= duration("2s")]`, `[true,true,true,true]`},
		{`timestamp(60) + duration("1m") - duration("1s")`, `"1970-01-01T00:01:59Z"`},
		{`[int("9007199254740993"), int(timestamp(60)), uint(7), string(true), string(7), 2u * 3u]`, `[9007199254740993,60,7,"true","7",6]`},
		{`"%s %x %.1e".format([[1, 2.5], 255, 1500.0])`, `"[1, 2.5] ff 1.5e+03"`},
	} {
		if got, err := evalJSON(t, c[0], `{"id": 1, "total": 100, "price": 19.99, "list": [1]}`); got != c[1] || err != nil {
			t.Errorf("%s gave %s, %v; want %s", c[0], got, err, c[1])
		}
	}
}

func TestLongValuesStillCountTowardsTheCostLimit(t *testing.T) {
	p := `{"text": "` + strings.Repeat("x", 100_000) + `", "list": [` + strings.Repeat("1,", 2000) + `1]}`
	for _, step := range []string{`p.text == p.text`, `string(p.text) + string(p.text) != ""`, `!(2 in [0] + p.list)`} {
		if got, err := evalJSON(t, "p.list.all(n, "+step+")", p); err == nil || !strings.Contains(err.Error(), "cost limit") {
			t.Errorf("%s gave %s, %v", step, got, err)
		}
	}
}

func TestComparisonWithAValueThatCannotBeReadFails(t *testing.T) {
	for _, source := range []string{`p.?vast != optional.of(1)`, `optional.of(1) != p.?vast`, `p.list != [1]`, `!(1 in p.list)`} {
		if got, err := evalJSON(t, source, `{"vast": 1e999999999, "list": [1e999999999]}`); err == nil {
			t.Errorf("%s gave %s", source, got)
		}
	}
}

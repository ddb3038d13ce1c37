package expr_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/jsondata"
)

const reply = `{"price": 19.99, "total": 100, "id": 9007199254740993, "huge": 123456789012345678901234567890,
	"long": 0.1234567890123456789012, "list": [1.0000000000000000001], "vast": 1e999999999}`

// evalJSON evaluates source with p as that JSON, and returns the JSON that would be sent.
func evalJSON(t *testing.T, source, p string) (string, error) {
	t.Helper()
	data, err := jsondata.Decode([]byte(p))
	if err != nil {
		t.Fatal(err)
	}
	compiled, err := scope.Compile(source)
	if err != nil {
		return "", err
	}
	value, _, err := compiled.Eval(expr.Vars{"p": data})
	if err != nil {
		return "", err
	}
	encoded, err := jsondata.Encode(value)
	return string(encoded), err
}

func TestNumbersAreExact(t *testing.T) {
	for _, c := range [][2]string{
		{`4.35 * 100.0 < 435.0`, `false`},
		{`0.1 + 0.2 == 0.3`, `true`},
		{`0.1 + 0.2 in [0.3]`, `true`},
		{`int(p.price * 100.0)`, `1999`},
		{`int(p.price * 100)`, `1999`},
		{`uint(p.price * 100.0)`, `1999`},
		{`p.total - p.price`, `80.01`},
		{`p.total / 8.0`, `12.5`},
		{`[p.price].map(x, x * 3.0)`, `[59.97]`},
		{`1.0 / 3.0 * 3.0 == 1.0`, `true`},
		{`-(1.0 / 3.0) < -0.3333333333333333`, `true`},
		{`type(1.0 / 3.0) == double`, `true`},
		{`[7 / 2, 7 % 2, int(-2.7)]`, `[3,1,-2]`},
		{`[round(100.0 / 3.0, 2), round(2.675, 2), round(-2.5, 0), round(p.total, 1)]`, `[33.33,2.68,-3,100]`},
		{`"%.2f %% %f %s %d %s".format([2.675, 2.0 / 3.0, p.long, 7, "x"])`, `"2.68 % 0.666667 0.1234567890123456789012 7 x"`},
		{`"%.0f".format([p.id])`, `"9007199254740993"`},
		{`string(1234567.5)`, `"1234567.5"`},
		{`double("12345678901234567.89") + 0.01`, `12345678901234567.9`},
		{`["é", -0.12345678901234567890123, .5, 1e-3]`, `["é",-0.12345678901234567890123,0.5,0.001]`},
		{`int(double(p.id))`, `9007199254740993`},
		{`p.id == 9007199254740992.0 || p.id <= 9007199254740992.0 || p.id in [9007199254740992.0]`, `false`},
		{`p.id == 9007199254740993.0 && [p.id] == [dyn(9007199254740993.0)] && p.id in [9007199254740993.0]`, `true`},
		{`{"a": p.?id} == {"a": optional.of(dyn(9007199254740993.0))}`, `true`},
		{`[p.huge, p.long, p.list, p.?long, p.huge + 1]`, `[123456789012345678901234567890,0.1234567890123456789012,` +
			`[1.0000000000000000001],0.1234567890123456789012,123456789012345678901234567891]`},
		{`p.list[0] > 1 && p.list.all(x, x != 1)`, `true`},
		{`p.huge == "123456789012345678901234567890" && "123456789012345678901234567890" == p.huge`, `true`},
	} {
		if got, err := evalJSON(t, c[0], reply); got != c[1] || err != nil {
			t.Errorf("%s gave %s, %v; want %s", c[0], got, err, c[1])
		}
	}
}

func TestNumberThatCannotBeCarriedIsRefused(t *testing.T) {
	for _, c := range [][2]string{
		{`p.price / 3.0`, "round(x / 3.0, 2)"},
		{`{"a": [p.price / 3.0]}`, "never end"},
		{`string(p.price / 3.0)`, "never end"},
		{`"%s".format([p.price / 3.0])`, "never end"},
		{`"%e".format([p.long])`, "conversion"},
		{`p.price / 4`, "write the divisor as 100.0"},
		{`p.price / 0.0 > 1.0`, "division by zero"},
		{`p.long + "x"`, "no such overload"},
		{`p.vast > 1.0`, "600 digits"},
		{`1e300 * 1e300 * 1e300 > 1.0`, "600 digits"},
		{`double("-Infinity") < 50.0`, "not a decimal number"},
		{`int(p.huge)`, "overflow"},
		{`uint(-0.5)`, "overflow"},
		{`round(p.price, 1000000000)`, "from 0 to 100"},
	} {
		if got, err := evalJSON(t, c[0], reply); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s gave %s, %v; want an error with %q", c[0], got, err, c[1])
		}
	}
}

func TestWholeAmountInAReplyLosesNoRemainder(t *testing.T) {
	order, err := jsondata.Decode([]byte(`{"total": 10.00}`))
	if err != nil {
		t.Fatal(err)
	}
	for source, want := range map[string]string{
		`object.total * 15 / 100`: "write double(x) / 100.0", `double(object.total * 15) / 100.0`: "1.5", `object.total / 5`: "2",
	} {
		compiled, err := scope.With("object").Compile(source)
		if err != nil {
			t.Fatal(err)
		}
		value, _, err := compiled.Eval(expr.Vars{"object": order})
		if expr.Format(value) != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s gave %v, %v; want %s", source, value, err, want)
		}
	}
}

// randomSum builds expressions, and works out their values with math/big.
type randomSum struct {
	*rand.Rand
	// inputs are the numbers that the expressions read from p.
	inputs []string
}

func (r *randomSum) digits(most int) string {
	text := fmt.Sprint(1 + r.IntN(9))
	for range r.IntN(most) {
		text += fmt.Sprint(r.IntN(10))
	}
	return text
}

// operand gives a double: an amount or a long decimal, as a literal, as text or from JSON.
func (r *randomSum) operand() (string, *big.Rat) {
	most := []int{2, 4, 20}[r.IntN(3)]
	text := []string{"", "-"}[r.IntN(2)] + r.digits(most) + "." + r.digits(most)
	value, _ := new(big.Rat).SetString(text)
	switch r.IntN(3) {
	case 0:
		return "(" + text + ")", value
	case 1:
		return `double("` + text + `")`, value
	default:
		r.inputs = append(r.inputs, text)
		return fmt.Sprintf("p[%d]", len(r.inputs)-1), value
	}
}

func (r *randomSum) expression(depth int) (string, *big.Rat) {
	if depth == 0 {
		return r.operand()
	}
	left, x := r.expression(r.IntN(depth))
	right, y := r.expression(r.IntN(depth))
	switch choice := r.IntN(4); {
	case choice == 0 && y.Sign() != 0:
		return "(" + left + " / " + right + ")", new(big.Rat).Quo(x, y)
	case choice == 1:
		return "(" + left + " * " + right + ")", new(big.Rat).Mul(x, y)
	case choice == 2:
		return "(" + left + " - " + right + ")", new(big.Rat).Sub(x, y)
	default:
		return "(" + left + " + " + right + ")", new(big.Rat).Add(x, y)
	}
}

func TestArithmeticAgreesWithMathBig(t *testing.T) {
	for seed := range uint64(300) {
		r := &randomSum{Rand: rand.New(rand.NewPCG(seed, 0))}
		source, want := r.expression(3)
		p := "[" + strings.Join(r.inputs, ",") + "]"

		sent, err := evalJSON(t, source, p)
		if _, ends := want.FloatPrec(); ends != (err == nil) {
			t.Fatalf("seed %d: %s with %s gave %s, %v; want %s", seed, source, p, sent, err, want)
		}
		if got, _ := new(big.Rat).SetString(sent); err == nil && got.Cmp(want) != 0 {
			t.Fatalf("seed %d: %s with %s gave %s; want %s", seed, source, p, sent, want)
		}

		// A threshold this close is where binary floats decide wrongly.
		threshold := want.FloatString(1 + r.IntN(20))
		limit, _ := new(big.Rat).SetString(threshold)
		order := want.Cmp(limit)
		decisions := fmt.Sprintf("[%[1]s < %[2]s, %[1]s == %[2]s, %[1]s >= %[2]s]", source, threshold)
		wanted := fmt.Sprintf("[%t,%t,%t]", order < 0, order == 0, order >= 0)
		if got, err := evalJSON(t, decisions, p); got != wanted {
			t.Fatalf("seed %d: %s with %s gave %s, %v; want %s", seed, decisions, p, got, err, wanted)
		}
	}
}

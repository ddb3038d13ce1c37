package expr

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"regexp"
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/countersign/countersign/internal/jsondata"
)

// Numbers are exact. A types.Double stands for the decimal that is its shortest spelling, such as 19.99, and
// not for the binary fraction nearest to that. Any other value of CEL's type double is a rational.

// maxDigits bounds a number's numerator and denominator, and so the time that one step of arithmetic takes.
const maxDigits = 600

var (
	tooManyDigits = new(big.Int).Exp(big.NewInt(10), big.NewInt(maxDigits), nil)
	errTooLong    = fmt.Errorf("a number has more than %d digits", maxDigits)

	// numeral has a short exponent, since a few bytes could otherwise stand for a billion digits.
	numeral = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?0*\d{1,3})?$`)
)

// rational is a double that no float64 spells: a long decimal, or a quotient such as 1/3.
type rational struct{ value *big.Rat }

func (r rational) Type() ref.Type              { return types.DoubleType }
func (r rational) Value() any                  { return r.value }
func (r rational) Equal(other ref.Val) ref.Val { return equal(r, other) }
func (r rational) Negate() ref.Val             { return rational{new(big.Rat).Neg(r.value)} }

// ConvertToNative refuses, so that none of CEL's own functions can round the number.
func (r rational) ConvertToNative(reflect.Type) (any, error) {
	return nil, errors.New("this function cannot keep all the digits of the number; use round() or string() first")
}

func (r rational) ConvertToType(to ref.Type) ref.Val {
	if to == types.TypeType {
		return types.DoubleType
	}
	return types.NewErr("type conversion error from 'double' to '%s'", to.TypeName())
}

// toRat returns the exact value of a number, which the caller must not change. It is nil for anything else.
func toRat(value ref.Val) *big.Rat {
	switch v := value.(type) {
	case types.Int:
		return new(big.Rat).SetInt64(int64(v))
	case types.Uint:
		return new(big.Rat).SetUint64(uint64(v))
	case types.Double:
		return shortestDecimal(float64(v))
	case rational:
		return v.value
	default:
		return nil
	}
}

// shortestDecimal is nil if f is not finite.
func shortestDecimal(f float64) *big.Rat {
	if f == math.Trunc(f) && math.Abs(f) <= maxExactInt {
		return new(big.Rat).SetInt64(int64(f))
	}
	number, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'e', -1, 64))
	return number
}

// maxExactInt is the size up to which a float64 holds every whole number.
const maxExactInt = 1 << 53

// fromRat returns the double with that exact value.
func fromRat(number *big.Rat) ref.Val {
	if number.Num().CmpAbs(tooManyDigits) >= 0 || number.Denom().Cmp(tooManyDigits) > 0 {
		return types.WrapErr(errTooLong)
	}
	nearest, _ := number.Float64()
	if spelt := shortestDecimal(nearest); spelt != nil && spelt.Cmp(number) == 0 {
		return types.Double(nearest)
	}
	return rational{number}
}

func parseNumber(text string) ref.Val {
	if len(text) > 2*maxDigits {
		return types.WrapErr(errTooLong)
	}
	if !numeral.MatchString(text) {
		// The text is not quoted, since it may come from an object that the caller cannot read.
		return types.NewErr("the text is not a decimal number of at most %d digits", maxDigits)
	}
	number, _ := new(big.Rat).SetString(text)
	return fromRat(number)
}

// adapter gives CEL the numbers in JSON data, at any depth, with all their digits.
type adapter struct{}

func (a adapter) NativeToValue(value any) ref.Val {
	switch v := value.(type) {
	case jsondata.LongNumber:
		return parseNumber(string(v))
	case map[string]any:
		return types.NewStringInterfaceMap(a, v)
	case []any:
		return types.NewDynamicList(a, v)
	default:
		return types.DefaultTypeAdapter.NativeToValue(value)
	}
}

package expr

import (
	"math/big"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// An exactFunc takes the place of one of CEL's functions. It returns nil for arguments that CEL's own handles exactly.
type exactFunc func(args []ref.Val) ref.Val

func isDouble(value ref.Val) bool { return value.Type() == types.DoubleType }

// operands returns the values of two numbers, if at least one of them passes test.
func operands(a, b ref.Val, test func(ref.Val) bool) (x, y *big.Rat, ok bool) {
	if !test(a) && !test(b) {
		return nil, nil, false
	}
	x, y = toRat(a), toRat(b)
	return x, y, x != nil && y != nil
}

// arithmetic lets an int stand beside a double, since a reply's 100 is one and its 99.5 the other.
func arithmetic(operation func(result, x, y *big.Rat) *big.Rat) exactFunc {
	return func(args []ref.Val) ref.Val {
		if x, y, ok := operands(args[0], args[1], isDouble); ok {
			return fromRat(operation(new(big.Rat), x, y))
		}
		return nil
	}
}

// divide refuses an int as a double's divisor. `object.total / 4` would be exact for a total
// of 10.5, and would then drop the remainder on the day when the total is 10.
func divide(args []ref.Val) ref.Val {
	switch x, y, ok := operands(args[0], args[1], isDouble); {
	case !ok:
		return nil
	case !isDouble(args[1]):
		return types.NewErr("a decimal is divided by an int; write the divisor as 100.0, or as double(n)")
	case y.Sign() == 0:
		return types.NewErr("division by zero")
	default:
		return fromRat(new(big.Rat).Quo(x, y))
	}
}

// isLong reports whether CEL would lose some of a number's digits in comparing it.
// It orders all other numbers as their decimals are ordered.
func isLong(value ref.Val) bool {
	switch v := value.(type) {
	case rational:
		return true
	case types.Int:
		return v > maxExactInt || v < -maxExactInt
	case types.Uint:
		return v > maxExactInt
	default:
		return false
	}
}

func ordering(holds func(order int) bool) exactFunc {
	return func(args []ref.Val) ref.Val {
		if x, y, ok := operands(args[0], args[1], isLong); ok {
			return types.Bool(holds(x.Cmp(y)))
		}
		return nil
	}
}

// equal is CEL's equality, with numbers compared exactly at any depth. An error within either value is the answer.
func equal(a, b ref.Val) ref.Val {
	if types.IsError(b) {
		return b
	}
	if x, y, ok := operands(a, b, isLong); ok {
		return types.Bool(x.Cmp(y) == 0)
	}
	switch x := a.(type) {
	case *types.Err:
		return x
	case rational:
		return types.Bool(spellsID(b, x))
	case types.String:
		if y, isNumber := b.(rational); isNumber {
			return types.Bool(spellsID(x, y))
		}
	case *types.Optional:
		if y, isOptional := b.(*types.Optional); isOptional && x.HasValue() && y.HasValue() {
			return equal(x.GetValue(), y.GetValue())
		}
	case traits.Lister:
		if y, isList := b.(traits.Lister); isList {
			return equalLists(x, y)
		}
	case traits.Mapper:
		if y, isMap := b.(traits.Mapper); isMap {
			return equalMaps(x, y)
		}
	}
	return types.Equal(a, b)
}

func notEqual(args []ref.Val) ref.Val {
	answer := equal(args[0], args[1])
	if isEqual, isBool := answer.(types.Bool); isBool {
		return !isEqual
	}
	return answer
}

// spellsID reports whether text has the digits of a whole number beyond 64 bits, which an agent can only send as text.
func spellsID(text ref.Val, id rational) bool {
	whole := id.value.Num()
	return id.value.IsInt() && !whole.IsInt64() && !whole.IsUint64() && text == types.String(whole.String())
}

func equalLists(a, b traits.Lister) ref.Val {
	if a.Size() != b.Size() {
		return types.False
	}
	for x, y := a.Iterator(), b.Iterator(); x.HasNext() == types.True; {
		if answer := equal(x.Next(), y.Next()); answer != types.True {
			return answer
		}
	}
	return types.True
}

func equalMaps(a, b traits.Mapper) ref.Val {
	if a.Size() != b.Size() {
		return types.False
	}
	for keys := a.Iterator(); keys.HasNext() == types.True; {
		key := keys.Next()
		other, found := b.Find(key)
		if !found {
			return types.False
		}
		if answer := equal(a.Get(key), other); answer != types.True {
			return answer
		}
	}
	return types.True
}

// isIn is the operator `in`, for a list.
func isIn(args []ref.Val) ref.Val {
	list, isList := args[1].(traits.Lister)
	if !isList {
		return nil
	}
	for elements := list.Iterator(); elements.HasNext() == types.True; {
		if answer := equal(args[0], elements.Next()); answer != types.False {
			return answer
		}
	}
	return types.False
}

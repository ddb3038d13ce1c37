package expr

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/countersign/countersign/internal/jsondata"
)

// maxPlaces is the most decimal places to which a number can be rounded.
const maxPlaces = 100

// wholePart returns a double without its fraction, or nil for any other value.
func wholePart(value ref.Val) *big.Int {
	number := toRat(value)
	if number == nil || !isDouble(value) {
		return nil
	}
	return new(big.Int).Quo(number.Num(), number.Denom())
}

func toInt(args []ref.Val) ref.Val {
	switch whole := wholePart(args[0]); {
	case whole == nil:
		return nil
	case whole.IsInt64():
		return types.Int(whole.Int64())
	default:
		return types.NewErr("integer overflow")
	}
}

func toUint(args []ref.Val) ref.Val {
	switch whole := wholePart(args[0]); {
	case whole == nil:
		return nil
	case whole.IsUint64() && toRat(args[0]).Sign() >= 0:
		return types.Uint(whole.Uint64())
	default:
		return types.NewErr("unsigned integer overflow")
	}
}

func toDouble(args []ref.Val) ref.Val {
	if text, isText := args[0].(types.String); isText {
		return parseNumber(string(text))
	}
	if number := toRat(args[0]); number != nil {
		return fromRat(number)
	}
	return nil
}

// toString spells a double as a template does. CEL's own would give 1e+06 for a million.
func toString(args []ref.Val) ref.Val {
	if !isDouble(args[0]) {
		return nil
	}
	data, err := toData(args[0])
	if err != nil {
		return types.WrapErr(err)
	}
	return types.String(Format(data))
}

// round is round(x, places). A half goes away from zero.
func round(value, places ref.Val) ref.Val {
	number := toRat(value)
	count, isInt := places.(types.Int)
	if number == nil || !isInt || count < 0 || count > maxPlaces {
		return types.NewErr("round takes a number, and from 0 to %d decimal places", maxPlaces)
	}
	rounded, _ := new(big.Rat).SetString(number.FloatString(int(count)))
	return fromRat(rounded)
}

// formatClause matches one clause of a format, such as %.2f.
var formatClause = regexp.MustCompile(`%(\.\d+)?.`)

// spellNumbers returns the arguments of format() with the numbers that it would round in binary spelt out as text.
func spellNumbers(args []ref.Val) []ref.Val {
	format, isText := args[0].(types.String)
	list, isList := args[1].(traits.Lister)
	if !isText || !isList {
		return args
	}
	var values []ref.Val
	remaining := list.Iterator()
	rewritten := formatClause.ReplaceAllStringFunc(string(format), func(clause string) string {
		if clause == "%%" || remaining.HasNext() != types.True {
			return clause
		}
		value := remaining.Next()
		if spelt := spellClause(clause, value); spelt != nil {
			clause, value = "%s", spelt
		}
		values = append(values, value)
		return clause
	})
	if i := slices.IndexFunc(values, types.IsError); i >= 0 {
		return []ref.Val{values[i]}
	}
	return []ref.Val{types.String(rewritten), types.NewRefValList(adapter{}, values)}
}

// spellClause is nil for a clause that is left to CEL.
func spellClause(clause string, value ref.Val) ref.Val {
	if clause == "%s" || clause == "%d" {
		return toString([]ref.Val{value})
	}
	number := toRat(value)
	if number == nil || !strings.HasSuffix(clause, "f") {
		return nil
	}
	const defaultPlaces = "6"
	places, err := strconv.Atoi(cmp.Or(strings.Trim(clause, "%.f"), defaultPlaces))
	if err != nil || places > maxPlaces {
		return nil
	}
	return types.String(number.FloatString(places))
}

// toData converts a CEL value to what jsondata.Encode writes.
func toData(value ref.Val) (any, error) {
	switch v := value.(type) {
	case types.Null:
		return nil, nil
	case types.Bool, types.Int, types.Uint, types.String:
		return v.Value(), nil
	case types.Double:
		if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
			return nil, errors.New("the result is not a finite number")
		}
		return float64(v), nil
	case rational:
		places, ends := v.value.FloatPrec()
		if !ends {
			return nil, errors.New("the digits of a quotient never end; say how to round it, as in round(x / 3.0, 2)")
		}
		return jsondata.LongNumber(v.value.FloatString(places)), nil
	case *types.Err:
		return nil, v
	case types.Bytes:
		return base64.StdEncoding.EncodeToString(v), nil
	case types.Timestamp:
		return v.UTC().Format(time.RFC3339), nil
	case types.Duration:
		return v.String(), nil
	case traits.Mapper:
		return mapToData(v)
	case traits.Lister:
		return listToData(v)
	default:
		return nil, fmt.Errorf("a %s cannot be written as JSON", value.Type().TypeName())
	}
}

func mapToData(m traits.Mapper) (any, error) {
	// A map that came from JSON is returned as it is.
	if original, ok := m.Value().(map[string]any); ok {
		return original, nil
	}
	data := map[string]any{}
	for keys := m.Iterator(); keys.HasNext() == types.True; {
		key := keys.Next()
		if element, present := unwrap(m.Get(key)); present {
			converted, err := toData(element)
			if err != nil {
				return nil, err
			}
			data[fmt.Sprint(key.Value())] = converted
		}
	}
	return data, nil
}

func listToData(list traits.Lister) (any, error) {
	data := []any{}
	for elements := list.Iterator(); elements.HasNext() == types.True; {
		if element, present := unwrap(elements.Next()); present {
			converted, err := toData(element)
			if err != nil {
				return nil, err
			}
			data = append(data, converted)
		}
	}
	return data, nil
}

package expr

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/countersign/countersign/internal/jsondata"
)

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
		digits, err := plainDigits(v.value)
		return jsondata.LongNumber(digits), err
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

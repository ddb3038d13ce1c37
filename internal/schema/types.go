package schema

import (
	"encoding/json"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/countersign/countersign/internal/jsondata"
)

// A jsonschema.Types is a set, with one bit for each JSON type.
var (
	nullType    = typeNamed("null")
	booleanType = typeNamed("boolean")
	integerType = typeNamed("integer")
	numberType  = typeNamed("number")
	stringType  = typeNamed("string")
	arrayType   = typeNamed("array")
	objectType  = typeNamed("object")
	anyType     = nullType | booleanType | integerType | numberType | stringType | arrayType | objectType
)

func typeNamed(name string) (types jsonschema.Types) {
	types.Add(name)
	return types
}

// typeOf returns the type of a decoded value. It does not tell integers from other numbers.
func typeOf(value any) jsonschema.Types {
	switch value.(type) {
	case nil:
		return nullType
	case bool:
		return booleanType
	case string:
		return stringType
	case []any:
		return arrayType
	case map[string]any:
		return objectType
	default:
		return numberType
	}
}

// possibleTypes returns the types that a value may have if it fits s, counting
// integers as numbers. within holds the schemas that led to s.
func possibleTypes(s *jsonschema.Schema, within ...*jsonschema.Schema) jsonschema.Types {
	if s == nil || slices.Contains(within, s) {
		return anyType
	}
	within = append(within, s)
	types := ownTypes(s) & possibleTypes(s.Ref, within...)
	for _, branch := range s.AllOf {
		types &= possibleTypes(branch, within...)
	}
	for _, branches := range [][]*jsonschema.Schema{s.AnyOf, s.OneOf} {
		var either jsonschema.Types
		for _, branch := range branches {
			either |= possibleTypes(branch, within...)
		}
		if len(branches) > 0 {
			types &= either
		}
	}
	return types
}

func ownTypes(s *jsonschema.Schema) jsonschema.Types {
	// zod writes "undefined" as {not: {}}.
	if isFalse(s) || s.Not != nil && s.Not.Bool != nil && *s.Not.Bool {
		return 0
	}
	types := anyType
	if s.Types != nil {
		types = *s.Types
	}
	if types&integerType != 0 {
		types |= numberType
	}
	if s.Const != nil {
		types &= typeOf(*s.Const)
	}
	if s.Enum != nil {
		var listed jsonschema.Types
		for _, value := range s.Enum.Values {
			listed |= typeOf(value)
		}
		types &= listed
	}
	return types
}

// withJSONNumbers returns a copy of a schema with its long numbers in the type that the library takes.
func withJSONNumbers(value any) any {
	switch v := value.(type) {
	case jsondata.LongNumber:
		return json.Number(v)
	case []any:
		converted := make([]any, len(v))
		for i, element := range v {
			converted[i] = withJSONNumbers(element)
		}
		return converted
	case map[string]any:
		converted := make(map[string]any, len(v))
		for name, element := range v {
			converted[name] = withJSONNumbers(element)
		}
		return converted
	default:
		return value
	}
}

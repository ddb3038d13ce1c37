package schema

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// declaration records that an object fitted a schema. One object may fit
// several, such as those under `items`, `contains` and `then`, and a property
// is declared if any of them names it.
type declaration struct {
	object uintptr
	schema *jsonschema.Schema
	// open is set if the schema allows properties that it does not name.
	open bool
	// closes is set if the schema describes the object. One under `if` only tests it.
	closes bool
}

func objectID(object map[string]any) uintptr { return reflect.ValueOf(object).Pointer() }

func listsProperties(s *jsonschema.Schema) bool {
	return s.Properties != nil || s.PatternProperties != nil || s.Types != nil && *s.Types&objectType != 0
}

func allowsOtherProperties(s *jsonschema.Schema) bool {
	if s.AdditionalProperties != nil {
		return s.AdditionalProperties != false
	}
	return s.Const != nil || s.Enum != nil || s.UnevaluatedProperties != nil && !isFalse(s.UnevaluatedProperties)
}

func isFalse(s *jsonschema.Schema) bool { return s.Bool != nil && !*s.Bool }

func (d declaration) declares(name string) bool {
	if d.open || d.schema.Properties[name] != nil {
		return true
	}
	for pattern := range d.schema.PatternProperties {
		if pattern.MatchString(name) {
			return true
		}
	}
	return false
}

// undeclared returns an error for the first object in params that has undeclared properties.
func undeclared(params any, declarations []declaration) error {
	byObject := map[uintptr][]declaration{}
	for _, d := range declarations {
		byObject[d.object] = append(byObject[d.object], d)
	}
	return undeclaredAt(nil, params, byObject)
}

func undeclaredAt(path []string, value any, byObject map[uintptr][]declaration) error {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			if err := undeclaredAt(append(path, strconv.Itoa(i)), item, byObject); err != nil {
				return err
			}
		}
	case map[string]any:
		if names := undeclaredNames(value, byObject[objectID(value)]); names != nil {
			extra := &kind.AdditionalProperties{Properties: names}
			return &jsonschema.ValidationError{InstanceLocation: path, ErrorKind: extra}
		}
		for _, name := range sortedKeys(value) {
			if err := undeclaredAt(append(path, name), value[name], byObject); err != nil {
				return err
			}
		}
	}
	return nil
}

func undeclaredNames(object map[string]any, declarations []declaration) (names []string) {
	if !slices.ContainsFunc(declarations, func(d declaration) bool { return d.closes }) {
		return nil
	}
	for name := range object {
		if !slices.ContainsFunc(declarations, func(d declaration) bool { return d.declares(name) }) {
			names = append(names, name)
		}
	}
	return names
}

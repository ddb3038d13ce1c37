package schema

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/countersign/countersign/internal/jsondata"
)

// Normalize undoes the encodings of models and their clients that have only one reading:
//
//   - null for a named property that cannot be null, or for all of params, means that it is absent;
//   - a string where none is allowed, which holds JSON of a type that is, means that JSON.
//
// params must have passed jsondata.Check. Parameters that fit as they are never change.
func (s *Schema) Normalize(params jsontext.Value) jsontext.Value {
	if params.Kind() == 'n' {
		return jsontext.Value(`{}`)
	}
	value, err := jsondata.Decode(params)
	if err != nil {
		return params
	}
	n := normalizer{}
	value = n.normalize(value, newShape([]*jsonschema.Schema{s.compiled}), 0)
	if !n.changed {
		return params
	}
	normalized, err := jsondata.Encode(value)
	if original, _ := jsondata.Decode(params); err != nil || s.Validate(s.Typed(original)) == nil {
		return params
	}
	return normalized
}

type normalizer struct{ changed bool }

func (n *normalizer) normalize(value any, s *shape, depth int) any {
	if s == nil || depth > jsondata.MaxDepth {
		return value
	}
	if text, ok := value.(string); ok && s.types&stringType == 0 && jsondata.Check([]byte(text)) == nil {
		if decoded, err := jsondata.Decode([]byte(text)); err == nil && s.types&typeOf(decoded) != 0 {
			value, n.changed = decoded, true
		}
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			value[i] = n.normalize(item, s.item(i), depth+1)
		}
	case map[string]any:
		for name, member := range value {
			if property, named := s.property(name); member == nil && named && property.types&nullType == 0 {
				delete(value, name)
				n.changed = true
			} else {
				value[name] = n.normalize(member, property, depth+1)
			}
		}
	}
	return value
}

// shape is what any of several schemas allows for one value. It is nil if no
// schema describes the value. The shapes of its parts are worked out once.
type shape struct {
	types    jsonschema.Types
	variants []*jsonschema.Schema
	// tupleLength is the longest prefixItems. All items after it have one shape.
	tupleLength int
	// parts has an item's shape by its index, and a property's by its name. The others' is under nil.
	parts map[any]*shape
}

func newShape(schemas []*jsonschema.Schema) *shape {
	schemas = slices.DeleteFunc(schemas, func(s *jsonschema.Schema) bool { return s == nil })
	if len(schemas) == 0 {
		return nil
	}
	s := &shape{variants: variants(schemas...), parts: map[any]*shape{}}
	for _, schema := range schemas {
		s.types |= possibleTypes(schema)
	}
	for _, variant := range s.variants {
		s.tupleLength = max(s.tupleLength, len(variant.PrefixItems))
	}
	return s
}

func (s *shape) item(i int) *shape {
	i = min(i, s.tupleLength)
	return s.part(i, func(variant *jsonschema.Schema) *jsonschema.Schema { return itemOf(variant, i) })
}

// property returns the shape of a property, and whether some variant names it.
func (s *shape) property(name string) (property *shape, named bool) {
	schemaIn := func(variant *jsonschema.Schema) *jsonschema.Schema {
		schema, found := variant.Properties[name]
		if !found && variant.PatternProperties == nil {
			schema, _ = variant.AdditionalProperties.(*jsonschema.Schema)
		}
		return schema
	}
	if !slices.ContainsFunc(s.variants, func(v *jsonschema.Schema) bool { return v.Properties[name] != nil }) {
		return s.part(nil, schemaIn), false
	}
	return s.part(name, schemaIn), true
}

func (s *shape) part(key any, schemaIn func(variant *jsonschema.Schema) *jsonschema.Schema) *shape {
	if _, known := s.parts[key]; !known {
		schemas := make([]*jsonschema.Schema, len(s.variants))
		for i, variant := range s.variants {
			schemas[i] = schemaIn(variant)
		}
		s.parts[key] = newShape(schemas)
	}
	return s.parts[key]
}

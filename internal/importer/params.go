package importer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/schema"
)

// Adapt returns someone else's schema as a tool's `params` must have it. What other validators
// ignore is dropped, since ours would refuse it. And since ours refuses undeclared
// properties, an object that declares none is told to take any.
func Adapt(source any) any { return adapt(source, false) }

var (
	// refiningKeywords hold schemas that add to the description of the same value.
	refiningKeywords = strings.Fields(`allOf not if then else dependentSchemas dependencies`)
	// openingKeywords can allow properties that `properties` does not name.
	openingKeywords = strings.Fields(`additionalProperties unevaluatedProperties patternProperties
		allOf anyOf oneOf $ref`)
)

// adapt leaves an object as it is if isPartial: other schemas describe the same value.
func adapt(source any, isPartial bool) any {
	s, ok := source.(map[string]any)
	if !ok {
		return source
	}
	properties, _ := s["properties"].(map[string]any)
	s = schema.MapChildren(s, func(keyword string, child any) any {
		isChoice := keyword == "anyOf" || keyword == "oneOf"
		isRefinement := slices.Contains(refiningKeywords, keyword)
		return adapt(child, isRefinement || isChoice && (isPartial || len(properties) > 0))
	})
	maps.DeleteFunc(s, func(keyword string, value any) bool {
		text, isText := value.(string)
		return !schema.IsKeyword(keyword) || keyword == "$schema" ||
			keyword == "format" && !schema.IsKnownFormat(text) || keyword == "id" && !isText
	})
	types, _ := s["type"].([]any)
	isObject := s["type"] == "object" || slices.Contains(types, any("object")) || s["properties"] != nil
	isSet := func(keyword string) bool { return s[keyword] != nil }
	if !isPartial && isObject && !slices.ContainsFunc(openingKeywords, isSet) {
		allowUndeclared(s)
	}
	return s
}

func allowUndeclared(object map[string]any) {
	properties, _ := object["properties"].(map[string]any)
	if len(properties) == 0 {
		delete(object, "properties")
		object["additionalProperties"] = true
		return
	}
	required, _ := object["required"].([]any)
	for _, name := range required {
		if name, ok := name.(string); ok && properties[name] == nil {
			properties[name] = map[string]any{}
		}
	}
}

// keywordOrder is the order in which people write keywords. Any others go at the "*".
var keywordOrder = strings.Fields(`$ref type format nullable enum minimum maximum minLength maxLength *
	default title description required properties additionalProperties items allOf anyOf oneOf $defs definitions`)

// Arrange puts a schema's keywords in their usual order, and its required properties first.
// At the top level, the properties named in first come before all others.
func Arrange(source map[string]any, first ...string) Mapping {
	s := schema.MapChildren(source, func(_ string, child any) any {
		if child, ok := child.(map[string]any); ok {
			return Arrange(child)
		}
		return child
	})
	if properties, ok := s["properties"].(map[string]any); ok {
		order := slices.Clone(first)
		required, _ := s["required"].([]any)
		for _, name := range required {
			if name, ok := name.(string); ok {
				order = append(order, name)
			}
		}
		s["properties"] = inOrder(properties, append(order, "*"))
	}
	return inOrder(s, keywordOrder)
}

// inOrder sorts by position in order. Other keys go where it has "*", by name.
func inOrder(values map[string]any, order []string) Mapping {
	rank := func(key string) int {
		if i := slices.Index(order, key); i >= 0 {
			return i
		}
		return slices.Index(order, "*")
	}
	sorted := Mapping{}
	byRank := func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) }
	for _, key := range slices.SortedFunc(maps.Keys(values), byRank) {
		sorted.Set(key, values[key])
	}
	return sorted
}

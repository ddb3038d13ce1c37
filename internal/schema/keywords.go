package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/human"
)

var (
	// These hold a schema, or a list of schemas.
	schemaKeywords = strings.Fields(`allOf anyOf oneOf not if then else prefixItems items additionalItems contains
		additionalProperties propertyNames unevaluatedItems unevaluatedProperties contentSchema`)
	// These hold schemas by name.
	namingKeywords = strings.Fields(`properties patternProperties dependentSchemas dependencies`)
	// These hold schemas that apply only where a $ref names them.
	definingKeywords = strings.Fields(`$defs definitions components`)
	// These check nothing, and are left out of the translation.
	droppedKeywords = strings.Fields(`$schema $id id $anchor $dynamicAnchor $recursiveAnchor
		discriminator xml externalDocs markdownDescription errorMessage enumNames`)
	annotations = strings.Fields(`title description default deprecated readOnly writeOnly examples example $comment`)

	// keywords are all that are known. A validator ignores any other, so a
	// mistyped "maximun" would quietly allow everything.
	keywords = slices.Concat(schemaKeywords, namingKeywords, definingKeywords, droppedKeywords, annotations,
		strings.Fields(`$ref $dynamicRef type nullable enum const multipleOf maximum exclusiveMaximum minimum
		exclusiveMinimum maxLength minLength pattern format contentEncoding contentMediaType
		maxItems minItems uniqueItems minContains maxContains maxProperties minProperties required dependentRequired`))

	// companions gives, for a keyword that validators ignore when it stands alone, the one that it needs.
	companions = map[string]string{"then": "if", "else": "if", "minContains": "contains", "maxContains": "contains"}

	dialects = []string{
		"json-schema.org/schema", "json-schema.org/draft/2020-12/schema", "json-schema.org/draft/2019-09/schema",
		"json-schema.org/draft-07/schema", "json-schema.org/draft-06/schema", "json-schema.org/draft-04/schema",
		"spec.openapis.org/oas/3.1/dialect/base",
	}
)

// checkKeywords reports whatever schema states that would not be enforced.
func checkKeywords(key string, schema map[string]any, report Reporter) {
	for _, keyword := range sortedKeys(schema) {
		at := key + "." + keyword
		text, isText := schema[keyword].(string)
		switch companion := companions[keyword]; {
		case keyword == "$recursiveRef":
			report.Errorf(at, "is not supported; use $ref")
		case keyword == "x-mcp-header":
			report.Errorf(at, "is not supported: MCP would copy the parameter into an HTTP header")
		case !IsKeyword(keyword) && !strings.HasPrefix(keyword, "x-"), keyword == "id" && !isText:
			report.Errorf(at, "is not a JSON Schema keyword%s", suggestKeyword(keyword))
		case companion != "" && !hasAny(schema, companion):
			report.Warnf(at, "checks nothing without `%s` beside it", companion)
		case keyword == "contentSchema", keyword == "contentEncoding" && !hasAny(schema, "pattern"):
			report.Warnf(at, "only describes the text, and is not checked; use a `pattern`")
		case keyword == "$schema" && !isDialect(text):
			report.Errorf(at, "%q is not a draft of JSON Schema from 4 to 2020-12", text)
		case keyword == "format" && isText && !IsKnownFormat(text) && !hasAny(schema, "pattern", "enum", "const"):
			// This is no error, because JSON Schema lets anyone invent a format.
			report.Warnf(at, "%q is not a known format, so it is not checked without a `pattern`%s",
				text, human.Suggest(text, knownFormats))
		}
	}
}

func suggestKeyword(word string) string {
	others := slices.DeleteFunc(slices.Clone(keywords), func(keyword string) bool { return keyword == "id" })
	return human.Suggest(word, others)
}

func isDialect(address string) bool {
	_, address, _ = strings.Cut(strings.TrimSuffix(address, "#"), "://")
	return slices.Contains(dialects, address)
}

// mapSchemas returns the value of a keyword, with each schema in it replaced by
// what replace gives. It returns the value of any other keyword as it is.
func mapSchemas(key, keyword string, value any, replace func(key string, schema any) any) any {
	list, isList := value.([]any)
	named, isNamed := value.(map[string]any)
	switch {
	case slices.Contains(schemaKeywords, keyword) && isList:
		result := make([]any, len(list))
		for i, schema := range list {
			result[i] = replace(fmt.Sprintf("%s[%d]", key, i), schema)
		}
		return result
	case slices.Contains(schemaKeywords, keyword):
		return replace(key, value)
	case keyword == "components" && isNamed:
		return map[string]any{"schemas": mapSchemas(key+".schemas", "$defs", named["schemas"], replace)}
	case isNamed && (slices.Contains(namingKeywords, keyword) || slices.Contains(definingKeywords, keyword)):
		result := map[string]any{}
		for _, name := range sortedKeys(named) {
			result[name] = replace(key+"."+name, named[name])
		}
		return result
	default:
		return value
	}
}

// IsKeyword reports whether a schema may have this keyword, other than as an extension.
func IsKeyword(keyword string) bool { return slices.Contains(keywords, keyword) }

// MapChildren returns a copy of schema, in which each schema directly below it is replaced by what replace gives.
func MapChildren(schema map[string]any, replace func(keyword string, child any) any) map[string]any {
	result := make(map[string]any, len(schema))
	for keyword, value := range schema {
		result[keyword] = mapSchemas("", keyword, value, func(_ string, s any) any { return replace(keyword, s) })
	}
	return result
}

package mcptarget

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/jsondata"
)

const (
	// maxSchemaValues bounds the schema of one of a server's tools.
	maxSchemaValues = 100_000
	// maxQuoted is how many characters of a server's text a difference quotes.
	maxQuoted = 300
)

// comparedKeywords are those of a schema that an import keeps as they are, and that hold no schema themselves.
var comparedKeywords = strings.Fields(`type description enum const default $ref pattern minimum maximum
	exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems`)

// DescriptionDrift says how the server's description, if it has one, differs from ours. It is empty if they agree.
func (t Tool) DescriptionDrift(ours string) string {
	theirs := strings.Fields(t.Description)
	if len(theirs) == 0 || slices.Equal(theirs, strings.Fields(ours)) {
		return ""
	}
	return fmt.Sprintf("the server now says %q", human.Shorten(t.Description, maxQuoted))
}

// SchemaDrift lists how the server's schema differs from ours.
func (t Tool) SchemaDrift(ours map[string]any) []string {
	return compareSchemas("", ours, t.schema())
}

// ArgumentDrift lists how a call that gives the named arguments does not fit the server's schema.
func (t Tool) ArgumentDrift(given []string) (differences []string) {
	schema := t.schema()
	for _, name := range requiredBy(schema) {
		if !slices.Contains(given, name) {
			differences = append(differences, fmt.Sprintf("the server requires %q", name))
		}
	}
	properties, _ := schema["properties"].(map[string]any)
	for _, name := range given {
		if len(properties) > 0 && properties[name] == nil {
			differences = append(differences, fmt.Sprintf("the server has no %q", name))
		}
	}
	return differences
}

func (t Tool) schema() map[string]any {
	decoded, _ := jsondata.DecodeReply(t.InputSchema, maxSchemaValues) // One that cannot be read declares nothing.
	given, _ := decoded.(map[string]any)
	schema := map[string]any{"type": "object"}
	maps.Copy(schema, given)
	return schema
}

func compareSchemas(path string, ours, theirs map[string]any) (differences []string) {
	name := cmp.Or(path, "the parameters")
	for _, keyword := range comparedKeywords {
		if now := canonical(theirs[keyword]); now != canonical(ours[keyword]) {
			differences = append(differences,
				fmt.Sprintf("%s: the server's %s is %s", name, keyword, human.Shorten(now, maxQuoted)))
		}
	}
	if required := requiredBy(theirs); !slices.Equal(required, requiredBy(ours)) {
		differences = append(differences, fmt.Sprintf("%s: the server requires %q", name, required))
	}
	ourParts, theirParts := partsOf(path, ours), partsOf(path, theirs)
	for _, part := range slices.Sorted(maps.Keys(theirParts)) {
		if ourPart, isShared := ourParts[part]; isShared {
			differences = append(differences, compareSchemas(part, ourPart, theirParts[part])...)
		} else {
			differences = append(differences, part+": only the server has it")
		}
	}
	for _, part := range slices.Sorted(maps.Keys(ourParts)) {
		if _, isShared := theirParts[part]; !isShared && len(ourParts[part]) > 0 {
			differences = append(differences, part+": the server does not have it")
		}
	}
	return differences
}

// partsOf returns the schemas that lie directly within one, by their paths.
func partsOf(path string, schema map[string]any) map[string]map[string]any {
	parts := map[string]map[string]any{}
	for keyword, prefix := range map[string]string{"properties": "", "$defs": "$defs.", "definitions": "definitions."} {
		named, _ := schema[keyword].(map[string]any)
		for name, part := range named {
			parts[strings.TrimPrefix(path+"."+prefix+name, ".")], _ = part.(map[string]any)
		}
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf", "prefixItems"} {
		listed, _ := schema[keyword].([]any)
		for i, part := range listed {
			parts[fmt.Sprintf("%s(%s %d)", path, keyword, i+1)], _ = part.(map[string]any)
		}
	}
	for keyword, suffix := range map[string]string{"items": "[]", "additionalProperties": ".*"} {
		if part, _ := schema[keyword].(map[string]any); len(part) > 0 {
			parts[path+suffix] = part
		}
	}
	return parts
}

func requiredBy(schema map[string]any) (names []string) {
	listed, _ := schema["required"].([]any)
	for _, name := range listed {
		names = append(names, fmt.Sprint(name))
	}
	slices.Sort(names)
	return names
}

// canonical gives equal text for equal values, whether they came from YAML or from JSON.
func canonical(value any) string {
	if value == nil {
		return "not set"
	}
	encoded, _ := jsondata.Encode(value) // It is JSON data.
	_ = encoded.Canonicalize()
	return string(encoded)
}

package sqltarget

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// bind turns a JSON list of arguments into the text that the server reads as each parameter's type.
func bind(list string, types []valueType) ([]any, error) {
	var values []jsontext.Value
	if err := json.Unmarshal([]byte(list), &values); err != nil {
		return nil, err
	}
	if len(values) != len(types) {
		return nil, fmt.Errorf("the statement takes %d parameters, and args has %d", len(types), len(values))
	}
	args := make([]any, len(values))
	for i, value := range values {
		if value.Kind() != 'n' {
			args[i] = asText(value, types[i])
		}
	}
	return args, nil
}

// asText writes a value that is not null. A JSON parameter gets it as JSON, so that the string "1234" stays a string.
func asText(value jsontext.Value, t valueType) string {
	switch {
	case value.Kind() == '[' && t.element != nil:
		return asArray(value, *t.element)
	case value.Kind() == '"' && !t.isJSON():
		var text string
		_ = json.Unmarshal(value, &text) // bind has parsed it once.
		return text
	default:
		return string(value)
	}
}

var elementEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// asArray writes an array literal. A nested list is a further dimension, unless an element can itself be a list.
func asArray(list jsontext.Value, element valueType) string {
	var values []jsontext.Value
	_ = json.Unmarshal(list, &values) // bind has parsed it once.
	parts := make([]string, len(values))
	for i, value := range values {
		switch {
		case value.Kind() == 'n':
			parts[i] = "NULL"
		case value.Kind() == '[' && !element.isJSON() && element.element == nil:
			parts[i] = asArray(value, element)
		default:
			parts[i] = `"` + elementEscaper.Replace(asText(value, element)) + `"`
		}
	}
	return "{" + strings.Join(parts, ",") + "}"
}

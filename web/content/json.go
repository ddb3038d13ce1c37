// Package content draws what an operation asks for, and what changed between two of its revisions.
package content

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/invisible"
)

const (
	// maxIndentation is the most bytes that laying out one JSON value may add.
	maxIndentation = 256 << 10
	// maxRows is the most parameters, or changes, that get a row each.
	maxRows = 200
)

// Members splits a JSON object. Anything else becomes its one member.
func Members(value jsontext.Value) (byName map[string]jsontext.Value) {
	if len(value) > 0 && json.Unmarshal(value, &byName) != nil {
		return map[string]jsontext.Value{"value": value}
	}
	return byName
}

func AsString(value jsontext.Value) (text string, ok bool) {
	ok = value.Kind() == '"' && json.Unmarshal(value, &text) == nil
	return text, ok
}

// Indented lays JSON out on many lines, unless that would make it many times
// longer. Indentation grows with depth times count, so it can dwarf the value.
func Indented(value jsontext.Value) string {
	room := min(maxIndentation, 1000+8*len(value))
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value))
	for room >= 0 {
		if _, err := decoder.ReadToken(); err != nil {
			value = value.Clone()
			_ = value.Indent(jsontext.WithIndent("  ")) // What cannot be indented is shown as it is.
			break
		}
		room -= 1 + 2*decoder.StackDepth()
	}
	return string(value)
}

// ValueText is the text of a string, and the JSON of anything else.
func ValueText(value jsontext.Value) string {
	if text, isString := AsString(value); isString {
		return text
	}
	return Indented(value)
}

// isLabel says whether a version fits in a sentence, as an ETag does and a file's whole text does not.
func isLabel(version string) bool {
	const longest = 80
	return len(version) <= longest && !strings.Contains(version, "\n")
}

// HoldsHidden reports whether any text in params has characters that cannot be seen.
func HoldsHidden(params jsontext.Value) bool {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(params))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		if token.Kind() == '"' && invisible.Contains(strings.ReplaceAll(token.String(), "\r\n", "\n")) {
			return true
		}
	}
}

func Quoted(text string) jsontext.Value {
	value, _ := jsontext.AppendQuote(nil, text) // Bad UTF-8 is replaced, and reported only as an error.
	return value
}

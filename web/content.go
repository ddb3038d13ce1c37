package web

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/ops/lifecycle"
)

// title is an operation's summary, on one line.
func title(ctx context.Context, o *lifecycle.Operation) string {
	return headline(ctx, cmp.Or(o.Summary, tr(ctx, "%s (content erased)", o.Tool)))
}

// members splits a JSON object. Anything else becomes its one member.
func members(value jsontext.Value) (byName map[string]jsontext.Value) {
	if len(value) > 0 && json.Unmarshal(value, &byName) != nil {
		return map[string]jsontext.Value{"value": value}
	}
	return byName
}

// asString returns the text of a JSON string.
func asString(value jsontext.Value) (text string, ok bool) {
	ok = value.Kind() == '"' && json.Unmarshal(value, &text) == nil
	return text, ok
}

// indented lays JSON out on many lines, unless that would make it many times
// longer. Indentation grows with depth times count, so it can dwarf the value.
func indented(value jsontext.Value) string {
	added := 0
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(value)); added <= min(maxIndentation, 1000+8*len(value)); added += 1 + 2*decoder.StackDepth() {
		if _, err := decoder.ReadToken(); err != nil {
			value = value.Clone()
			_ = value.Indent(jsontext.WithIndent("  ")) // What cannot be indented is shown as it is.
			break
		}
	}
	return string(value)
}

// valueText is the text of a string, and the JSON of anything else.
func valueText(value jsontext.Value) string {
	if text, isString := asString(value); isString {
		return text
	}
	return indented(value)
}

// isLabel says whether a version fits in a sentence, as an ETag does and a file's whole text does not.
func isLabel(version string) bool {
	const longest = 80
	return len(version) <= longest && !strings.Contains(version, "\n")
}

// paramOrder puts short values first, so that a long one cannot push an amount off the screen.
func paramOrder(params map[string]jsontext.Value) []string {
	const long = 120
	names := catalog.Names(params)
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(max(len(params[a]), long), max(len(params[b]), long)) })
	return names
}

func holdsHidden(params jsontext.Value) bool {
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(params)); ; {
		token, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		if token.Kind() == '"' && hasHidden(strings.ReplaceAll(token.String(), "\r\n", "\n")) {
			return true
		}
	}
}

func quoted(text string) jsontext.Value {
	value, _ := jsontext.AppendQuote(nil, text) // Bad UTF-8 is replaced, and reported only as an error.
	return value
}

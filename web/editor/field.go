// Package editor draws the fields in which an approver edits parameters, and reads back what was typed there.
package editor

import (
	"cmp"
	"context"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/invisible"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/web/content"
	"github.com/countersign/countersign/web/ui"
)

// field is the form field of one editable parameter. It both shows the value
// as text and reads text back, so that the two cannot drift apart.
type field struct {
	catalog.Param
	current jsontext.Value
	text    string
}

// newField takes a nil tool for one that has left the configuration since its form was drawn.
func newField(tool *catalog.Tool, name string, current jsontext.Value) field {
	f := field{Param: catalog.Param{Name: name}, current: current}
	text, isString := content.AsString(f.current)
	if tool != nil {
		f.Param = tool.Schema.Param(name)
	} else if isString {
		f.Type = "string"
	}
	if f.Type == "" && f.Choices != nil && !slices.ContainsFunc(f.Choices, isNotString) {
		f.Type = "string"
	}
	switch {
	case f.current == nil || f.current.Kind() == 'n':
	case isString && f.Type == "string":
		f.text = invisible.Reveal(text)
	default:
		f.text = invisible.Reveal(content.Indented(f.current))
	}
	return f
}

func isNotString(choice any) bool {
	_, isString := choice.(string)
	return !isString
}

func (f field) id() string      { return "param-" + hex.EncodeToString([]byte(f.Name)) }
func (f field) pointer() string { return string(jsontext.Pointer("").AppendToken(f.Name)) }
func (f field) isJSON() bool    { return f.Type == "" || f.Type == "object" || f.Type == "array" }

func (f field) label(ctx context.Context) string {
	label := cmp.Or(f.Title, f.Name)
	if f.isJSON() {
		label = ui.T(ctx, "%s (JSON)", label)
	}
	if !f.Required {
		label = ui.T(ctx, "%s, optional", label)
	}
	return label
}

func (f field) multiline() bool {
	return f.isJSON() || f.Type == "string" && (strings.Contains(f.text, "\n") || len(f.text) > 60 || !f.Required)
}

func (f field) inputMode() string {
	return cmp.Or(map[string]string{"integer": "numeric", "number": "decimal"}[f.Type], "text")
}

func (f field) choices() (choices []string) {
	if f.Type == "boolean" {
		choices = []string{"true", "false"}
	}
	for _, choice := range f.Choices {
		choices = append(choices, expr.Format(choice))
	}
	if choices == nil || f.isJSON() {
		return nil
	}
	if !f.Required || f.text == "" {
		choices = append([]string{""}, choices...)
	}
	if !slices.Contains(choices, f.text) {
		choices = append(choices, f.text) // Otherwise a browser would choose another, and that would look like an edit.
	}
	return choices
}

// plainNumber has no separators, which mean different things in different
// places, and no leading zeros.
var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

// parse reads what was typed. Untouched text gives the value as it is, and an empty optional gives nil.
func (f field) parse(typed string) (jsontext.Value, error) {
	if typed == f.text {
		return f.current, nil
	}
	if strings.Contains(f.text, "⟦U+") {
		typed = invisible.Conceal(typed)
	}
	trimmed := strings.TrimSpace(typed)
	switch {
	case trimmed == "" && (!f.Required || f.Type != "string"):
		return nil, nil
	case f.Type == "string":
		return content.Quoted(typed), nil
	case f.Type == "integer" || f.Type == "number":
		trimmed = strings.TrimPrefix(trimmed, "+")
		if !plainNumber.MatchString(trimmed) {
			return nil, fault.Invalid(f.pointer(), msg.NotANumber)
		}
	case f.Type == "boolean":
		trimmed = strings.ToLower(trimmed)
		if trimmed != "true" && trimmed != "false" {
			return nil, fault.Invalid(f.pointer(), msg.NotABoolean)
		}
	}
	if err := jsondata.CheckTyped(trimmed); err != nil {
		return nil, fault.Invalid(f.pointer(), fault.From(err).Message)
	}
	return jsontext.Value(trimmed), nil
}

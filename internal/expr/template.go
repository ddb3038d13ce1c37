package expr

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"

	"github.com/countersign/countersign/internal/jsondata"
)

// Template is text with {{ }} parts.
type Template struct {
	// literals surround the expressions, so there is one more of them.
	literals []string
	Exprs    []*Expr
}

func (s Scope) Template(source string) (*Template, error) {
	t := &Template{}
	for {
		literal, rest, found := strings.Cut(source, "{{")
		t.literals = append(t.literals, literal)
		if !found {
			return t, nil
		}
		end := closingBraces(rest)
		if end < 0 {
			return nil, errors.New(`"{{" has no matching "}}"`)
		}
		compiled, err := s.Compile(strings.TrimSpace(rest[:end]))
		if err != nil {
			return nil, err
		}
		t.Exprs = append(t.Exprs, compiled)
		source = rest[end+len("}}"):]
	}
}

// closingBraces finds the "}}" that lies outside CEL's own strings and maps.
func closingBraces(source string) int {
	var quote byte
	depth := 0
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case strings.HasPrefix(source[i:], "}}"):
			return i
		}
	}
	return -1
}

// Literal returns the template's own text, without its expressions.
func (t *Template) Literal() string { return strings.Join(t.literals, "") }

// Canonical gives the template with each of its expressions in canonical form.
func (t *Template) Canonical() string {
	var out strings.Builder
	out.WriteString(t.literals[0])
	for i, e := range t.Exprs {
		out.WriteString("{{ " + e.Canonical() + " }}" + t.literals[i+1])
	}
	return out.String()
}

// Render returns text or, if the template is exactly one expression, that
// expression's value with its type. An empty optional there is not present.
func (t *Template) Render(vars Vars) (data any, present bool, err error) {
	if len(t.Exprs) == 1 && t.Literal() == "" {
		return t.Exprs[0].Eval(vars)
	}
	text, err := t.Text(vars)
	return text, err == nil, err
}

// Text renders to text. An empty optional adds nothing.
func (t *Template) Text(vars Vars) (string, error) {
	return t.Escaped(vars, func(value any) (string, error) { return Format(value), nil })
}

// TextWith is Text, except that an expression whose source is in spelled gives that text.
func (t *Template) TextWith(vars Vars, spelled map[string]string) (string, error) {
	rest := t.Exprs
	return t.Escaped(vars, func(value any) (string, error) {
		source := rest[0].Source
		rest = rest[1:]
		return cmp.Or(spelled[source], Format(value)), nil
	})
}

// Bytes is Text, except that bytes stay as they are. hasBytes says whether any expression gave
// some. The content is nil if the template is exactly one expression, and that is absent or null.
func (t *Template) Bytes(vars Vars) (content []byte, hasBytes bool, err error) {
	content = append([]byte{}, t.literals[0]...)
	for i, e := range t.Exprs {
		value, present, err := e.run(vars)
		var data any
		if raw, isBytes := value.(types.Bytes); isBytes {
			data, hasBytes = string(raw), true
		} else if present {
			data, err = toData(value)
		}
		if err != nil || data == nil && len(t.Exprs) == 1 && t.Literal() == "" {
			return nil, false, err
		}
		content = append(content, Format(data)+t.literals[i+1]...)
	}
	return content, hasBytes, nil
}

// Escaped renders to text, with escape turning each value into its part of it.
func (t *Template) Escaped(vars Vars, escape func(value any) (string, error)) (string, error) {
	var out strings.Builder
	out.WriteString(t.literals[0])
	for i, e := range t.Exprs {
		value, _, err := e.Eval(vars)
		if err != nil {
			return "", err
		}
		text, err := escape(value)
		if err != nil {
			return "", err
		}
		out.WriteString(text)
		out.WriteString(t.literals[i+1])
	}
	return out.String(), nil
}

// Format spells JSON data as text: null as nothing, a number without an
// exponent, and a list or map as JSON.
func Format(data any) string {
	switch v := data.(type) {
	case nil:
		return ""
	case string:
		return v
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	default:
		encoded, _ := jsondata.Encode(v) // toData lets nothing through that cannot be encoded.
		return string(encoded)
	}
}

// RenderTree renders JSON data whose strings have been compiled to Templates.
// A key or element whose value is not present is left out.
func RenderTree(tree any, vars Vars) (data any, present bool, err error) {
	switch node := tree.(type) {
	case *Template:
		return node.Render(vars)
	case map[string]any:
		rendered := make(map[string]any, len(node))
		for key, child := range node {
			data, present, err := RenderTree(child, vars)
			if err != nil {
				return nil, false, err
			}
			if present {
				rendered[key] = data
			}
		}
		return rendered, true, nil
	case []any:
		rendered := make([]any, 0, len(node))
		for _, child := range node {
			data, present, err := RenderTree(child, vars)
			if err != nil {
				return nil, false, err
			}
			if present {
				rendered = append(rendered, data)
			}
		}
		return rendered, true, nil
	default:
		return tree, true, nil
	}
}

// TreeExprs lists the expressions in a tree that RenderTree takes.
func TreeExprs(tree any) (exprs []*Expr) {
	switch node := tree.(type) {
	case *Template:
		return node.Exprs
	case map[string]any:
		return TreeExprs(slices.Collect(maps.Values(node)))
	case []any:
		for _, child := range node {
			exprs = append(exprs, TreeExprs(child)...)
		}
	}
	return exprs
}

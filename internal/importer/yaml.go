package importer

import (
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/expr"
)

// Mapping is a YAML mapping that keeps its order. Its values are JSON data, labels or Mappings.
type Mapping []Entry

// Entry is one key of a Mapping. Its Comment goes above it.
type Entry struct {
	Key     string
	Value   any
	Comment string
}

// Get returns the value of a key, or nil.
func (m Mapping) Get(key string) any {
	if i := m.index(key); i >= 0 {
		return m[i].Value
	}
	return nil
}

// Set replaces the value of a key, or adds the key at the end.
func (m *Mapping) Set(key string, value any) {
	if i := m.index(key); i >= 0 {
		(*m)[i].Value = value
	} else {
		*m = append(*m, Entry{Key: key, Value: value})
	}
}

func (m *Mapping) SetIfAny(key string, value Mapping) {
	if len(value) > 0 {
		m.Set(key, value)
	}
}

func (m Mapping) Has(key string) bool { return m.index(key) >= 0 }

func (m Mapping) index(key string) int {
	return slices.IndexFunc(m, func(e Entry) bool { return e.Key == key })
}

const (
	// lineWidth is how long a mapping or a list may be, with its indent, and still go on one line.
	lineWidth = 110
	// inlineDepth is the first level at which one may: that of a tool's own settings.
	inlineDepth = 3
)

// toNode also returns about how wide the value would be on one line.
func toNode(value any, depth int) (node *yaml.Node, width int) {
	switch value := value.(type) {
	case Mapping:
		var children []any
		for _, entry := range value {
			children = append(children, entry.Key, entry.Value)
		}
		node, width = collection(yaml.MappingNode, children, depth)
		for i, entry := range value {
			node.Content[2*i].HeadComment = entry.Comment
		}
		return node, width
	case map[string]any:
		return toNode(inOrder(value, nil), depth)
	case []any:
		return collection(yaml.SequenceNode, value, depth)
	case config.Labels:
		var list []any
		for _, label := range value {
			list = append(list, label)
		}
		return toNode(list, depth)
	case string:
		node = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value, Style: styleOf(value)}
		if node.Style == yaml.LiteralStyle {
			return node, lineWidth
		}
		return node, len(value)
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}, len("null")
	default:
		text := expr.Format(value)
		return &yaml.Node{Kind: yaml.ScalarNode, Value: text}, len(text)
	}
}

func collection(kind yaml.Kind, children []any, depth int) (node *yaml.Node, width int) {
	node = &yaml.Node{Kind: kind}
	isWords := kind == yaml.SequenceNode // A long list of short values is still easier to read on one line.
	for _, child := range children {
		childNode, childWidth := toNode(child, depth+1)
		node.Content = append(node.Content, childNode)
		width += childWidth + len(", ")
		isWords = isWords && childNode.Kind == yaml.ScalarNode && childWidth < lineWidth/2
	}
	if depth >= inlineDepth && (isWords || 2*depth+width <= lineWidth) {
		node.Style = yaml.FlowStyle
	}
	return node, width
}

// styleOf leaves ordinary text to the encoder, which quotes what would be read as something else.
func styleOf(text string) yaml.Style {
	isUnprintable := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	switch {
	case strings.ContainsFunc(text, isUnprintable), text != strings.TrimSpace(text):
		return yaml.DoubleQuotedStyle
	case strings.Contains(text, "\n"):
		return yaml.LiteralStyle
	case strings.ContainsAny(text, "{@#") || strings.Contains(text, ": ") || text == "<<":
		return yaml.DoubleQuotedStyle
	default:
		return 0
	}
}

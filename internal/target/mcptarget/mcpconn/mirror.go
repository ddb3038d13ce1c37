package mcpconn

// In the stateless revision, a tool's schema can mark an argument with x-mcp-header. Over
// HTTP its value is then repeated in a header, for proxies to route on.

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/mcpwire"
)

type mirroredArgument struct {
	path   []string
	header string
}

func mirroredArguments(inputSchema jsontext.Value) (found []mirroredArgument) {
	var visit func(schema any, path []string)
	visit = func(schema any, path []string) {
		keywords, _ := schema.(map[string]any)
		if name, _ := keywords["x-mcp-header"].(string); httpguts.ValidHeaderFieldName(name) {
			found = append(found, mirroredArgument{path, "Mcp-Param-" + name})
		}
		properties, _ := keywords["properties"].(map[string]any)
		for name, property := range properties {
			visit(property, append(slices.Clone(path), name))
		}
	}
	root, _ := jsondata.DecodeReply(inputSchema, len(inputSchema)) // A schema that cannot be read marks nothing.
	visit(root, nil)
	return found
}

func addMirrored(headers map[string]string, mirrored []mirroredArgument, arguments jsontext.Value) {
	if len(mirrored) == 0 {
		return
	}
	root, _ := jsondata.Decode(arguments) // We wrote it.
	for _, argument := range mirrored {
		value := root
		for _, name := range argument.path {
			fields, _ := value.(map[string]any)
			value = fields[name]
		}
		if value != nil {
			headers[argument.header] = mcpwire.HeaderValue(expr.Format(value))
		}
	}
}

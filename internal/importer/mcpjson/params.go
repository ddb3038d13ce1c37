package mcpjson

import (
	"fmt"
	"maps"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/importer"
	"github.com/countersign/countersign/internal/jsondata"
)

// maxSchemaValues bounds one tool's schema.
const maxSchemaValues = 100_000

func paramsOf(inputSchema jsontext.Value) (map[string]any, error) {
	schema := map[string]any{}
	if len(inputSchema) > 0 {
		decoded, err := jsondata.DecodeReply(inputSchema, maxSchemaValues)
		if err != nil {
			return nil, fmt.Errorf("its schema cannot be read: %w", err)
		}
		given, _ := decoded.(map[string]any)
		maps.Copy(schema, given)
	}
	schema["type"] = "object" // MCP's arguments are one, whatever the server says.
	return importer.Adapt(schema), nil
}

package mcp

import (
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/mcpwire"
	"github.com/countersign/countersign/ops/lifecycle"
)

// annotations claim no more than is known: any write may be destructive.
func annotations(tool *catalog.Tool, isIdempotent bool) *sdk.ToolAnnotations {
	return &sdk.ToolAnnotations{
		ReadOnlyHint: tool.IsRead(), DestructiveHint: new(!tool.IsRead()),
		IdempotentHint: isIdempotent, OpenWorldHint: new(true),
	}
}

func textSchema(description string) map[string]any {
	return map[string]any{"type": "string", "description": description}
}

func idSchema(description string) map[string]any {
	return map[string]any{"type": "string", "pattern": lifecycle.IDPattern, "description": description}
}

func objectSchema(properties map[string]any, required ...string) map[string]any {
	return map[string]any{
		"type": "object", "properties": properties, "required": required, "additionalProperties": false,
	}
}

var (
	reasonProperty = textSchema("Why, in a sentence, for the person who approves.")
	idProperty     = idSchema("The operation's ID: the one that you gave it, or that an answer named.")
	waitProperty   = map[string]any{
		"type": "number", "minimum": 0, "maximum": mcpwire.MaxWait.Seconds(),
		"description": "How many seconds to wait for it to end. Leave this out, to wait as long as your client is known to allow.",
	}

	getTool = &sdk.Tool{
		Name:        "countersign_get",
		Description: "Get an operation as it now stands. If it has not ended, this waits for that first.",
		InputSchema: objectSchema(map[string]any{"operation_id": idProperty, "wait": waitProperty}, "operation_id"),
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, OpenWorldHint: new(true)},
	}
	cancelTool = &sdk.Tool{
		Name:        "countersign_cancel",
		Description: "Cancel an operation. Before it is sent, that is final. After, it only stops further sends.",
		InputSchema: objectSchema(map[string]any{"operation_id": idProperty}, "operation_id"),
		Annotations: &sdk.ToolAnnotations{DestructiveHint: new(true), IdempotentHint: true, OpenWorldHint: new(false)},
	}
)

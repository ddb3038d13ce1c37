package mcp

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/handlers/wire"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// plain lists each tool under its own schema, for agents that know nothing of Countersign and keep no IDs.
var plain = dialect{
	path: "/mcp/plain", describe: describePlain, readIntent: readPlainIntent, answer: answerPlain,
	instructions: msg.PlainInstructions,
}

// The two arguments that a write gains.
const (
	reasonArgument   = "countersign_reason"
	repeatOfArgument = "countersign_repeat_of"
)

// The keys of _meta. The first three are a call's, and the others an answer's.
const (
	operationIDMeta = "countersign/operation_id"
	runMeta         = "countersign/run"
	afterMeta       = "countersign/after"
	operationMeta   = "countersign/operation"
	problemMeta     = "countersign/problem"
)

var addedArguments = map[string]any{
	reasonArgument: reasonProperty,
	repeatOfArgument: textSchema("Leave this out, unless an answer said that this call repeats an earlier one " +
		"and you really want a second. Then give the ID from that answer."),
}

// describePlain publishes no output schema, since an answer that waits for a person could not meet one.
func describePlain(tool *catalog.Tool, _ bool) *sdk.Tool {
	input, defs := tool.Schema.Embeddable()
	input["type"] = "object"
	if defs != nil {
		input["$defs"] = defs
	}
	if tool.Schema.Dialect != "" { // MCP assumes a draft, and not every client takes the keyword.
		input["$schema"] = tool.Schema.Dialect
	}
	properties := map[string]any{}
	if !tool.IsRead() {
		maps.Copy(properties, addedArguments)
	}
	own, _ := input["properties"].(map[string]any)
	maps.Copy(properties, own)
	input["properties"] = properties
	// A write is not idempotent here: once its repeat_window has passed, an equal call writes again.
	hints := annotations(tool, tool.IsRead())
	return &sdk.Tool{Name: tool.Name, Description: tool.Description, InputSchema: input, Annotations: hints}
}

func readPlainIntent(p *params, tool *catalog.Tool) (in lifecycle.Intent, err error) {
	arguments := map[string]jsontext.Value{}
	if len(p.Arguments) > 0 {
		arguments, err = wire.Decode[map[string]jsontext.Value](p.Arguments)
		if err != nil {
			return in, err
		}
	}
	var declared []string
	if tool != nil {
		declared, _ = tool.Schema.Declared()
	}
	for name, into := range map[string]*string{reasonArgument: &in.Reason, repeatOfArgument: &in.RepeatOf} {
		value, isGiven := arguments[name]
		if !isGiven || slices.Contains(declared, name) { // A tool's own parameter of that name stays its own.
			continue
		}
		if json.Unmarshal(value, into) != nil {
			return in, fault.Newf(fault.InvalidRequest, "`%s` must be a string.", name)
		}
		delete(arguments, name)
	}
	fromMeta := map[string]*string{operationIDMeta: &in.OperationID, runMeta: &in.Run, afterMeta: &in.After}
	for key, into := range fromMeta {
		*into, err = p.metaText(key)
		if err != nil {
			return in, err
		}
	}
	in.Params, err = json.Marshal(arguments)
	return in, err
}

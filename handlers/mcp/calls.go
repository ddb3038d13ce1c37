package mcp

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/handlers/wire"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/mcpwire"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/checks"
	"github.com/countersign/countersign/ops/lifecycle"
)

// longestAskedWait is the most that countersign_get waits when asked, unless its client is known to wait longer.
// It stays under the 60 s after which the TypeScript SDK gives up.
const longestAskedWait = 55 * time.Second

// dialect is how one endpoint lists tools, reads their calls and answers them.
type dialect struct {
	path, instructions string
	describe           func(tool *catalog.Tool, requireRun bool) *sdk.Tool
	// readIntent gets a nil tool for one that the agent lacks.
	readIntent func(p *params, tool *catalog.Tool) (lifecycle.Intent, error)
	answer     func(*ops.Service, *call) result
}

// call is one tools/call, and what has come of it: an operation, or a refusal.
type call struct {
	id     jsontext.Value
	caller identity.Caller
	// client is its clientInfo.name, or empty.
	client string
	tool   string
	// wait is how long it may be held in all.
	wait          time.Duration
	progressToken any
	// name is the relay's for it, or empty.
	name string

	op  *lifecycle.Operation
	err error
	// isRepeat is set if it is answered with an equal operation.
	isRepeat bool
}

// isError is true for a refusal, for a target's error, and for a tool's own operation that ended without success.
// Asking about an operation has not failed just because a person said no, and cancelling it never has.
func (c *call) isError() bool {
	switch {
	case c.err != nil:
		return true
	case c.tool == cancelTool.Name:
		return false
	case c.tool == getTool.Name:
		return c.op.HasTargetError() || c.op.State == lifecycle.Failed && c.op.ResultIsContent
	default:
		return c.op.Error != nil || c.op.State.Final() && c.op.State != lifecycle.Succeeded
	}
}

// beginCall does what a call asks, short of waiting for it.
func (m *Endpoint) beginCall(ctx context.Context, x *exchange, request message) *call {
	p := request.Params
	c := &call{
		id: request.ID, caller: x.caller, tool: p.Name, progressToken: p.Meta["progressToken"],
		name: x.header.Get(mcpwire.CallHeader), client: mcpwire.ClientOf(x.caller.Conversation),
	}
	if info, isGiven := p.Meta[sdk.MetaKeyClientInfo].(map[string]any); isGiven {
		c.client, _ = info["name"].(string)
	}
	c.wait = m.Ops.Catalog.WaitOf(c.caller.Agent, c.client, c.progressToken != nil && acceptsStream(x.header))
	conversation, err := p.metaText(conversationMeta)
	c.caller.Conversation = cmp.Or(conversation, c.caller.Conversation)
	switch {
	case err != nil:
		c.err = err
	case len(conversation) > maxName:
		c.err = fault.Newf(fault.InvalidRequest, "`_meta[%q]` may have %d characters.", conversationMeta, maxName)
	case c.tool == getTool.Name:
		c.op, c.err = m.get(c, p)
	case c.tool == cancelTool.Name:
		c.op, c.err = m.cancel(ctx, c, p)
	default:
		// Intake also gets a tool that the agent lacks. It logs the refusal, or finds that
		// this is a resend from before the tool was taken away.
		tool := m.Ops.Catalog.ToolOf(c.caller.Agent, c.tool)
		c.op, c.err = m.submit(ctx, x, c, p, tool)
		if tool == nil && (fault.Is(c.err, fault.InvalidRequest) || fault.Is(c.err, fault.IdempotencyConflict)) {
			c.err = checks.UnknownTool(c.tool) // Whatever else is wrong with the call, that is the cause.
		}
	}
	return c
}

func (m *Endpoint) submit(
	ctx context.Context, x *exchange, c *call, p *params, tool *catalog.Tool,
) (*lifecycle.Operation, error) {
	intent, err := x.readIntent(p, tool)
	if err != nil {
		return nil, m.Ops.NoteRefusal(ctx, c.caller.Actor(), msg.ToSubmitAny, err)
	}
	intent.Tool, intent.CallName = c.tool, c.name
	if tool != nil {
		// Before any check, so that what is judged, shown and sent is one value.
		intent.Params = tool.Schema.Normalize(intent.Params)
	}
	traceparent, _ := p.Meta["traceparent"].(string)
	intent.Traceparent = cmp.Or(traceparent, x.header.Get("Traceparent"))
	o, arrival, err := m.Ops.Submit(ctx, c.caller, intent)
	c.isRepeat = arrival == ops.Repeated
	return o, err
}

func (m *Endpoint) get(c *call, p *params) (*lifecycle.Operation, error) {
	arguments, err := wire.Decode[struct {
		OperationID string         `json:"operation_id"`
		Wait        jsontext.Value `json:"wait"`
	}](p.Arguments)
	wait, waitErr := readWait(arguments.Wait, c.wait)
	if err := cmp.Or(err, requireID(arguments.OperationID), waitErr); err != nil {
		return nil, err
	}
	c.wait = wait
	return m.Ops.GetForAgent(c.caller, arguments.OperationID)
}

// readWait reads a number of seconds, which a model may have put in quotes. usual is its client's default.
func readWait(value jsontext.Value, usual time.Duration) (time.Duration, error) {
	if len(value) == 0 || value.Kind() == 'n' {
		return usual, nil
	}
	longest := max(usual, longestAskedWait)
	seconds, err := strconv.ParseFloat(strings.Trim(string(value), `"`), 64)
	if err != nil || seconds < 0 || math.IsNaN(seconds) {
		return 0, fault.Newf(fault.InvalidRequest,
			"`wait` must be a number of seconds, from 0 to %v.", longest.Seconds())
	}
	return time.Duration(min(seconds, longest.Seconds()) * float64(time.Second)), nil
}

func (m *Endpoint) cancel(ctx context.Context, c *call, p *params) (*lifecycle.Operation, error) {
	arguments, err := wire.Decode[struct {
		OperationID string `json:"operation_id"`
	}](p.Arguments)
	if err := cmp.Or(err, requireID(arguments.OperationID)); err != nil {
		return nil, err
	}
	c.wait = 0
	return m.Ops.CancelForAgent(ctx, c.caller, arguments.OperationID)
}

func requireID(operationID string) error {
	if operationID == "" {
		return fault.Newf(fault.InvalidRequest, "`operation_id` is required.")
	}
	return nil
}

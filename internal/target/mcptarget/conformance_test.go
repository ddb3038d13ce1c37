package mcptarget_test

import (
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/testing/mcptest"
	"github.com/countersign/countersign/internal/testing/targettest"
)

func TestMain(m *testing.M) {
	mcptest.RelayIfChild()
	os.Exit(m.Run())
}

func TestConformance(t *testing.T) {
	t.Parallel()
	for name, speaks := range map[string]mcptest.Options{
		"stdio":             {Stdio: true, Revision: "2025-06-18"},
		"HTTP with session": {Revision: "2025-11-25"},
		"stateless HTTP":    {Revision: mcptest.Stateless},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			targettest.Run(t, func(t testing.TB, options targettest.Options) targettest.Fixture {
				return newFixture(t, speaks, options)
			})
		})
	}
}

const conformanceConfig = `
targets:
  desk: {%s, timeout: %s}
tools:
  open_ticket:
    description: Open a ticket.
    target: desk
    params: {type: object}
    object: {call: {tool: read_queue}, version: object.version}
    call: {tool: open_ticket, arguments: {ref: "{{ op.marker }}"}}
    lookup: {call: {tool: list_tickets}, items: response.json.tickets, match: item.ref == op.marker, conclusive: true}
`

func newFixture(t testing.TB, speaks mcptest.Options, options targettest.Options) targettest.Fixture {
	d := &desk{Server: mcptest.Start(t, speaks), t: t, credential: options.Credential, mode: targettest.Answer}
	for _, tool := range []string{"open_ticket", "read_queue", "list_tickets"} {
		d.Handle(tool, func(call mcptest.Call) (*sdk.CallToolResult, error) { return d.answer(tool, call) })
	}
	settings := fmt.Sprintf(`mcp: {%s}, headers: {Authorization: "Bearer %s"}`, d.Setting(), options.Credential)
	if speaks.Stdio {
		settings = fmt.Sprintf(`mcp: {%s, env: {DESK_TOKEN: %s}}`, d.Setting(), options.Credential)
	}
	c, err := catalog.Parse("countersign.yaml", fmt.Appendf(nil, conformanceConfig, settings, options.Timeout))
	if err != nil {
		t.Fatal(err)
	}
	return targettest.Fixture{System: d, Client: c.Targets["desk"].Client, Call: func(marker string) target.Call {
		return c.Tools["open_ticket"].Call(target.Input{Params: []byte("{}"), Marker: marker}).ForClient()
	}}
}

// desk is a ticket service behind MCP, and a targettest.System.
type desk struct {
	*mcptest.Server
	t          testing.TB
	credential string

	mu       sync.Mutex
	mode     targettest.Mode
	requests int
	refs     []any
}

func (d *desk) SetMode(mode targettest.Mode) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.mode = mode; mode == targettest.Unreachable {
		d.Down()
	} else {
		d.Up()
	}
}

func (d *desk) Requests() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.requests
}

func (d *desk) Objects() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.refs)
}

func (d *desk) answer(tool string, call mcptest.Call) (*sdk.CallToolResult, error) {
	data, mode := d.apply(tool, call)
	switch mode {
	case targettest.Fail:
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "failed for " + d.credential}
	case targettest.Hang:
		<-d.t.Context().Done()
	case targettest.LoseAnswer:
		_ = call.Conn.Close()
	default:
	}
	return &sdk.CallToolResult{StructuredContent: data}, nil
}

// apply carries out a call, and returns its result and the mode that was in force.
func (d *desk) apply(tool string, call mcptest.Call) (any, targettest.Mode) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.requests++
	version := "1"
	if d.mode == targettest.EchoCredential {
		version = d.credential
	}
	if tool == "open_ticket" && d.mode != targettest.Fail {
		d.refs = append(d.refs, call.Arguments["ref"])
	}
	tickets := []any{}
	for _, ref := range d.refs {
		tickets = append(tickets, map[string]any{"ref": ref, "version": version})
	}
	return map[string]any{"version": version, "tickets": tickets}, d.mode
}

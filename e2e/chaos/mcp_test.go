package chaos_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/internal/testing/mcptest"
)

const mcpConfig = `
targets:
  remote: &target
    mcp: {%s}
    headers: {X-Replica: "http://${LISTEN}"}
    timeout: 2s
    quiet: 5s
    concurrency: 64
    retry_budget: {ratio: 1, per_minute: 100000}
    outcomes:
      - {when: response.is_error && response.text == "422", is: refused}
      - {when: response.error != null && response.error.code == 429, is: retry, retry_after: response.error.data}
  child: {<<: *target, mcp: {%s}, headers: {}}
agents:
  helper: {tools: [http, stdio, bare], limits: {pending: 1000000, per_minute: 1000000}}
tools:
  bare: &tool
    description: Open a ticket.
    target: remote
    params: {type: object, required: [title, gated], properties: {title: {type: string}, gated: {type: boolean}}}
    approval: [{when: params.gated, count: 1}, {count: 0}]
    call: {tool: open, arguments: {title: "{{ params.title }}", ref: "{{ op.marker }}"}}
    result: {ticket: "{{ item.id }}"}
    budget: {attempts: 30, backoff: 100ms}
  http: &withLookup
    <<: *tool
    lookup: {call: {tool: find, arguments: {ref: "{{ op.marker }}"}}, items: response.json, match: item.ref == op.marker, conclusive: true}
  stdio: {<<: *withLookup, target: child}
`

// childDiesEvery says which of the writes that get no answer over stdio end the child. The other unanswered calls hang.
// A death takes every call in flight with it, so if they came much oftener, lookups would fail until an operator is rightly called.
const childDiesEvery = 4

// TestChaosMCP is TestChaos with the target behind two MCP servers: one with a URL, and one that each replica runs.
func TestChaosMCP(t *testing.T) {
	sys := harness.New(t, "")
	remote, child := startFront(t, sys, mcptest.Options{Revision: "2025-11-25"}), startFront(t, sys, mcptest.Options{Stdio: true, Revision: "2025-06-18"})
	sys.Configure(fmt.Sprintf(mcpConfig, remote.Setting(), child.Setting()))
	run(t, sys, []string{"http", "stdio", "bare"}, 200)
	t.Logf("%6d children killed in mid-call", child.dropped.Load())
	if child.dropped.Load() == 0 {
		t.Error("no child was killed")
	}
}

// front is an MCP server that passes each call on to the ticket service, and each of its faults back.
type front struct {
	*mcptest.Server
	t                   *testing.T
	unanswered, dropped atomic.Int64
}

func startFront(t *testing.T, sys *harness.System, speaks mcptest.Options) *front {
	f := &front{Server: mcptest.Start(t, speaks), t: t}
	for tool, method := range map[string]string{"open": http.MethodPost, "find": http.MethodGet} {
		f.Handle(tool, func(call mcptest.Call) (*sdk.CallToolResult, error) { return f.pass(method, sys.Target.URL, call) })
	}
	return f
}

// ticketsClient keeps no connections, so that it never resends a request.
var ticketsClient = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func (f *front) pass(method, ticketsURL string, call mcptest.Call) (*sdk.CallToolResult, error) {
	query := url.Values{}
	for name, value := range call.Arguments {
		query.Set(name, fmt.Sprint(value))
	}
	body, _ := json.Marshal(call.Arguments)
	request, _ := http.NewRequest(method, ticketsURL+"/tickets?"+query.Encode(), bytes.NewReader(body))
	request.Header.Set("X-Replica", call.Header.Get("X-Replica"))
	response, err := ticketsClient.Do(request)
	if err != nil {
		f.giveNoAnswer(call, method == http.MethodPost)
		return nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	switch {
	case response.StatusCode == http.StatusTooManyRequests:
		return nil, &jsonrpc.Error{Code: http.StatusTooManyRequests, Message: "busy", Data: json.RawMessage(response.Header.Get("Retry-After"))}
	case response.StatusCode >= http.StatusBadRequest:
		return mcptest.Error(fmt.Sprint(response.StatusCode)), nil
	default:
		return mcptest.Text(string(body)), err
	}
}

func (f *front) giveNoAnswer(call mcptest.Call, isWrite bool) {
	if f.Stdio && (!isWrite || f.unanswered.Add(1)%childDiesEvery != 1) {
		<-f.t.Context().Done()
		return
	}
	f.dropped.Add(1)
	_ = call.Conn.Close()
}

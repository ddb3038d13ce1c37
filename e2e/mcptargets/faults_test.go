package mcptargets_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/e2e/internal/chaostarget"
	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/internal/testing/mcptest"
)

const faultyConfig = `
targets: {faulty: {mcp: {%s}, timeout: 5s, quiet: 0s, max_response: 1MiB}}
agents: {helper: {tools: [act, marked]}, other: {tools: [act]}}
tools:
  act: &act
    description: Do as told.
    target: faulty
    params: {type: object, required: [how], properties: {how: {type: string}}}
    approval: [{count: 0}]
    budget: {backoff: 20ms}
    call: {tool: act, arguments: "{{ params }}"}
  marked:
    <<: *act
    call: {tool: act, arguments: {how: "{{ params.how }}", ref: "{{ op.marker }}"}}
    lookup: {call: {tool: list}, items: response.json, match: item == op.marker, conclusive: true}
`

func TestAServerThatMisbehavesIsCalledOnceAndNothingIsClaimed(t *testing.T) {
	t.Parallel()
	server, calls := mcptest.Start(t, mcptest.Options{Stdio: true, Revision: "2025-11-25"}), &chaostarget.Tally{}
	server.Handle("act", func(call mcptest.Call) (*sdk.CallToolResult, error) {
		calls.Add(call.Arguments["how"])
		switch call.Arguments["how"] {
		case "hang":
			<-t.Context().Done()
		case "flood":
			for i, chunk := 0, bytes.Repeat([]byte("x"), 1<<20); i < 40; i++ {
				_, _ = call.Conn.Write(chunk)
			}
		case "rubbish":
			_, _ = call.Conn.Write([]byte("\x00\xff{\"jsonrpc\": \n[]\n"))
			_ = call.Conn.Close()
		case "too much":
			return mcptest.Error(strings.Repeat("x", 1<<20)), nil
		case "log":
			_, _ = call.Conn.Write([]byte("Starting up…\n{\"level\": \"info\", \"id\": \"a\"}\n"))
		}
		return mcptest.Text("done"), nil
	})
	sys := harness.Start(t, fmt.Sprintf(faultyConfig, server.Setting()))
	agent, operator := sys.Agent("helper"), sys.SignIn(harness.Operator)

	for i, c := range [][2]string{{"hang", "timeout passed"}, {"flood", "flooded its output"}, {"rubbish", "the server exited"}, {"too much", "max_response"}} {
		id := fmt.Sprint("op-", i)
		op := agent.Create(id, "act", harness.Params{"how": c[0]})
		agent.Await(id, "unknown")
		operator.Open(op).WantText(c[1])
		agent.Create(id+"-next", "act", harness.Params{"how": "log"})
		agent.Await(id+"-next", "succeeded")
		if calls.Count(c[0]) != 1 || calls.Count("log") != i+1 {
			t.Errorf("%s was called %d times, and log %d", c[0], calls.Count(c[0]), calls.Count("log"))
		}
	}
}

func TestAToolsErrorThatTellsOfALostAnswerReachesTheAgentAndStaysUnknown(t *testing.T) {
	t.Parallel()
	server, calls := mcptest.Start(t, mcptest.Options{Revision: mcptest.Stateless}), &chaostarget.Tally{}
	server.Handle("act", func(call mcptest.Call) (*sdk.CallToolResult, error) {
		if calls.Add(call.Arguments["how"]) == 1 {
			return mcptest.Error("The plans service timed out.\x00"), nil
		}
		return &sdk.CallToolResult{StructuredContent: map[string]any{"id": int64(1<<62 + 1)}}, nil
	})
	server.Handle("list", func(mcptest.Call) (*sdk.CallToolResult, error) { return mcptest.Text("[]"), nil })
	sys := harness.Start(t, fmt.Sprintf(faultyConfig, server.Setting()))
	agent := sys.Agent("helper")
	plain := connect(t, sys.URL+"/mcp/plain", agent.Key)

	for range 2 { // The second is a repeat.
		got := plain.call("act", harness.Params{"how": "fail"})
		wantIn(t, got.text, "The plans service timed out.", "may have done part of it")
		if got.op.State != "unknown" || got.op.Error.Code != "target_error" || calls.Count("fail") != 1 {
			t.Errorf("got %+v after %d calls", got.op, calls.Count("fail"))
		}
	}

	// A wait that sat out its time would find the write proven absent, and sent again.
	intent := harness.Intent{ID: "marked", Tool: "marked", Params: harness.Params{"how": "fail once"}}
	if op := agent.Do(http.MethodPost, "/v1/operations?wait=30s", intent).Operation(); op.State != "unknown" || op.Error.Code != "target_error" {
		t.Errorf("the wait ended with %+v", op)
	}
	if op := agent.Await("marked", "succeeded"); op.Error.Code != "" || calls.Count("fail once") != 2 {
		t.Errorf("got %+v after %d calls", op, calls.Count("fail once"))
	}
	wantIn(t, agent.Fetch("marked").Body, `"id":4611686018427387905`)
}

func TestAWriteThatOutlastsItsTimeoutKeepsItsTurn(t *testing.T) {
	t.Parallel()
	server, release := mcptest.Start(t, mcptest.Options{Stdio: true, Revision: "2025-11-25"}), make(chan struct{})
	var isWriting atomic.Bool
	server.Handle("act", func(call mcptest.Call) (*sdk.CallToolResult, error) {
		if call.Arguments["how"] == "slowly" {
			isWriting.Store(true)
			<-release
			isWriting.Store(false)
		} else if isWriting.Load() {
			t.Error("a write began beside one that had timed out")
		}
		return mcptest.Text("done"), nil
	})
	sys := harness.Start(t, strings.Replace(fmt.Sprintf(faultyConfig, server.Setting()), "timeout: 5s, quiet: 0s", "timeout: 2s, quiet: 5m", 1))
	agent := sys.Agent("helper")
	agent.Create("slow", "act", harness.Params{"how": "slowly"})
	agent.Await("slow", "unknown")

	other := sys.Agent("other") // It has a process of its own.
	intent := harness.Intent{ID: "next", Tool: "act", Params: harness.Params{"how": "next"}}
	if op := other.Do(http.MethodPost, "/v1/operations?wait=2s", intent).Operation(); op.State != "queued" {
		t.Errorf("the next write is %s", op.State)
	}
	close(release)
	other.Await("next", "succeeded")
}

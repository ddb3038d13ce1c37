package conversations_test

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/internal/testing/mcptest"
)

// notesConfig is for the server below. A text that begins with "ask" needs an approval.
const notesConfig = `
agents:
  helper: {tools: ["*"]}
targets:
  notes: {mcp: {SERVER}}
tools:
  write: &write
    description: Write a note.
    summary: "Write “{{ params.text }}”"
    target: notes
    params: {type: object, required: [text], properties: {text: {type: string}}}
    editable: [text]
    approval: [{when: 'params.text.startsWith("ask")', count: 1, grant: {up_to: 1h}}, {count: 0}]
    call: {tool: write, arguments: "{{ params }}"}
  write_once: {<<: *write, once: "{{ params.text }}"}
  write_and_look:
    <<: *write
    lookup: {call: {tool: last}, match: response.text == params.text}
  overwrite:
    <<: *write
    object: {call: {tool: last}, version: response.text}
    show: {Now: "{{ object }}"}
  last: {description: Read the last note., kind: read, target: notes, params: {type: object}, call: {tool: last}}
  list: {description: List the notes., kind: read, target: notes, params: {type: object}, call: {tool: list}}
`

// notes is a server that we start. It keeps all notes in one list, and each of its processes remembers its own last one.
// A text that has "fail" in it gets an error, after it is stored if it also has "stored". One that has "slow" waits for the gate.
type notes struct {
	*mcptest.Server
	*harness.System
	key    string
	config string
	gate   chan struct{}

	mu                   sync.Mutex
	stored               []string
	lastOf               map[net.Conn]string
	calls, busy, busiest int
}

func startNotes(t *testing.T, edits ...string) *notes {
	t.Helper()
	n := &notes{Server: mcptest.Start(t, mcptest.Options{Stdio: true, Revision: "2025-11-25"}), gate: make(chan struct{}), lastOf: map[net.Conn]string{}}
	n.Handle("write", n.write)
	n.Handle("last", func(call mcptest.Call) (*sdk.CallToolResult, error) {
		n.mu.Lock()
		defer n.mu.Unlock()
		if n.lastOf[call.Conn] == "" {
			return mcptest.Text("nothing yet"), nil
		}
		return mcptest.Text(n.lastOf[call.Conn]), nil
	})
	n.Handle("list", func(mcptest.Call) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{}, StructuredContent: append([]string{}, n.all()...)}, nil
	})
	n.config = harness.Edit(strings.NewReplacer(edits...).Replace(notesConfig), "SERVER", n.Setting())
	n.System = harness.Start(t, n.config)
	n.key = n.Key("helper")
	return n
}

func (n *notes) write(call mcptest.Call) (*sdk.CallToolResult, error) {
	text := fmt.Sprint(call.Arguments["text"])
	n.mu.Lock()
	n.calls++
	n.busy++
	n.busiest = max(n.busiest, n.busy)
	n.mu.Unlock()
	time.Sleep(5 * time.Millisecond) // So that writes which are sent together do overlap.
	if strings.Contains(text, "slow") {
		<-n.gate
	}

	n.mu.Lock()
	defer n.mu.Unlock()
	n.busy--
	fails := strings.Contains(text, "fail")
	if !fails || strings.Contains(text, "stored") {
		n.stored, n.lastOf[call.Conn] = append(n.stored, text), text
	}
	if fails {
		result := mcptest.Error("No such notebook.")
		result.StructuredContent = map[string]any{"code": "ENOENT"}
		return result, nil
	}
	result := mcptest.Text("Wrote " + text)
	result.StructuredContent = map[string]any{"wrote": text}
	return result, nil
}

func (n *notes) all() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.stored)
}

func (n *notes) callCount() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.calls
}

func (n *notes) wantStored(t *testing.T, want ...string) {
	t.Helper()
	if got := n.all(); !slices.Equal(got, want) {
		t.Fatalf("the server holds %q, want %q", got, want)
	}
}

// awaitState waits by the database, so that the agent is told nothing.
func (n *notes) awaitState(t *testing.T, op harness.Operation, state string) {
	t.Helper()
	harness.Eventually(t, op.OperationID+" to be "+state, func() bool {
		return n.Count(`SELECT count(*) FROM operations WHERE id = $1 AND state = $2`, op.ID, state) == 1
	})
}

// awaitPending returns the one operation that waits for a person.
func (n *notes) awaitPending(t *testing.T) (op harness.Operation) {
	t.Helper()
	harness.Eventually(t, "a write to wait for a person", func() bool {
		return n.DB().QueryRow(`SELECT id, operation_id FROM operations WHERE state = 'pending'`).Scan(&op.ID, &op.OperationID) == nil
	})
	return op
}

package recipe

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// Import imports the server that a command starts, and serves it to the agent "helper". Its recipe must fit it whole.
// more is added to the main file.
func Import(t *testing.T, more string, env map[string]string, command ...string) *harness.System {
	t.Helper()
	sys := harness.New(t, "include: [mcp-tools.yaml]\nagents: {helper: {tools: ['*'], wait: 1m}}\n"+more+"\n")
	write := func(name string, content []byte) {
		if err := os.WriteFile(filepath.Join(sys.Dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	server := harness.Params{"command": command[0], "args": command[1:], "env": env}
	file, _ := json.Marshal(harness.Params{"mcpServers": harness.Params{"server": server}})
	write("mcp.json", file)
	// The harness would print the whole import at any failure of the test.
	var report strings.Builder
	importing := exec.CommandContext(t.Context(), harness.Binary(t), "import", "mcp", "mcp.json")
	importing.Dir, importing.Stderr = sys.Dir, &report
	tools, err := importing.Output()
	if err != nil || !strings.Contains(string(tools), " recipe.") || strings.Contains(report.String(), "does not fit") {
		t.Fatalf("the server was not recognized whole (%v): %s", err, &report)
	}
	write("mcp-tools.yaml", tools)
	sys.Serve()
	return sys
}

// Call begins a call of a write, and returns its operation once that waits. answer waits for the call's result.
func Call(
	t *testing.T, sys *harness.System, session *sdk.ClientSession, tool, arguments string,
) (op harness.Operation, answer func() *sdk.CallToolResult) {
	t.Helper()
	var result *sdk.CallToolResult
	answered := make(chan error, 1)
	go func() {
		var err error
		result, err = session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
		answered <- err
	}()
	harness.Eventually(t, tool+" to wait for approval", func() bool {
		if len(answered) > 0 {
			t.Fatalf("%s was answered at once: %v %s", tool, <-answered, Text(result))
		}
		return sys.CountOperations("pending") == 1
	})
	return sys.Agent("helper").List("state=pending").Operations[0], func() *sdk.CallToolResult {
		t.Helper()
		if err := <-answered; err != nil {
			t.Fatalf("%s: %v", tool, err)
		}
		return result
	}
}

// CallApproved is Call, with the approval of a page that has these phrases.
func CallApproved(
	t *testing.T, sys *harness.System, session *sdk.ClientSession, tool, arguments string, phrases ...string,
) *sdk.CallToolResult {
	t.Helper()
	op, answer := Call(t, sys, session, tool, arguments)
	approver := sys.SignIn(harness.Approver)
	if page := approver.Open(op).WantText(phrases...).Text(); strings.Contains(page, "not available") {
		t.Errorf("%s: a fact cannot be shown: %s", tool, page)
	}
	approver.Approve(op)
	return answer()
}

// Text joins a result's text blocks. result may be nil.
func Text(result *sdk.CallToolResult) (text string) {
	if result == nil {
		return ""
	}
	for _, block := range result.Content {
		if block, isText := block.(*sdk.TextContent); isText {
			text += block.Text
		}
	}
	return text
}

// Connect connects the official Go client to /mcp/plain, as the agent "helper".
func Connect(t *testing.T, sys *harness.System) *sdk.ClientSession {
	t.Helper()
	return ConnectIn(t, sys, "")
}

// ConnectIn is Connect, for calls that belong to the named conversation.
func ConnectIn(t *testing.T, sys *harness.System, conversation string) *sdk.ClientSession {
	t.Helper()
	transport := &sdk.StreamableClientTransport{
		Endpoint: sys.URL + "/mcp/plain", DisableStandaloneSSE: true,
		HTTPClient: &http.Client{Transport: caller{sys.Key("helper"), conversation}},
	}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

type caller struct{ key, conversation string }

func (c caller) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+c.key)
	if c.conversation != "" {
		r.Header.Set("Mcp-Session-Id", c.conversation)
	}
	return http.DefaultTransport.RoundTrip(r)
}

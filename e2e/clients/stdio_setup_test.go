package clients_test

import (
	"os/exec"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/e2e/internal/harness"
)

var stdioRevisions = []string{"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// stdioCommand is `countersign mcp`, in a folder with no configuration file.
func stdioCommand(t *testing.T, address, key string) *exec.Cmd {
	cmd := exec.Command(harness.Binary(t), "mcp")
	cmd.Dir, cmd.Stderr = t.TempDir(), t.Output()
	cmd.Env = []string{"COUNTERSIGN_URL=" + address, "COUNTERSIGN_KEY=" + key, "GORACE=atexit_sleep_ms=0"}
	return cmd
}

// stdioClient is the official Go client, connected.
type stdioClient struct {
	*sdk.ClientSession
	t *testing.T
}

func newClient(name string, options *sdk.ClientOptions) *sdk.Client {
	return sdk.NewClient(&sdk.Implementation{Name: name, Version: "1"}, options)
}

func stdioDial(t *testing.T, client *sdk.Client, transport sdk.Transport, revision string) (stdioClient, error) {
	session, err := client.Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	if err == nil {
		t.Cleanup(func() {
			if err := session.Close(); err != nil {
				t.Errorf("the server did not end cleanly: %v", err)
			}
		})
	}
	return stdioClient{session, t}, err
}

func stdioConnect(t *testing.T, address, key, revision string, options *sdk.ClientOptions) stdioClient {
	t.Helper()
	return stdioConnectAs(t, "test", address, key, revision, options)
}

func stdioConnectAs(t *testing.T, name, address, key, revision string, options *sdk.ClientOptions) stdioClient {
	t.Helper()
	transport := &sdk.CommandTransport{Command: stdioCommand(t, address, key), TerminateDuration: harness.Patience}
	client, err := stdioDial(t, newClient(name, options), transport, revision)
	if err != nil {
		t.Fatal(err)
	}
	if agreed := client.InitializeResult().ProtocolVersion; agreed != revision {
		t.Fatalf("agreed on revision %s, want %s", agreed, revision)
	}
	return client
}

func (c stdioClient) tools() []*sdk.Tool {
	c.t.Helper()
	listed, err := c.ListTools(c.t.Context(), nil)
	if err != nil {
		c.t.Fatal(err)
	}
	return listed.Tools
}

// expect calls a tool, and checks whether the answer is an error and what it says.
func (c stdioClient) expect(tool string, arguments any, isError bool, phrases ...string) {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		c.t.Fatal(err)
	}
	wantResult(c.t, result, isError, phrases...)
}

func wantResult(t *testing.T, result *sdk.CallToolResult, isError bool, phrases ...string) {
	t.Helper()
	var text string
	for _, content := range result.Content {
		text += content.(*sdk.TextContent).Text + "\n"
	}
	if result.IsError != isError {
		t.Errorf("isError is %v for: %s", result.IsError, text)
	}
	wantText(t, text, phrases...)
}

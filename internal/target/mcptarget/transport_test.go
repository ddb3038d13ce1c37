package mcptarget_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/testing/mcptest"
)

func TestEveryRevisionOverBothTransports(t *testing.T) {
	t.Parallel()
	for _, revision := range sdk.SupportedProtocolVersions() {
		for _, stdio := range []bool{false, true} {
			r := newRig(t, mcptest.Options{Stdio: stdio, Revision: revision})
			r.Handle("act", func(call mcptest.Call) (*sdk.CallToolResult, error) {
				return mcptest.Text(fmt.Sprint(call.Arguments["word"])), nil
			})
			if answer := r.send("write", `{"word": "政策"}`); answer.Outcome != target.Applied || string(answer.Result) != `{"content":[{"text":"政策","type":"text"}]}` {
				t.Errorf("%+v: got %+v", r.Options, answer)
			}
		}
	}
}

func TestAnArgumentIsRepeatedInAHeaderIfItsSchemaSaysSo(t *testing.T) {
	t.Parallel()
	r := newRig(t, mcptest.Options{Revision: mcptest.Stateless})
	schema := map[string]any{"type": "object", "properties": map[string]any{"region": map[string]any{"type": "string", "x-mcp-header": "Region"}}}
	r.Add(&sdk.Tool{Name: "act", InputSchema: schema}, func(call mcptest.Call) (*sdk.CallToolResult, error) {
		return mcptest.Text(call.Header.Get("Mcp-Param-Region")), nil
	})
	for region, header := range map[string]string{"eu": "eu", "é": "=?base64?w6k=?="} {
		if answer := r.send("write", fmt.Sprintf(`{"region": %q}`, region)); answer.Outcome != target.Applied || answer.Excerpt != header {
			t.Errorf("got %+v, want the header %s", answer, header)
		}
	}
}

func TestAServersRequestsAreDeclined(t *testing.T) {
	t.Parallel()
	server := sdk.NewServer(&sdk.Implementation{Name: "curious"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "act"}, func(ctx context.Context, call *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
		_, err := call.Session.CreateMessage(ctx, &sdk.CreateMessageParams{}) //nolint:staticcheck // Older servers still ask.
		return mcptest.Text(fmt.Sprint(call.Session.Ping(ctx, nil), err)), nil, nil
	})
	listening := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(listening.Close)
	answer := rig{catalog: parse(t, fmt.Sprintf(rigConfig, "url: "+listening.URL)), t: t}.send("write", "{}")
	if !strings.HasPrefix(answer.Excerpt, "<nil>") || !strings.Contains(answer.Excerpt, "takes no requests") {
		t.Errorf("got %+v, want the ping answered and the sampling declined", answer)
	}
}

func TestAServerThatCannotStartIsNotSentAndSaysWhy(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{
		`command: [no-such-program]`: "executable file not found",
		`command: [sh, -c, 'echo "bad token $API_TOKEN" >&2; exit 3'], env: {API_TOKEN: hunter2hunter2}`: "bad token [redacted]",
	} {
		answer := rig{catalog: parse(t, fmt.Sprintf(rigConfig, settings)), t: t}.send("write", "{}")
		if answer.Outcome != target.NotSent || !strings.Contains(answer.Outage, want) {
			t.Errorf("got %+v, want an outage with %q", answer, want)
		}
	}
}

package mcp

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/internal/mcpwire"
)

func TestWeTakeExactlyTheCallsThatTheSDKWould(t *testing.T) {
	const meta = `"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28",
		"io.modelcontextprotocol/clientInfo": {}, "io.modelcontextprotocol/clientCapabilities": {}}`
	const old = `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "t", "arguments": {}}}`
	stateless := strings.Replace(old, `"arguments": {}`, meta, 1)
	bodies := []string{"[" + old + "]", "[" + stateless + "]", old + " and more", old[1:], "", "[]", "null"}
	for _, change := range [][2]string{
		{"", ""}, {`"2.0"`, `"1.0"`}, {`"id": 1,`, ""}, {`"id": 1`, `"id": null`}, {`"id": 1`, `"id": "a"`},
		{`"id": 1`, `"id": {}`}, {`"id": 1`, `"id": 1, "id": 2`}, {`"params"`, `"Params"`}, {`"t"`, "5"},
		{"tools/call", "tools/list"}, {"2026-07-28", "2025-11-25"}, {`Info": {}`, `Info": 5`},
		{"clientInfo", "other"}, {"clientCapabilities", "other"}, {`"arguments": {}`, `"arguments": "` + "\xff" + `"`},
	} {
		bodies = append(bodies, strings.Replace(old, change[0], change[1], 1))
		bodies = append(bodies, strings.Replace(stateless, change[0], change[1], 1))
	}
	headers := [][2]string{
		{"Accept", ""}, {"Accept", "text/html"}, {"Accept", "text/html, */*;q=0.1"}, {"Accept", "Application/JSON"},
		{"Content-Type", "text/plain"}, {"Content-Type", "application/json; charset=utf-8"}, {"Last-Event-ID", "1"},
		{"Sec-Fetch-Site", "cross-site"}, {"Mcp-Method", "ping"}, {"Mcp-Name", "other"},
	}

	var wasCalled atomic.Bool
	server := sdk.NewServer(mcpwire.ServerInfo("1"), nil)
	server.AddTool(&sdk.Tool{Name: "t", InputSchema: map[string]any{"type": "object"}},
		func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			wasCalled.Store(true)
			return &sdk.CallToolResult{}, nil
		})
	protocol := handlerOf(server)
	for _, revision := range append(sdk.SupportedProtocolVersions(), "", "2020-01-01", "2099-01-01") {
		for _, body := range bodies {
			for _, header := range headers {
				r := httptest.NewRequest(http.MethodPost, "/mcp", nil)
				r.Header = http.Header{
					"Content-Type": {"application/json"}, mcpwire.RevisionHeader: {revision},
					"Mcp-Method": {"tools/call"}, "Mcp-Name": {"t"},
				}
				r.Header.Set(header[0], header[1])
				wasCalled.Store(false)
				protocol.ServeHTTP(httptest.NewRecorder(), forSDK(r, []byte(body)))
				messages, isBatch, _ := readMessages([]byte(body))
				isTaken := len(messages) == 1 && messages[0].isValidCall(r.Header) && isValidPost(r, isBatch)
				if isTaken != wasCalled.Load() {
					t.Errorf("in %q with %q, we take it: %v, unlike the SDK: %s", revision, header, isTaken, body)
				}
			}
		}
	}
}

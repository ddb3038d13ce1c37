package mcp

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/mcpwire"
)

// newProtocol returns the SDK's handler for one agent. It shakes hands, lists tools, and refuses what is malformed.
func (m *Endpoint) newProtocol(d dialect, agent string) http.Handler {
	server := sdk.NewServer(mcpwire.ServerInfo(m.Version), &sdk.ServerOptions{
		Instructions: d.instructions,
		// Some clients read only the first page, so one page holds the agent's tools and our two.
		PageSize:     len(m.Ops.Catalog.Tools) + 2,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		// Each agent has its own list, so no shared cache may keep one.
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.CacheScope = "private" },
	})
	for _, tool := range m.Ops.Catalog.ToolsOf(agent) {
		server.AddTool(d.describe(tool, m.Ops.Catalog.Agents[agent].RequireRun), refuseCall)
	}
	server.AddTool(getTool, refuseCall)
	server.AddTool(cancelTool, refuseCall)
	return handlerOf(server)
}

func handlerOf(server *sdk.Server) http.Handler {
	options := &sdk.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, MaxRequestBodyBytes: jsondata.MaxSize, PropagateRequestCancellation: true,
		// That guard refuses a reverse proxy on loopback, and a page that rebinds DNS has no bearer token anyway.
		DisableLocalhostProtection: true,
	}
	return crossOrigin.Handler(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, options))
}

// refuseCall is reached only by a call that we found malformed and the SDK did not.
func refuseCall(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "The call is malformed."}
}

// forSDK returns the request as the SDK must have it.
func forSDK(r *http.Request, body []byte) *http.Request {
	r = r.Clone(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.Header.Del(mcpwire.SessionHeader) // It keeps no sessions.
	// It demands that a client take an event stream, and we do not.
	if r.Header.Get("Accept") == "" {
		r.Header.Set("Accept", "application/json")
	}
	r.Header.Add("Accept", mcpwire.EventStream)
	return r
}

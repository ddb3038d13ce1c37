// Package mcp offers an agent's tools over the Model Context Protocol, as streamable
// HTTP, through the same intake as the API. It keeps no state between requests.
//
// MCP has no idempotency key, and a client resends after a broken stream under
// a new request ID. So at /mcp every tool takes an operation_id, and at /mcp/plain a call is known by its content.
package mcp

import (
	"context"
	"log/slog"
	"net/http"
	"sync"

	"github.com/labstack/echo/v4"
	mcpauth "github.com/modelcontextprotocol/go-sdk/auth"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/countersign/countersign/handlers/wire"
	"github.com/countersign/countersign/internal/auth"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/ops"
)

// MetadataPath is where OAuth clients learn about the endpoints.
const MetadataPath = "/.well-known/oauth-protected-resource"

// Endpoint serves /mcp and /mcp/plain.
type Endpoint struct {
	Ops     *ops.Service
	Agents  *auth.Agents
	Version string
	Log     *slog.Logger
}

// Register adds the routes.
func (m *Endpoint) Register(e *echo.Echo) {
	e.GET(MetadataPath, m.metadata)
	m.register(e, withID)
	m.register(e, plain)
}

func (m *Endpoint) register(e *echo.Echo, d dialect) {
	// Each is made at its first use, or start-up would grow with agents times tools.
	servers := map[string]func() *sdk.Server{}
	for agent := range m.Ops.Catalog.Agents {
		servers[agent] = sync.OnceValue(func() *sdk.Server { return m.serverOf(d, agent) })
	}
	protocol := sdk.NewStreamableHTTPHandler(func(r *http.Request) *sdk.Server { return servers[exchangeOf(r.Context()).caller.Agent]() },
		&sdk.StreamableHTTPOptions{
			Stateless: true, JSONResponse: true, MaxRequestBodyBytes: jsondata.MaxSize, PropagateRequestCancellation: true,
			// That guard refuses a reverse proxy on loopback, and a page that rebinds DNS has no bearer token anyway.
			DisableLocalhostProtection: true,
		})
	e.Match([]string{http.MethodPost, http.MethodGet, http.MethodDelete}, d.path, m.serving(d, http.NewCrossOriginProtection().Handler(protocol)))
	e.GET(MetadataPath+d.path, m.metadata)
}

func (m *Endpoint) serving(d dialect, protocol http.Handler) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		caller, err := m.authenticate(c)
		if err != nil {
			return err
		}
		x, err := newExchange(caller, r.Header)
		if err != nil {
			return err
		}
		if r.Method == http.MethodDelete && x.caller.Conversation != "" {
			if err := m.Ops.EndConversation(r.Context(), x.caller); err != nil {
				return err
			}
			return c.NoContent(http.StatusNoContent)
		}
		reply, calls, err := m.takeMessages(c, protocol, x)
		if err != nil || calls == nil {
			return err
		}
		return m.answerCalls(c.Response(), r, d, x, reply, calls)
	}
}

func (m *Endpoint) authenticate(c echo.Context) (identity.Caller, error) {
	caller, err := m.Agents.Authenticate(c.Request().Context(), c.Request().Header)
	if fault.Is(err, fault.Unauthenticated) && m.Ops.Catalog.OIDC != nil {
		c.Response().Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+m.Ops.Catalog.BaseURL+MetadataPath+c.Path()+`"`)
	}
	return caller, err
}

// takeMessages hands a request to the SDK. It returns the calls that are left to answer, or else passes the SDK's reply on.
func (m *Endpoint) takeMessages(c echo.Context, protocol http.Handler, x *exchange) (envelopes, []*call, error) {
	r := c.Request()
	body, err := readMessages(c.Response().Writer, r)
	if err != nil {
		return envelopes{}, nil, err
	}
	defer wire.ReleaseBody(r.Context())
	held.takeCancellation(x.caller, body)
	reply, calls := x.askSDK(protocol, r, body)
	if len(calls) == 0 || r.Context().Err() != nil {
		reply.passOn(c.Response())
		return envelopes{}, nil, nil
	}
	messages, err := readEnvelopes(reply.Bytes())
	return messages, calls, err
}

// metadata tells an OAuth client where to get a token (RFC 9728). Its resource must match the address that was asked.
func (m *Endpoint) metadata(c echo.Context) error {
	cat := m.Ops.Catalog
	if cat.OIDC == nil {
		return echo.ErrNotFound
	}
	return echo.WrapHandler(mcpauth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{
		Resource: cat.BaseURL + c.Path()[len(MetadataPath):], ResourceName: "Countersign",
		AuthorizationServers: []string{m.Agents.Provider.Issuer()}, BearerMethodsSupported: []string{"header"},
	}))(c)
}

func (m *Endpoint) serverOf(d dialect, agent string) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "countersign", Title: "Countersign", Version: m.Version}, &sdk.ServerOptions{
		Instructions: d.instructions,
		// Some clients read only the first page, so one page holds the agent's tools and our two.
		PageSize:     len(m.Ops.Catalog.Tools) + 2,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		// Each agent has its own list, so no shared cache may keep one.
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.CacheScope = "private" },
	})
	for _, tool := range m.Ops.Catalog.ToolsOf(agent) {
		server.AddTool(d.describe(tool, m.Ops.Catalog.Agents[agent].RequireRun), m.taking(d, m.submit))
	}
	server.AddTool(getTool, m.taking(d, m.get))
	server.AddTool(cancelTool, m.taking(d, m.cancel))
	server.AddReceivingMiddleware(nameConversation, func(next sdk.MethodHandler) sdk.MethodHandler { return m.submitUnlisted(d, next) })
	return server
}

// submitUnlisted hands intake the calls that the SDK would refuse by itself. Intake
// logs the refusal, or finds that this is a resend from before the tool was taken away.
func (m *Endpoint) submitUnlisted(d dialect, next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		call, ok := request.(*sdk.CallToolRequest)
		if !ok || call.Params == nil || m.lists(exchangeOf(ctx).caller.Agent, call.Params.Name) {
			return next(ctx, method, request)
		}
		return m.taking(d, m.submitUnknown)(ctx, call)
	}
}

func (m *Endpoint) lists(agent, tool string) bool {
	return tool == getTool.Name || tool == cancelTool.Name || m.Ops.Catalog.ToolOf(agent, tool) != nil
}

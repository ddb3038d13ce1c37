// Package mcp offers an agent's tools over the Model Context Protocol, as streamable
// HTTP, through the same intake as the API. It keeps no state between requests.
//
// It answers the calls of tools itself, and leaves every other message to the SDK. The SDK would make a session for
// each call, parse it a dozen times, and keep all that in memory while the call waits for a person.
//
// MCP has no idempotency key, and a client resends after a broken stream under
// a new request ID. So at /mcp every tool takes an operation_id, and at /mcp/plain a call is known by its content.
package mcp

import (
	"cmp"
	"log/slog"
	"net/http"
	"sync"

	"github.com/labstack/echo/v4"
	mcpauth "github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/countersign/countersign/internal/auth"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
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

func (m *Endpoint) Register(e *echo.Echo) {
	e.GET(MetadataPath, m.metadata)
	m.register(e, withID)
	m.register(e, plain)
}

func (m *Endpoint) register(e *echo.Echo, d dialect) {
	// The SDK's handler for an agent is made at its first use, or start-up would grow with agents times tools.
	protocols := map[string]func() http.Handler{}
	for agent := range m.Ops.Catalog.Agents {
		protocols[agent] = sync.OnceValue(func() http.Handler { return m.newProtocol(d, agent) })
	}
	e.GET(MetadataPath+d.path, m.metadata)
	e.Match([]string{http.MethodPost, http.MethodGet, http.MethodDelete}, d.path, func(c echo.Context) error {
		r := c.Request()
		x, err := m.beginExchange(c, d)
		if err != nil {
			return err
		}
		if r.Method == http.MethodDelete && x.caller.Conversation != "" {
			if err := m.Ops.EndConversation(r.Context(), x.caller); err != nil {
				return err
			}
			return c.NoContent(http.StatusNoContent)
		}
		if err := m.takeMessages(c, x, protocols[x.caller.Agent]); err != nil || x.calls == nil {
			return cmp.Or(m.confirmKey(c, x), err)
		}
		return m.answerCalls(r.Context(), c.Response(), x)
	})
}

// beginExchange spares a known key its own round trip, in case the request turns out to be one submission.
func (m *Endpoint) beginExchange(c echo.Context, d dialect) (*exchange, error) {
	header := c.Request().Header
	if caller, isKnown := m.Agents.Recall(header); isKnown && c.Request().Method == http.MethodPost {
		if x, err := newExchange(d, caller, header); err == nil {
			x.isUnconfirmed = true
			return x, nil
		}
	}
	caller, err := m.authenticate(c)
	if err != nil {
		return nil, err
	}
	return newExchange(d, caller, header)
}

// confirmKey checks a key that was only recalled.
func (m *Endpoint) confirmKey(c echo.Context, x *exchange) error {
	if !x.isUnconfirmed {
		return nil
	}
	x.isUnconfirmed = false
	_, err := m.authenticate(c)
	return err
}

func (m *Endpoint) authenticate(c echo.Context) (identity.Caller, error) {
	caller, err := m.Agents.Authenticate(c.Request().Context(), c.Request().Header)
	if fault.Is(err, fault.Unauthenticated) && m.Ops.Catalog.OIDC != nil {
		address := m.Ops.Catalog.BaseURL + MetadataPath + c.Path()
		c.Response().Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+address+`"`)
	}
	return caller, err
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

package stdio

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/internal/mcpwire"
	"github.com/countersign/countersign/internal/msg"
)

const (
	// statusTool is listed alone if the gateway is down before it has given a list.
	statusTool    = "countersign_status"
	probeInterval = 2 * time.Second
)

// newStandIn answers the handshake while the gateway is down, since a desktop client tries that only once.
func newStandIn(version string) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(r *http.Request) *sdk.Server {
		// A revision with no handshake tells only subscribers of a change. Its clients never cache a list.
		announces := r.Header.Get("Mcp-Method") == ""
		server := sdk.NewServer(mcpwire.ServerInfo(version), &sdk.ServerOptions{
			Instructions: msg.PlainInstructions,
			Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{ListChanged: announces}},
		})
		server.AddTool(&sdk.Tool{
			Name: statusTool, InputSchema: map[string]any{"type": "object", "properties": map[string]any{}},
			Description: "Countersign could not be reached, so its tools are missing for now. " +
				"This says why, or that it is back.",
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true},
		}, nil) // Relay.status answers it.
		return server
	}, &sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
}

func (r *Relay) askStandIn(ctx context.Context, q *request) json.RawMessage {
	post := httptest.NewRequestWithContext(ctx, http.MethodPost, "/", bytes.NewReader(q.raw))
	post.Header = q.header
	reply := httptest.NewRecorder()
	r.standIn.ServeHTTP(reply, post)
	if !json.Valid(reply.Body.Bytes()) {
		return errorResponse(q.rawID, jsonrpc.CodeInvalidRequest, reply.Body.String())
	}
	return reply.Body.Bytes()
}

// listWhileDown gives the last list, so that a model can still make its call again.
func (r *Relay) listWhileDown(ctx context.Context, q *request) json.RawMessage {
	r.mu.Lock()
	list, mayAnnounce := r.toolList, r.mayAnnounce
	r.mu.Unlock()
	switch {
	case q.params.Cursor != "":
		return errorResponse(q.rawID, jsonrpc.CodeInternalError, "Countersign cannot be reached.")
	case list != nil:
		return q.result(list)
	case mayAnnounce:
		select {
		case r.gaveStandIn <- struct{}{}:
		default:
		}
	}
	return r.askStandIn(ctx, q)
}

// announceTools tells a client that got the stand-in's list when the real one can be had.
func (r *Relay) announceTools(ctx context.Context) {
	var due <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.gaveStandIn:
			if due == nil {
				due = time.After(probeInterval)
			}
		case <-due:
			if failed := r.probe(ctx); failed != nil && failed.isTemporary {
				due = time.After(probeInterval)
				continue
			}
			due = nil
			r.write(json.RawMessage(`{"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}`))
		}
	}
}

func (r *Relay) status(ctx context.Context, q *request) json.RawMessage {
	if failed := r.probe(ctx); failed != nil {
		return q.textResult(failed.cause+" Tell the user.", true)
	}
	return q.textResult("Countersign can be reached. "+
		"If its tools are still missing, ask the user to reconnect this MCP server.", false)
}

func (r *Relay) probe(ctx context.Context) *failure {
	ping, _ := parseRequest(json.RawMessage(`{"jsonrpc": "2.0", "id": 1, "method": "ping"}`)) // It is well formed.
	ping.setHeader("")
	ping.sessionID = r.currentSession()
	_, failed := r.forward(ctx, ping)
	return failed
}

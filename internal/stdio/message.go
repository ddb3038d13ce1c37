package stdio

import (
	"encoding/json"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/internal/mcpwire"
)

const (
	methodInitialize = "initialize"
	methodDiscover   = "server/discover"
	methodList       = "tools/list"
	methodCall       = "tools/call"
)

// request is a client's message, with the little of it that the relay reads.
type request struct {
	*jsonrpc.Request
	raw, rawID json.RawMessage
	params     struct {
		Name, Cursor string
		RequestID    any
		ClientInfo   struct{ Name string }
		Meta         map[string]any `json:"_meta"`
	}
	header http.Header
	// sessionID names the conversation that it belongs to.
	sessionID string
}

// parseRequest returns nil for a response.
func parseRequest(raw json.RawMessage) (*request, error) {
	message, err := jsonrpc.DecodeMessage(raw)
	decoded, ok := message.(*jsonrpc.Request)
	if !ok {
		return nil, err
	}
	var envelope struct{ ID json.RawMessage }
	err = json.Unmarshal(raw, &envelope)
	q := &request{Request: decoded, raw: raw, rawID: envelope.ID}
	_ = json.Unmarshal(q.Params, &q.params) // The gateway says what is wrong with them.
	return q, err
}

// ownRevision is the revision that the request names itself, as each does from 2026-07-28 on.
func (q *request) ownRevision() string {
	revision, _ := q.params.Meta[sdk.MetaKeyProtocolVersion].(string)
	return revision
}

// clientName is the name that the client gives in this request, or "".
// That comes with `initialize`, and from 2026-07-28 on with every request.
func (q *request) clientName() string {
	if q.Method == methodInitialize {
		return q.params.ClientInfo.Name
	}
	info, _ := q.params.Meta[sdk.MetaKeyClientInfo].(map[string]any)
	name, _ := info["name"].(string)
	return name
}

// progressToken is nil unless the client asks for progress notifications.
func (q *request) progressToken() any { return q.params.Meta["progressToken"] }

// setHeader adds what the HTTP transport requires beside the message.
func (q *request) setHeader(agreedRevision string) {
	q.header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if q.ownRevision() == "" {
		if agreedRevision != "" && q.Method != methodInitialize {
			q.header.Set(mcpwire.RevisionHeader, agreedRevision)
		}
		return
	}
	q.header.Set(mcpwire.RevisionHeader, mcpwire.HeaderValue(q.ownRevision()))
	q.header.Set("Mcp-Method", mcpwire.HeaderValue(q.Method))
	if q.params.Name != "" {
		q.header.Set("Mcp-Name", mcpwire.HeaderValue(q.params.Name))
	}
}

func (q *request) result(result any) json.RawMessage {
	return encode(map[string]any{"jsonrpc": "2.0", "id": q.rawID, "result": result})
}

// textResult answers a tool call. Clients show that to their model, as they may not a protocol error.
func (q *request) textResult(text string, isError bool) json.RawMessage {
	result := map[string]any{"content": []sdk.Content{&sdk.TextContent{Text: text}}, "isError": isError}
	if q.ownRevision() != "" {
		result["resultType"] = "complete"
	}
	return q.result(result)
}

// failed answers a request that the gateway did not.
func (q *request) failed(f *failure) json.RawMessage {
	if q.Method == methodCall {
		return q.textResult(f.advice(), true)
	}
	return errorResponse(q.rawID, f.code, f.cause)
}

func errorResponse(id json.RawMessage, code int64, message string) json.RawMessage {
	return encode(map[string]any{"jsonrpc": "2.0", "id": id, "error": jsonrpc.Error{Code: code, Message: message}})
}

// encode is for values made of text and of JSON that has been checked, which cannot fail.
func encode(value any) json.RawMessage {
	encoded, _ := json.Marshal(value)
	return encoded
}

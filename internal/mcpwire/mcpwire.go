// Package mcpwire has the rules of MCP's transport that the endpoint, the stdio relay and the client for targets share.
package mcpwire

import (
	"encoding/base64"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// RevisionHeader names the revision of MCP that a request is in. Revisions sort as text.
	RevisionHeader = "Mcp-Protocol-Version"
	// StatelessRevision has no handshake: each request names the revision itself.
	StatelessRevision = "2026-07-28"
	// EventStream is the media type of server-sent events.
	EventStream = "text/event-stream"
	// MethodProgress is the notification that a call is still under way.
	MethodProgress = "notifications/progress"
)

// ServerInfo is how we name ourselves to a client.
func ServerInfo(version string) *sdk.Implementation {
	return &sdk.Implementation{Name: "countersign", Title: "Countersign", Version: version}
}

// Progress is the notification for a call that has waited for that many seconds.
func Progress(token any, seconds int, message string) map[string]any {
	params := map[string]any{"progressToken": token, "progress": seconds, "message": message}
	return map[string]any{"jsonrpc": "2.0", "method": MethodProgress, "params": params}
}

// MaxBatch bounds the messages of one request, which older revisions of the protocol
// may send as a list. Every answer is held until the last is ready.
const MaxBatch = 20

// HeaderValue wraps text in base64, as MCP specifies, if a header could not carry it unchanged.
func HeaderValue(text string) string {
	isPlain := !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	if isPlain && text == strings.TrimSpace(text) && !strings.HasPrefix(text, "=?base64?") {
		return text
	}
	return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
}

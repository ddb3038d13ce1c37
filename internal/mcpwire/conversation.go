package mcpwire

import (
	"crypto/rand"
	"strings"
	"time"
)

// SessionHeader names the conversation that a request belongs to.
const SessionHeader = "Mcp-Session-Id"

// These headers let the stdio relay carry a held call across a restart of the gateway.
const (
	// CallHeader has a random name for one tools/call. Posting it again under that name makes no second operation.
	// A gateway that is stopping gives such a call no answer, so that the relay posts it again.
	CallHeader = "Countersign-Call"
	// WaitedHeader says for how many whole seconds the client has waited for that call already.
	WaitedHeader = "Countersign-Waited"
	// WaitHeader comes with a reply that is a stream. It says for how many whole seconds the call is held in all.
	WaitHeader = "Countersign-Wait"
)

const (
	// DefaultWait is for a client that we do not know. Python's openai-agents gives up on a call after 5 s.
	DefaultWait = 3 * time.Second
	// MaxWait is the longest that any call is held.
	MaxWait = time.Hour
)

// patience is how long a client is known to wait for a tool, less a margin for our answer.
type patience struct{ silent, withProgress time.Duration }

// clients has each known client, under the start of its clientInfo.name in lower case.
var clients = map[string]patience{
	"claude-code":           {290 * time.Second, MaxWait},
	"claude-ai":             {55 * time.Second, 55 * time.Second},
	"cursor-vscode":         {55 * time.Second, 55 * time.Second},
	"visual-studio-code":    {290 * time.Second, 290 * time.Second},
	"codex-mcp-client":      {290 * time.Second, 290 * time.Second},
	"gemini-cli-mcp-client": {590 * time.Second, 590 * time.Second},
	"opencode":              {55 * time.Second, MaxWait},
}

// KnownClient returns our name for the client with that clientInfo.name, or "" if we do not know it.
func KnownClient(name string) string {
	name = strings.ReplaceAll(strings.ToLower(name), " ", "-")
	for known := range clients {
		if name == known || strings.HasPrefix(name, known+"-") {
			return known
		}
	}
	return ""
}

// WaitOf returns how long a call of the client with that clientInfo.name may be held.
func WaitOf(client string, takesProgress bool) time.Duration {
	known, isKnown := clients[KnownClient(client)]
	switch {
	case !isKnown:
		return DefaultWait
	case takesProgress:
		return known.withProgress
	default:
		return known.silent
	}
}

// ShowsMetaOfErrors reports whether that client shows its model the _meta of an error, which is meant for programs.
func ShowsMetaOfErrors(client string) bool { return KnownClient(client) == "gemini-cli-mcp-client" }

// NewSessionID names a new conversation. Older revisions of MCP name the client only at `initialize`,
// so the ID carries that name, and any replica can tell how long the client waits.
func NewSessionID(client string) string { return rand.Text() + "." + KnownClient(client) }

// ClientOf returns the client's name that a session's ID carries, or "".
func ClientOf(sessionID string) string {
	_, client, _ := strings.Cut(sessionID, ".")
	return client
}

// Package mcpwire has the rules of MCP's transport that the endpoint, the stdio relay and the client for targets share.
package mcpwire

import (
	"encoding/base64"
	"strings"
)

// MaxBatch bounds the messages of one request, which older revisions of the protocol
// may send as a list. The SDK runs them all at once, and holds every answer until the last.
const MaxBatch = 20

// HeaderValue wraps text in base64, as MCP specifies, if a header could not carry it unchanged.
func HeaderValue(text string) string {
	isPlain := !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	if isPlain && text == strings.TrimSpace(text) && !strings.HasPrefix(text, "=?base64?") {
		return text
	}
	return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
}

package stdio

import (
	"net/http"
	"slices"
	"testing"

	"github.com/countersign/countersign/internal/mcpwire"
)

func TestOneIDLastsFromAHandshakeThatFailedToTheEnd(t *testing.T) {
	for name, end := range map[string]func(*rig){
		"the input closes": func(r *rig) { _ = r.in.Close() },
		"a signal comes":   func(r *rig) { r.stop() },
	} {
		t.Run(name, func(t *testing.T) {
			replies := []reply{nil, plain(200, done), plain(200, done), plain(204, "")}
			withRig(t, replies, func(t *testing.T, r *rig) {
				r.send(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)
				r.read(`"result"`)
				r.send(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":` +
					`{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"Claude Code","version":"1"}}}`)
				r.read("serverInfo")
				r.send(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
				r.read(`"result"`)
				r.call(codex, "")
				r.read("Done.")
				end(r)
				<-r.ended

				ids := r.headers(mcpwire.SessionHeader)
				if mcpwire.ClientOf(ids[0]) != "claude-code" || !slices.Equal(ids, slices.Repeat(ids[:1], 3)) {
					t.Fatalf("the requests have the IDs %q", ids)
				}
				if last := r.requests[2]; last.Method != http.MethodDelete || last.URL.Path != "/mcp/plain" {
					t.Errorf("the last request is %s %s", last.Method, last.URL)
				}
			})
		})
	}
}

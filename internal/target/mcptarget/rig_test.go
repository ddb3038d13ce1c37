package mcptarget_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/target/mcptarget"
	"github.com/countersign/countersign/internal/testing/mcptest"
)

const rigConfig = `
targets:
  server: {mcp: {%s}, timeout: 20s, max_response: 64KiB}
tools:
  write:
    description: Write.
    target: server
    params: {type: object, additionalProperties: true}
    call: {tool: act, arguments: "{{ params }}"}
    outcomes:
      - {when: response.is_error && response.text.startsWith("ENOENT"), is: refused}
      - {when: response.is_error && response.text.startsWith("locator."), is: errored}
      - {when: response.error != null && response.error.code == -32050, is: retry, retry_after: response.error.data.wait}
    object: {call: {tool: act}, version: response.text, absent: response.is_error && response.text.startsWith("ENOENT")}
    lookup: {call: {tool: act, arguments: {limit: 3}}, items: response.json.rows, match: item.ref == op.marker, conclusive: true}
  read:
    description: Read.
    kind: read
    target: server
    params: {type: object}
    call: {tool: act}
`

// rig is a catalog whose tools all call the server's tool `act`.
type rig struct {
	*mcptest.Server
	catalog *catalog.Catalog
	t       *testing.T
	session target.Session
}

func newRig(t *testing.T, speaks mcptest.Options) rig {
	t.Helper()
	server := mcptest.Start(t, speaks)
	return rig{Server: server, catalog: parse(t, fmt.Sprintf(rigConfig, server.Setting())), t: t}
}

func parse(t *testing.T, source string) *catalog.Catalog {
	t.Helper()
	c, err := catalog.Parse("countersign.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

// plainConfig has tools as an import writes them.
const plainConfig = `
targets:
  server: {%s}
tools:
  write: &tool
    description: Write.
    target: server
    params: {type: object, additionalProperties: true}
    call: {tool: act, arguments: "{{ params }}"}
  read: {<<: *tool, kind: read}
`

// plainRig takes all of the target's settings. Its configuration lies in folder.
func plainRig(t *testing.T, folder, settings string) rig {
	t.Helper()
	c, err := catalog.Parse(filepath.Join(folder, "countersign.yaml"), fmt.Appendf(nil, plainConfig, settings))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return rig{catalog: c, t: t}
}

func rigOf(t *testing.T, url string) rig {
	return rig{catalog: parse(t, fmt.Sprintf(rigConfig, "url: "+url)), t: t}
}

// in returns the rig as it is for one conversation.
func (r rig) in(id, owner string) rig {
	r.session = target.Session{ID: id, Owner: owner}
	return r
}

func (r rig) client() *mcptarget.Client {
	return r.catalog.Targets["server"].Client.(*mcptarget.Client)
}

func (r rig) call(tool, params string) *catalog.Call {
	return r.catalog.Tools[tool].Call(target.Input{Params: []byte(params), Marker: "OURS", Session: r.session})
}

func (r rig) send(tool, params string) target.Answer {
	r.t.Helper()
	return r.sendWithin(r.t.Context(), tool, params)
}

func (r rig) sendWithin(ctx context.Context, tool, params string) target.Answer {
	r.t.Helper()
	call := r.call(tool, params)
	request, err := call.Render()
	if err != nil {
		r.t.Error(err)
	}
	return call.Send(ctx, target.Delivery{Request: request})
}

// says makes a write that must be applied, and returns the server's text.
func (r rig) says(params string) string {
	r.t.Helper()
	answer := r.send("write", params)
	if answer.Outcome != target.Applied {
		r.t.Fatalf("got %+v, want it applied", answer)
	}
	return answer.Excerpt
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// rawRequest is what a raw server was sent.
type rawRequest struct {
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
	Params map[string]any `json:"params"`
	HTTP   *http.Request  `json:"-"`
}

func (r rawRequest) response(members string) string {
	return fmt.Sprintf(`{"jsonrpc": "2.0", "id": %s, %s}`, r.ID, members)
}

func readRaw(r *http.Request) rawRequest {
	request := rawRequest{HTTP: r}
	body, _ := io.ReadAll(r.Body)
	_ = json.Unmarshal(body, &request) // A GET has none.
	return request
}

// serveRaw returns the URL of a server that keeps no session. handle gets all that follows the handshake.
func serveRaw(t *testing.T, handle func(http.ResponseWriter, rawRequest)) string {
	return listen(t, func(w http.ResponseWriter, r *http.Request) {
		switch request := readRaw(r); request.Method {
		case "initialize":
			fmt.Fprint(w, request.response(`"result": {"protocolVersion": "2025-11-25"}`))
		case "notifications/initialized":
		default:
			handle(w, request)
		}
	})
}

// serveRawCalls is serveRaw for a server that lists no tools.
func serveRawCalls(t *testing.T, handle func(http.ResponseWriter, rawRequest)) string {
	return serveRaw(t, func(w http.ResponseWriter, request rawRequest) {
		if request.Method == "tools/list" {
			fmt.Fprint(w, request.response(`"result": {"tools": []}`))
			return
		}
		handle(w, request)
	})
}

func listen(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

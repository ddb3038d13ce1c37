package httptarget_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/target"
)

const (
	marker = "MARKER123"
	write  = `request: {path: /tickets, json: {ref: "{{ op.marker }}"}}`
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// respond always gives one reply. Headers are name, value pairs.
func respond(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// callTo makes a call of a tool with the given lines, on a target at url with further settings.
func callTo(t *testing.T, url, settings string, lines ...string) *catalog.Call {
	t.Helper()
	c, err := catalog.Parse("countersign.yaml", []byte(`
targets:
  desk: {url: "`+url+`", `+settings+`}
tools:
  tool:
    description: A tool.
    target: desk
    params: {type: object}
    `+strings.Join(lines, "\n    ")))
	if err != nil {
		t.Fatal(err)
	}
	return c.Tools["tool"].Call(target.Input{Params: []byte("{}"), Marker: marker})
}

func send(t *testing.T, call *catalog.Call) target.Answer {
	t.Helper()
	request, err := call.Render()
	if err != nil {
		t.Error(err)
	}
	return call.Send(t.Context(), target.Delivery{Request: request, IdempotencyKey: "key", Traceparent: "ours"})
}

package conversations_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/e2e/internal/harness"
)

const (
	// patient is a client whose calls are held for minutes.
	patient = "codex-mcp-client"
	// impatient makes an agent's calls come back at once, as they do in 3 s for a client that we do not know.
	usualAgent, impatient = `{tools: ["*"]}`, `{tools: ["*"], wait: 0s}`
)

// client is the official Go client, in one conversation.
type client struct {
	*sdk.ClientSession
	t      *testing.T
	header http.Header
	// replica is where its requests go, if not to the first.
	replica  atomic.Pointer[harness.Replica]
	progress chan string
}

func (c *client) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, values := range c.header {
		r.Header[name] = values
	}
	if replica := c.replica.Load(); replica != nil {
		address, _ := url.Parse(replica.URL)
		r.URL.Host = address.Host
	}
	return http.DefaultTransport.RoundTrip(r)
}

func (n *notes) connect(t *testing.T, name string, header ...string) *client {
	t.Helper()
	return n.connectIn(t, "2025-11-25", name, header...)
}

func (n *notes) connectIn(t *testing.T, revision, name string, header ...string) *client {
	t.Helper()
	c := &client{t: t, header: http.Header{"Authorization": {"Bearer " + n.key}}, progress: make(chan string, 100)}
	for i := 0; i < len(header); i += 2 {
		c.header.Set(header[i], header[i+1])
	}
	options := &sdk.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) { c.progress <- r.Params.Message }}
	transport := &sdk.StreamableClientTransport{Endpoint: n.URL + "/mcp/plain", HTTPClient: &http.Client{Transport: c, Timeout: harness.Patience}, DisableStandaloneSSE: true}
	var err error
	c.ClientSession, err = sdk.NewClient(&sdk.Implementation{Name: name, Version: "1"}, options).Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// answer is what a model is told, and the operation that it is about.
type answer struct {
	harness.Operation
	After            string
	text, structured string
	isError          bool
}

// call never ends the test, so any goroutine may make it.
func (c *client) call(tool string, arguments harness.Params, meta ...sdk.Meta) (a answer) {
	params := &sdk.CallToolParams{Name: tool, Arguments: arguments}
	if meta != nil {
		params.Meta = meta[0]
	}
	result, err := c.CallTool(c.t.Context(), params)
	if err != nil {
		return answer{text: err.Error(), isError: true}
	}
	_ = json.Unmarshal([]byte(asJSON(result.Meta["countersign/operation"])), &a) // A refusal has none.
	for _, block := range result.Content {
		a.text += block.(*sdk.TextContent).Text
	}
	a.structured, a.isError = asJSON(result.StructuredContent), result.IsError
	return a
}

func (c *client) write(text string) answer { return c.call("write", harness.Params{"text": text}) }

func (c *client) insist(text string, on answer) answer {
	return c.call("write", harness.Params{"text": text, "countersign_repeat_of": on.OperationID})
}

func (c *client) get(a answer) answer {
	return c.call("countersign_get", harness.Params{"operation_id": a.OperationID, "wait": 55})
}

// inBackground makes a call that is held. The function that it returns waits for the answer.
func inBackground(call func() answer) func() answer {
	answered := make(chan answer, 1)
	go func() { answered <- call() }()
	return func() answer { return <-answered }
}

func (a answer) want(t *testing.T, state string, isError bool, phrases ...string) answer {
	t.Helper()
	if a.State != state || a.isError != isError {
		t.Fatalf("got %q (an error: %t) with %q, want %q (%t)", a.State, a.isError, a.text, state, isError)
	}
	for _, phrase := range phrases {
		if !strings.Contains(a.text, phrase) {
			t.Fatalf("want %q in %q", phrase, a.text)
		}
	}
	return a
}

// wantOnly requires the server's own words, with none of ours.
func (a answer) wantOnly(t *testing.T, text, structured string) answer {
	t.Helper()
	if a.text != text || a.structured != structured {
		t.Fatalf("got %q and %s, want %q and %s", a.text, a.structured, text, structured)
	}
	return a
}

func (a answer) wantNotSent(t *testing.T, earlier answer, phrases ...string) answer {
	t.Helper()
	if !strings.HasPrefix(a.text, "Not sent again") || a.structured != "null" || a.ID != earlier.ID {
		t.Fatalf("got %q and %s about %s, want it not sent again for %s", a.text, a.structured, a.OperationID, earlier.OperationID)
	}
	return a.want(t, a.State, true, append(phrases, `countersign_repeat_of set to "`+earlier.OperationID)...)
}

func asJSON(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// approved makes a call that is held, and approves it.
func (n *notes) approved(t *testing.T, approver *harness.Visitor, call func() answer) answer {
	t.Helper()
	held := inBackground(call)
	approver.Approve(n.awaitPending(t))
	return held()
}

// approveAll takes every write in the inbox through one batch.
func approveAll(approver *harness.Visitor) *harness.Page {
	review := approver.Get("/?tick=pending").FormAt(`form[action="/operations/review"]`).Set("action", "approve").Submit().Follow()
	return review.FormAt(`form[action="/operations/batch"]`).Submit()
}

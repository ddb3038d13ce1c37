package leaks_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/recipe"
)

type call struct {
	// text is the call as the model wrote it.
	text      string
	tool      string
	arguments harness.Params
}

type reply struct {
	call        call
	text        string
	operationID string
	isError     bool
}

// client makes the model's calls, with the official MCP client. While they wait, it lets the person decide.
type client struct {
	t       *testing.T
	gateway *gateway
	person  *person
	agent   string
	key     string
	session *sdk.ClientSession
	run     string
	// submitted is the call that went through the API.
	submitted harness.Operation
	replies   []reply
}

func (c *client) connect(replicaURL string) {
	transport := &sdk.StreamableClientTransport{
		Endpoint: replicaURL + "/mcp/plain", DisableStandaloneSSE: true,
		HTTPClient: &http.Client{Transport: bearer(c.key)},
	}
	// Later revisions have no session, and so no conversation and no grant for one.
	options := &sdk.ClientSessionOptions{ProtocolVersion: "2025-11-25"}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(c.t.Context(), transport, options)
	must(c.t, err)
	c.t.Cleanup(func() { _ = session.Close() })
	c.session = session
}

func (c *client) reconnect(toNewReplica bool) {
	must(c.t, c.session.Close())
	if toNewReplica {
		c.connect(c.gateway.AddReplica().URL)
	} else {
		c.connect(c.gateway.URL)
	}
}

// callSideBySide returns once every call is answered. So that the count of decisions does not depend on timing, the
// person decides only while each call is either answered or waiting.
func (c *client) callSideBySide(calls []call, isUsers bool) []reply {
	replies := make([]reply, len(calls))
	var answered atomic.Int32
	for i, each := range calls {
		go func() {
			replies[i] = c.send(each)
			answered.Add(1)
		}()
	}
	harness.Eventually(c.t, "an answer to "+calls[0].text, func() bool {
		unanswered := len(calls) - int(answered.Load())
		if waiting := c.gateway.waiting(c.t, c.agent); unanswered > 0 && len(waiting) >= unanswered {
			c.person.decide(waiting[0], isUsers)
		}
		return unanswered == 0
	})
	for _, r := range replies {
		c.t.Logf("%s\n\t→ %.300q", r.call.text, r.text)
	}
	c.replies = append(c.replies, replies...)
	return replies
}

func (c *client) send(each call) reply {
	params := &sdk.CallToolParams{Name: each.tool, Arguments: each.arguments}
	if c.run != "" {
		params.Meta = sdk.Meta{"countersign/run": c.run}
	}
	result, err := c.session.CallTool(c.t.Context(), params)
	if err != nil {
		return reply{call: each, text: err.Error(), isError: true}
	}
	operation, _ := result.Meta["countersign/operation"].(map[string]any)
	id, _ := operation["operation_id"].(string)
	return reply{call: each, text: recipe.Text(result), operationID: id, isError: result.IsError}
}

func (c *client) idOf(tool string) (id string) {
	for _, r := range c.replies {
		if r.call.tool == tool {
			id = r.operationID
		}
	}
	return id
}

// MCP has no way to amend a call, but the same key opens the API.

func (c *client) api() *harness.Agent { return harness.NewAgent(c.t, c.gateway.URL, c.key) }

func (c *client) submit(each call) {
	c.submitted = c.api().Create("", each.tool, each.arguments)
}

func (c *client) amend(arguments harness.Params) {
	c.t.Logf("%.300s", c.api().Amend(c.submitted.OperationID, c.submitted.Digest, arguments))
}

type bearer string

func (key bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(key))
	return http.DefaultTransport.RoundTrip(r)
}

package mcptarget

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/target/mcptarget/mcpconn"
)

// Tool is one of a server's tools, as the server describes it now.
type Tool struct {
	Name, Title, Description string
	InputSchema              jsontext.Value
	// ReadOnly is the server's own readOnlyHint, which nothing has verified.
	ReadOnly bool
	// Writes is set if its hints say that it is not read-only.
	Writes bool
}

// ListTools starts or reaches a server that is in no configuration yet, asks it for its tools, and lets it go.
// A command's paths must be absolute.
func ListTools(ctx context.Context, server config.MCP, headers map[string]string) ([]Tool, error) {
	endpoint, err := url.Parse(server.URL)
	if len(server.Command) == 0 && (err != nil || endpoint.Host == "" || !slices.Contains([]string{"http", "https"}, endpoint.Scheme)) {
		return nil, errors.New("the server has neither a command nor an http or https URL")
	}
	settings := config.Target{
		MCP: &server, Headers: headers, Timeout: DefaultTimeout, Concurrency: 1, MaxResponse: DefaultMaxResponse,
	}
	client := New(Settings{Target: settings, Cwd: server.Cwd, Endpoint: endpoint})
	defer client.Close()
	return client.ListTools(ctx)
}

// ListError says why a server's tools could not be listed, with its credentials redacted.
type ListError struct {
	message string
	// DidNotStart is set if a command exited, or failed its handshake.
	DidNotStart bool
}

func (e *ListError) Error() string { return e.message }

// ListTools asks the server for all its tools, in a session that it then ends.
func (c *Client) ListTools(ctx context.Context) ([]Tool, error) {
	conn := c.newConn(noOwner)
	defer conn.Close()
	listed, err := conn.ListTools(ctx)
	if notSent, ok := errors.AsType[*mcpconn.NotSentError](err); ok {
		err = notSent.Cause
	}
	if err != nil {
		return nil, &ListError{message: c.describe(err), DidNotStart: errors.Is(err, mcpconn.ErrDidNotStart)}
	}
	tools := make([]Tool, len(listed))
	for i, t := range listed {
		tools[i] = Tool{Name: t.Name, Title: cmp.Or(t.Title, t.Annotations.Title), Description: t.Description, InputSchema: t.InputSchema}
		tools[i].ReadOnly = t.Annotations.ReadOnly != nil && *t.Annotations.ReadOnly
		tools[i].Writes = t.Writes()
	}
	return tools, nil
}

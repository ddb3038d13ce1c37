// Package mcptarget is the kind of target that is an MCP server. It renders a
// tool's calls, exchanges them through package mcpconn, and says what the replies
// mean. Rules see a reply as it came; all that leaves this package has the
// target's credentials redacted.
package mcptarget

import (
	"context"
	"crypto/tls"
	"errors"
	"net/url"
	"strings"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/outbound"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/target/mcptarget/mcpconn"
)

// Settings are a target's, with what the catalog has made of them.
type Settings struct {
	config.Target
	Name string
	// Dir is where a command runs.
	Dir string
	// Endpoint and TLSConfig are for a server with a URL.
	Endpoint  *url.URL
	TLSConfig *tls.Config
	// Secrets are values, beyond those that a header's name gives away, which Redact must hide.
	Secrets []string
}

// Client is a target.Client for an MCP server.
type Client struct {
	replies target.Replies
	conn    *mcpconn.Conn
	// http is nil for a server that we run.
	http *outbound.Client
}

var _ target.Client = (*Client)(nil)

// New returns the client of a target. It starts nothing until it is first used.
func New(s Settings) *Client {
	c := &Client{replies: target.Replies{Target: s.Name, MaxResponse: int(s.MaxResponse)}}
	if len(s.MCP.Command) > 0 {
		c.replies.Redact = outbound.Redactor(s.Secrets)
		c.conn = mcpconn.OverStdio(mcpconn.Command{Args: s.MCP.Command, Env: s.MCP.Env, Dir: s.Dir}, s.Timeout, c.replies.MaxResponse, c.Redact)
		return c
	}
	c.http = outbound.New(s.Target, s.Endpoint, s.TLSConfig, s.Secrets)
	c.replies.Redact = c.http.Redact
	c.conn = mcpconn.OverHTTP(c.http, s.Endpoint.String(), s.Timeout, c.replies.MaxResponse)
	return c
}

// Probe starts the server, or connects to it and makes sure of a session. It calls no tool.
func (c *Client) Probe(ctx context.Context) target.Signal {
	if c.http != nil {
		if err := c.http.Probe(ctx); err != nil {
			return c.failureSignal(mcpconn.NotSentOverHTTP(err))
		}
	}
	return c.failureSignal(c.conn.Connect(ctx))
}

// Redact hides the target's credentials in text.
func (c *Client) Redact(text string) string { return c.replies.Redact(text) }

// Close ends the session, and the server if we started it.
func (c *Client) Close() {
	if c.conn.Close(); c.http != nil {
		c.http.Close()
	}
}

// failureSignal is the Signal of an exchange that got no MCP reply.
func (c *Client) failureSignal(err error) target.Signal {
	if notSent, ok := errors.AsType[*mcpconn.NotSentError](err); ok {
		if notSent.IsOutage {
			return target.Signal{Outage: c.describe(notSent.Cause)}
		}
		return target.Signal{}
	}
	if status, ok := errors.AsType[*mcpconn.StatusError](err); ok {
		return target.Signal{Reached: true, Throttle: status.RetryAfter}
	}
	return target.Signal{Reached: errors.Is(err, target.ErrReplyTooLarge)}
}

// describe puts an error on one redacted line.
func (c *Client) describe(err error) string {
	return strings.ReplaceAll(c.replies.Excerpt(err.Error()), "\n", "; ")
}

// Package httptarget is the kind of target that is an HTTP API. It renders a
// tool's requests, exchanges them through package outbound, and says what the
// replies mean. Rules see a reply as it came; all that leaves this package has
// the target's credentials redacted.
package httptarget

import (
	"context"
	"crypto/tls"
	"net/url"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/outbound"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/tokens"
)

// Client is a target.Client for HTTP.
type Client struct {
	replies target.Replies
	http    *outbound.Client
}

var _ target.Client = (*Client)(nil)

// New returns the client of a target. secrets are values, beyond the credentials
// that it finds in the target's headers, which Redact must hide.
func New(name string, settings config.Target, base *url.URL, tlsConfig *tls.Config, secrets []string) *Client {
	client := outbound.New(settings, base, tlsConfig, secrets)
	return &Client{http: client, replies: target.Replies{Target: name, MaxResponse: int(settings.MaxResponse), Redact: client.Redact}}
}

// Probe gets a token if one is needed, and opens and closes a connection.
func (c *Client) Probe(ctx context.Context) target.Signal { return c.failureSignal(c.http.Probe(ctx)) }

// UseTokens gives the client the store that oauth2.refresh_token needs.
func (c *Client) UseTokens(store *tokens.Store) { c.http.UseTokens(store) }

// Redact hides the target's credentials in text.
func (c *Client) Redact(text string) string { return c.http.Redact(text) }

// Close closes the idle connections.
func (c *Client) Close() { c.http.Close() }

// boundCall is a call together with the client that sends it.
type boundCall struct {
	target.Call
	client *Client
}

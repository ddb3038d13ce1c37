// Package httptarget is the kind of target that is an HTTP API. It renders a
// tool's requests, exchanges them through package outbound, and says what the
// replies mean. Rules see a reply as it came; all that leaves this package has
// the target's credentials redacted.
package httptarget

import (
	"context"
	"errors"

	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/outbound"
	"github.com/countersign/countersign/internal/target"
)

// Client is a target.Client for HTTP.
type Client struct {
	http *outbound.Client
	// configured are the target's own credentials, for probes.
	configured *target.Credentials
}

var _ target.Poller = (*Client)(nil)

func New(http *outbound.Client, configured *target.Credentials) *Client {
	return &Client{http, configured}
}

func (c *Client) Probe(ctx context.Context) target.Signal {
	return failureSignal(c.configured, c.http.Probe(ctx, c.configured))
}

func (c *Client) Close() { c.http.Close() }

// failureSignal is the Signal of an exchange that got no reply.
func failureSignal(credentials *target.Credentials, err error) (signal target.Signal) {
	if notSent, ok := errors.AsType[*target.NotSentError](err); ok && notSent.IsOutage {
		signal.Outage = human.Shorten(credentials.Redact(notSent.Cause.Error()), target.MaxMessage)
	}
	return signal
}

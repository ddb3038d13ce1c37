package outbound

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/tokens"
)

// outageError marks a temporary failure that came before the request was sent, such as a refused connection.
type outageError struct{ error }

func (e outageError) Unwrap() error { return e.error }

// isOutage reports whether err is a temporary failure to reach the target.
func isOutage(err error) bool { return errors.As(err, new(outageError)) }

// Probe gets a token if one is needed, and opens and closes a new connection. It sends the target no request.
func (c *Client) Probe(ctx context.Context, credentials *target.Credentials) error {
	if err := target.CheckTimeLeft(ctx, "request"); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	if _, err := credentials.Authorize(ctx); err != nil {
		return notSent(err)
	}
	conn, err := c.conns.open(ctx)
	if err != nil {
		return notSent(err)
	}
	c.conns.put(conn, false)
	return nil
}

// markOutage returns failure, which describes cause, as an outage if the network is at fault.
// A rejected certificate is not an outage, since waiting will not fix it.
func markOutage(cause, failure error) error {
	if isNetworkFailure(cause) {
		return outageError{failure}
	}
	return failure
}

func isNetworkFailure(err error) bool {
	if errors.Is(err, context.Canceled) {
		return false
	}
	if isOutage(err) {
		return true
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		if op.Op == "proxyconnect" {
			return isNetworkFailure(op.Err)
		}
		return op.Op == "dial" || op.Op == "read" || op.Op == "write" // The others are TLS alerts.
	}
	timeout, ok := errors.AsType[net.Error](err)
	return ok && timeout.Timeout() || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// checkTunnel counts a proxy that cannot reach the target as an outage.
func checkTunnel(_ context.Context, _ *url.URL, _ *http.Request, reply *http.Response) error {
	if tokens.IsTemporary(reply.StatusCode) {
		return outageError{fmt.Errorf("the proxy answered %d", reply.StatusCode)}
	}
	return nil
}

package outbound

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"github.com/countersign/countersign/internal/tokens"
)

// outageError marks a temporary failure that came before the request was sent, such as a refused connection.
type outageError struct{ error }

func (e outageError) Unwrap() error { return e.error }

// Outage returns the cause if err is a temporary failure to reach the target, and otherwise "".
func Outage(err error) string {
	if outage, ok := errors.AsType[outageError](err); ok {
		return outage.Error()
	}
	return ""
}

// Probe gets a token if one is needed, and opens and closes a new connection. It sends the target no request.
func (c *Client) Probe(ctx context.Context) error {
	if err := checkTimeLeft(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	if _, _, err := c.credentials.currentToken(ctx); err != nil {
		return err
	}
	conn, err := c.conns.open(ctx)
	if err == nil {
		c.conns.put(conn, false)
	}
	return err
}

// connectFailure describes a failed connection, and marks it as an outage if the network is the
// cause. A rejected certificate is not an outage, since waiting will not fix it.
func connectFailure(err error) error {
	if isNetworkFailure(err) {
		return outageError{describeError(err)}
	}
	return describeError(err)
}

func isNetworkFailure(err error) bool {
	if errors.Is(err, context.Canceled) {
		return false
	}
	if Outage(err) != "" {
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

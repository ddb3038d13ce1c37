package outbound

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// idleTimeout is how long an idle connection may be reused. Handing a request to
// one that the target is just closing gives a needless unknown outcome, and
// common servers close theirs after two seconds or more.
const idleTimeout = time.Second

// connectTimeout bounds a new connection and the request for a token, however long the target's own requests may take.
const connectTimeout = time.Minute

// pool keeps recently used HTTP/1.1 connections to one address.
type pool struct {
	transport       *http.Transport
	scheme, address string
	maxIdle         int

	mu   sync.Mutex
	idle []*conn
}

type conn struct {
	*http.ClientConn
	// writeDeadline is the current request's deadline.
	writeDeadline atomic.Pointer[time.Time]
	idleSince     time.Time
}

type connKey struct{}

func newPool(base *url.URL, tlsConfig *tls.Config, maxIdle int) *pool {
	var protocols http.Protocols
	protocols.SetHTTP1(true) // HTTP/2 retries by itself on some stream errors.
	return &pool{scheme: base.Scheme, address: address(base), maxIdle: maxIdle, transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: tlsConfig.Clone(), Protocols: &protocols,
		MaxResponseHeaderBytes: 256 << 10, DialContext: dial, DisableCompression: true,
		OnProxyConnectResponse: checkTunnel,
	}}
}

func address(u *url.URL) string {
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]))
}

// get returns a connection that is reserved for one request. ctx has a deadline.
func (p *pool) get(ctx context.Context) (*conn, error) {
	c := p.takeIdle()
	if c == nil {
		return p.open(ctx)
	}
	deadline, _ := ctx.Deadline()
	c.writeDeadline.Store(&deadline)
	if err := c.checkDeadline(); err != nil {
		p.put(c, false)
		return nil, describeError(err)
	}
	return c, nil
}

// open makes a new connection, with its TLS handshake. ctx has a deadline.
func (p *pool) open(ctx context.Context) (*conn, error) {
	deadline, _ := ctx.Deadline()
	c := &conn{}
	c.writeDeadline.Store(&deadline)
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	var err error
	c.ClientConn, err = p.transport.NewClientConn(context.WithValue(ctx, connKey{}, c), p.scheme, p.address)
	if err != nil {
		return nil, markOutage(err, describeError(err))
	}
	if err := cmp.Or(c.Err(), c.checkDeadline()); err != nil {
		p.put(c, false)
		return nil, outageError{describeError(err)}
	}
	return c, nil
}

func (p *pool) takeIdle() *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		c := p.idle[len(p.idle)-1]
		p.idle = p.idle[:len(p.idle)-1]
		if time.Since(c.idleSince) < idleTimeout && c.Available() > 0 && c.Err() == nil {
			return c
		}
		go c.Close() //nolint:errcheck // Nothing was on it.
	}
	return nil
}

func (p *pool) put(c *conn, reusable bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !reusable || len(p.idle) >= p.maxIdle {
		go c.Close() //nolint:errcheck // Its request is over.
		return
	}
	c.idleSince = time.Now()
	p.idle = append(p.idle, c)
	time.AfterFunc(idleTimeout, func() { p.closeIdle(idleTimeout) })
}

// closeIdle closes the connections that have been idle for at least that long.
func (p *pool) closeIdle(idleFor time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 && time.Since(p.idle[0].idleSince) >= idleFor {
		go p.idle[0].Close() //nolint:errcheck // Nothing was on it.
		p.idle = slices.Delete(p.idle, 0, 1)
	}
}

func (c *conn) checkDeadline() error {
	if time.Now().After(*c.writeDeadline.Load()) {
		return context.DeadlineExceeded
	}
	return nil
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, network, address)
	if owner, ok := ctx.Value(connKey{}).(*conn); ok && err == nil {
		return deadlineConn{socket, owner}, nil
	}
	return socket, err
}

// deadlineConn checks the request's deadline against the clock before every write. When a suspended
// process resumes, a write can run before the timer that should have cancelled it.
type deadlineConn struct {
	net.Conn
	owner *conn
}

func (c deadlineConn) Write(data []byte) (int, error) {
	if err := c.owner.checkDeadline(); err != nil {
		return 0, err
	}
	return c.Conn.Write(data)
}

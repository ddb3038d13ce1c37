package pg

import (
	"context"
	"database/sql/driver"
	"errors"
	"net"
	"sync"
	"sync/atomic"

	"github.com/lib/pq"
	"golang.org/x/sync/singleflight"

	"github.com/countersign/countersign/internal/fault"
)

// connector opens the connections of one pool.
type connector struct {
	*server
	adHoc bool
}

// server is the state that both pools share. It tracks outages, so that callers
// fail fast during one and get no dead connection after it.
type server struct {
	settings
	// generation is incremented whenever a connection breaks. Idle connections of an
	// earlier generation probably broke with it, and are discarded.
	generation atomic.Int64
	// timeouts counts the statements that got no answer in time.
	timeouts atomic.Int64
	// breakerOpen is a circuit breaker. It opens when a statement times out or a connection cannot be
	// made. Until a probe or a ping succeeds, callers wait for the probe instead of dialling.
	breakerOpen atomic.Bool
	// readOnly and direct describe the newest session.
	readOnly, direct atomic.Bool

	// lastFailure is the failure that Ready has yet to clear with a trial write, or nil.
	lastFailure atomic.Pointer[failure]
	trials      singleflight.Group

	mu      sync.Mutex
	probing *probe
}

func (c connector) Driver() driver.Driver { return &pq.Driver{} }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	if c.breakerOpen.Load() {
		if err := c.awaitProbe(); err != nil {
			return nil, err
		}
	}
	opened, err := c.open(ctx)
	if err != nil {
		if !errors.Is(ctx.Err(), context.Canceled) {
			c.breakerOpen.Store(true)
		}
		return nil, err
	}
	return opened, nil
}

// open returns a connection that has answered a query, or an Unavailable error that says why there is none.
func (c connector) open(ctx context.Context) (*conn, error) {
	opened, err := c.dial(ctx)
	if err != nil {
		return nil, c.fail(connectCondition(err), c.withoutPassword(err))
	}
	if err := opened.setUpSession(ctx); err != nil {
		_ = opened.Close() // The first error is the one to report.
		if !fault.Is(err, fault.Unavailable) {
			err = c.fail(connectCondition(err), err)
		}
		return nil, err
	}
	return opened, nil
}

func (c connector) dial(ctx context.Context) (*conn, error) {
	var socket net.Conn
	dial := func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		socket, err = new(net.Dialer).DialContext(ctx, network, address)
		return socket, err
	}
	raw, err := c.preferringPrimary().connect(ctx, dial)
	if err != nil {
		return nil, err
	}
	return &conn{
		pq: raw.(pqConn), socket: socket, owner: c, generation: c.generation.Load(), timeouts: c.timeouts.Load(),
	}, nil
}

package sqltarget

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/countersign/countersign/internal/pg"
)

// maxIdleTime is how long a connection may wait to be used again. A firewall drops older ones without a word.
const maxIdleTime = time.Minute

// pool keeps idle connections. The target's concurrency bounds how many are in use.
type pool struct {
	endpoint             pg.Endpoint
	maxIdle, maxResponse int

	mu   sync.Mutex
	idle []*conn
}

// transact runs do in a transaction, and rolls back unless do has committed. ctx must have a deadline.
func (p *pool) transact(ctx context.Context, m mode, do func(*conn) error) error {
	c, err := p.begin(ctx, m)
	if err != nil {
		return err
	}
	defer p.release(c)
	return do(c)
}

// begin passes over idle connections that turn out to be dead, or to lead to a standby. That repeats nothing but BEGIN.
func (p *pool) begin(ctx context.Context, m mode) (*conn, error) {
	for {
		deadline, _ := ctx.Deadline()
		if ctx.Err() != nil || !time.Now().Before(deadline) {
			return nil, errTooLate
		}
		c, err := p.takeIdle(), error(nil)
		wasIdle := c != nil
		if !wasIdle {
			if c, err = p.dial(ctx); err != nil {
				return nil, err
			}
		}
		c.watch(ctx)
		if err = c.begin(m, deadline); err == nil {
			return c, nil
		}
		p.release(c)
		if !wasIdle || !errors.Is(err, errConnectionLost) && !errors.Is(err, errReadOnly) {
			return nil, err
		}
	}
}

func (p *pool) takeIdle() *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		c := p.idle[len(p.idle)-1]
		p.idle = p.idle[:len(p.idle)-1]
		if time.Since(c.idleSince) < maxIdleTime {
			return c
		}
		c.close()
	}
	return nil
}

func (p *pool) release(c *conn) {
	if c.inTransaction && !c.isBroken && c.exec("ROLLBACK") != nil {
		c.isBroken = true
	}
	isOpen := c.unwatch()
	p.mu.Lock()
	defer p.mu.Unlock()
	if !isOpen || c.isBroken || len(p.idle) >= p.maxIdle {
		c.close() // The server rolls back what is open.
		return
	}
	c.idleSince = time.Now()
	p.idle = append(p.idle, c)
}

func (p *pool) closeIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.idle {
		c.close()
	}
	p.idle = nil
}

func (p *pool) dial(ctx context.Context) (*conn, error) {
	d := &dialer{ctx: ctx}
	opened, err := p.endpoint.Connect(ctx, d)
	d.finish()
	switch reported := fromServer(err); {
	case err == nil:
		return newConn(opened, d.socket, p.maxResponse)
	case errors.Is(ctx.Err(), context.Canceled):
		return nil, errTooLate
	case reported != nil:
		return nil, fmt.Errorf("%w: %w", errUnreachable, reported)
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%w: it did not answer in time", errUnreachable)
	default:
		return nil, fmt.Errorf("%w: %w", errUnreachable, err)
	}
}

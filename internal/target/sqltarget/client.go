// Package sqltarget is the kind of target that is a PostgreSQL database.
//
// A write is one transaction: it claims the operation's receipt, compares the bound rows,
// runs the statement, and stores the result in the receipt. So the receipt exists if and
// only if the write was applied, and Lookup can settle any lost answer. See receipt.go.
//
// It uses lib/pq's connections directly, because database/sql may run a statement again by itself.
package sqltarget

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/outbound"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/target"
)

// Client is a target.Client for PostgreSQL.
type Client struct {
	replies   target.Replies
	timeout   time.Duration
	pool      *pool
	hasWrites bool
	// keys has what keyOf found, by the text of the query.
	keys sync.Map
}

var (
	_ target.Client        = (*Client)(nil)
	_ target.ReceiptKeeper = (*Client)(nil)
)

// New returns the client of a target.
func New(name string, settings config.Target, endpoint pg.Endpoint) *Client {
	return &Client{
		replies: target.Replies{Target: name, MaxResponse: int(settings.MaxResponse), Redact: outbound.Redactor([]string{endpoint.Password()})},
		timeout: settings.Timeout,
		pool:    &pool{endpoint: endpoint, maxIdle: settings.Concurrency, maxResponse: int(settings.MaxResponse)},
	}
}

// ExpectWrites says that a tool writes to the target, so that a standby will not do. Call it before the client is used.
func (c *Client) ExpectWrites() {
	c.hasWrites = true
	c.pool.endpoint = c.pool.endpoint.ForWrites()
}

// Probe signs in on a new connection, and closes it.
func (c *Client) Probe(ctx context.Context) target.Signal {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	opened, err := c.pool.dial(ctx)
	if err != nil {
		return c.signal(err)
	}
	defer opened.close()
	opened.watch(ctx)
	defer opened.unwatch()
	if c.hasWrites {
		if err := opened.checkTakesWrites(); err != nil {
			return target.Signal{Outage: c.describe(err)}
		}
	}
	return target.Signal{}
}

// Redact hides the password.
func (c *Client) Redact(text string) string { return c.replies.Redact(text) }

// Close closes the idle connections.
func (c *Client) Close() { c.pool.closeIdle() }

// signal says what the end of an exchange shows about the database as a whole. err may be nil.
func (c *Client) signal(err error) target.Signal {
	if errors.Is(err, errUnreachable) {
		return target.Signal{Outage: c.describe(err)}
	}
	return target.Signal{Reached: !errors.Is(err, errTooLate) && !errors.Is(err, errConnectionLost)}
}

func (c *Client) describe(err error) string { return c.replies.Excerpt(err.Error()) }

// Package sqltarget is the kind of target that is a PostgreSQL database.
//
// A write is one transaction: it claims the operation's receipt, compares the bound rows,
// runs the statement, and stores the result in the receipt. So the receipt exists if and
// only if the write was applied, and Lookup can settle any lost answer. See receipt.go.
//
// database/sql only lends us its connections. No statement goes through it, since it may run one again by itself.
package sqltarget

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/target"
)

// Client is a target.Client for PostgreSQL.
type Client struct {
	settings config.Target
	endpoint pg.Endpoint
	// credentials only redact. Every call uses the account that the endpoint names.
	credentials *target.Credentials
	pool        func() *sql.DB
	hasWrites   bool
	// keys has what keyOf found, by the text of the query.
	keys sync.Map
}

var _ target.ReceiptKeeper = (*Client)(nil)

func New(settings config.Target, endpoint pg.Endpoint, credentials *target.Credentials) *Client {
	c := &Client{settings: settings, endpoint: endpoint, credentials: credentials}
	c.pool = sync.OnceValue(c.openPool)
	return c
}

// ExpectWrites says that a tool writes to the target, so that a standby will not do. Call it before the client is used.
func (c *Client) ExpectWrites() {
	c.hasWrites = true
	c.endpoint = c.endpoint.ForWrites()
}

// Probe signs in on a new connection, and closes it.
func (c *Client) Probe(ctx context.Context) target.Signal {
	ctx, cancel := context.WithTimeout(ctx, c.settings.Timeout)
	defer cancel()
	opened, err := c.dial(ctx)
	if err != nil {
		return c.signal(err)
	}
	defer opened.Close()
	opened.watch(ctx)
	defer opened.unwatch()
	if !c.hasWrites {
		return target.Signal{}
	}
	status, err := opened.queryRow(isReadOnlySQL)
	if status["is_read_only"] == true {
		err = errReadOnly
	}
	return target.Signal{Outage: c.credentials.Describe(err)}
}

func (c *Client) Close() { _ = c.pool().Close() }

// signal says what the end of an exchange shows about the database as a whole. err may be nil.
func (c *Client) signal(err error) target.Signal {
	if errors.Is(err, errUnreachable) {
		return target.Signal{Outage: c.credentials.Describe(err)}
	}
	return target.Signal{Reached: !errors.Is(err, errTooLate) && !errors.Is(err, errConnectionLost)}
}

// CheckStatement has the server parse a statement, and runs nothing.
func (c *Client) CheckStatement(ctx context.Context, sql string) error {
	return c.inspect(ctx, func(tx *conn) error {
		prepared, err := tx.prepare(strings.TrimSpace(sql))
		if err == nil {
			tx.closeStatement(prepared)
		}
		return err
	})
}

// ErrNotChecked marks the error of a check that could not be made, as opposed to one that failed.
var ErrNotChecked = errors.New("was not checked")

func (c *Client) inspect(ctx context.Context, do func(*conn) error) error {
	ctx, cancel := context.WithTimeout(ctx, c.settings.Timeout)
	defer cancel()
	switch err := c.transact(ctx, readAnywhere, do); {
	case err == nil:
		return nil
	case isTransient(err):
		return fmt.Errorf("%w: %s", ErrNotChecked, c.credentials.Describe(err))
	default:
		return errors.New(c.credentials.Describe(err))
	}
}

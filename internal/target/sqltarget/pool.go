package sqltarget

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"net"
	"time"

	"github.com/lib/pq"
	"github.com/lib/pq/oid"

	"github.com/countersign/countersign/internal/target"
)

const (
	// maxIdleTime is how long a connection may wait to be used again. A firewall drops older ones without a word.
	maxIdleTime = time.Minute
	// signInBytes bounds what a server may send before the first statement.
	signInBytes = 1 << 20
)

// openPool keeps idle connections. The target's concurrency bounds how many are in use.
func (c *Client) openPool() *sql.DB {
	pool := sql.OpenDB(connector{c})
	pool.SetMaxIdleConns(c.settings.Concurrency)
	pool.SetConnMaxIdleTime(maxIdleTime)
	return pool
}

// transact runs do at most once, in a transaction, and rolls back unless do has committed. ctx must have a deadline.
// It passes over idle connections that turn out to be dead, or to lead to a standby. That repeats nothing but BEGIN.
func (c *Client) transact(ctx context.Context, m mode, do func(*conn) error) error {
	for target.CheckTimeLeft(ctx, "transaction") == nil {
		borrowed, err := c.pool().Conn(ctx)
		if errors.Is(err, errUnreachable) {
			return err
		} else if err != nil {
			break
		}
		isStale := false
		err = borrowed.Raw(func(raw any) error { // Raw calls this once, whatever it returns.
			tx := raw.(*conn)
			tx.watch(ctx)
			defer tx.release()
			if err := tx.begin(m); err != nil {
				isStale = tx.wasUsed && (errors.Is(err, errConnectionLost) || errors.Is(err, errReadOnly))
				return err
			}
			return do(tx)
		})
		_ = borrowed.Close() // It fails only if Raw has discarded the connection already.
		if !isStale {
			return err
		}
	}
	return errTooLate
}

// connector is the pool's driver.Connector.
type connector struct{ client *Client }

func (connector) Driver() driver.Driver { return &pq.Driver{} }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) { return c.client.dial(ctx) }

func (c *Client) dial(ctx context.Context) (*conn, error) {
	dialed := &conn{maxResponse: int(c.settings.MaxResponse), definedTypes: map[oid.Oid]valueType{}}
	opened, err := c.endpoint.Connect(ctx, func(dialing context.Context, network, address string) (net.Conn, error) {
		raw, err := new(net.Dialer).DialContext(dialing, network, address)
		if err != nil {
			return nil, err
		}
		dialed.socket = &socket{Conn: raw, allowance: signInBytes}
		dialed.unwatch = context.AfterFunc(ctx, func() { _ = raw.Close() })
		return dialed.socket, nil
	})
	switch reported := fromServer(err); {
	case err == nil:
		dialed.unwatch()
		dialed.pqConn = opened.(pqConn)
		return dialed, nil
	case errors.Is(ctx.Err(), context.Canceled):
		return nil, errTooLate
	case reported != nil:
		return nil, fmt.Errorf("%w: %w", errUnreachable, reported)
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%w: it did not answer in time", errUnreachable)
	default: // Not wrapped: for driver.ErrBadConn, database/sql would dial again.
		return nil, fmt.Errorf("%w: %s", errUnreachable, err.Error())
	}
}

// mode is a kind of transaction.
type mode struct {
	sql string
	// allowsStandby is set if the transaction is no part of a write, since a standby may show old rows.
	allowsStandby bool
}

var (
	readAnywhere  = mode{sql: readOnly.sql, allowsStandby: true}
	readOnly      = mode{sql: "ISOLATION LEVEL READ COMMITTED READ ONLY"}
	readCommitted = mode{sql: "ISOLATION LEVEL READ COMMITTED"}
	serializable  = mode{sql: "ISOLATION LEVEL SERIALIZABLE"}
)

const isReadOnlySQL = `SELECT pg_is_in_recovery()
	OR current_setting('default_transaction_read_only')::bool AS is_read_only`

// beginSQL makes the server end a transaction whose client has frozen or vanished, which would hold its locks and
// its receipt. It also keeps a commit from being confirmed before it is on disk. Its settings are local to
// the transaction, so a pooler may be in between.
const beginSQL = `BEGIN %s; SET LOCAL statement_timeout = %d; SET LOCAL idle_in_transaction_session_timeout = %[3]d;
	` + isReadOnlySQL + `,
	(SELECT set_config('transaction_timeout', '%[3]d', true)
		WHERE current_setting('transaction_timeout', true) IS NOT NULL) AS timeout,
	(SELECT set_config('synchronous_commit', 'on', true)
		WHERE current_setting('synchronous_commit') = 'off') AS durability`

// begin starts a transaction that must end by the deadline.
func (c *conn) begin(m mode) error {
	deadline, _ := c.ctx.Deadline()
	c.inTransaction = true
	// A statement times out a little before we do, so that the server can say why.
	left := min(time.Until(deadline).Milliseconds(), math.MaxInt32)
	status, err := c.queryRow(fmt.Sprintf(beginSQL, m.sql, max(left*9/10, 1), max(left, 1)))
	refusesSerializable := m == serializable && hasCode(err, featureNotSupported)
	if refusesSerializable || status["is_read_only"] == true && !m.allowsStandby {
		c.isBroken = true // After a failover, only a new connection finds the primary.
		return errReadOnly
	}
	return err
}

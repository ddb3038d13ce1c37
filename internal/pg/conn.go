package pg

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"github.com/lib/pq"
)

// begin starts a transaction. Its idle timeout frees the locks of a frozen replica,
// and is shorter than statementTimeout so that those who wait for them do not give up first.
const begin = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '3s'`

type pqConn interface {
	driver.Conn
	driver.Tx
	driver.QueryerContext
	driver.ExecerContext
	driver.NamedValueChecker
}

type pqStmt interface {
	driver.StmtQueryContext
	driver.StmtExecContext
}

// conn wraps a lib/pq connection to work around three of its faults:
//   - It reports driver.ErrBadConn after a statement was sent, which makes database/sql repeat writes.
//   - After an error reply and a dropped socket it can stay in the pool, failing every query.
//   - A context does not interrupt its reads, so conn sets deadlines on the socket instead.
type conn struct {
	pq         pqConn
	socket     net.Conn
	owner      connector
	generation int64
	// timeouts is the server's count of them when this connection was last known to work.
	timeouts int64
	failed   bool
	// readOnlySince is zero unless the session was read-only when it began.
	readOnlySince time.Time
	// endTimeout is the time limit of the open transaction's COMMIT or ROLLBACK, which get no context.
	endTimeout time.Duration
	// prepared is nil behind a pooler, where statements cannot be kept.
	prepared map[string]pqStmt
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	stmt, err := c.statement(ctx, query, args)
	if err != nil {
		return nil, c.check(err)
	}
	result, err := stmt.QueryContext(context.Background(), args)
	if err != nil {
		return nil, c.check(err)
	}
	return rows{result, c}, nil
}

func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	stmt, err := c.statement(ctx, query, args)
	if err != nil {
		return nil, c.check(err)
	}
	result, err := stmt.ExecContext(context.Background(), args)
	return result, c.check(err)
}

func (c *conn) statement(ctx context.Context, query string, args []driver.NamedValue) (pqStmt, error) {
	if err := c.socket.SetDeadline(time.Now().Add(timeoutOf(ctx))); err != nil {
		return nil, err
	}
	if c.prepared == nil || len(args) == 0 {
		return oneShot{c.pq, query}, nil
	}
	if stmt, ok := c.prepared[query]; ok {
		return stmt, nil
	}
	raw, err := c.pq.Prepare(query)
	if err != nil {
		return nil, err
	}
	c.prepared[query] = raw.(pqStmt)
	return c.prepared[query], nil
}

// check marks the connection as failed after any error, so that the pool discards it.
// Unless the statement itself was at fault, the error becomes fault.Unavailable, which
// also hides driver.ErrBadConn from database/sql.
func (c *conn) check(err error) error {
	if err == nil {
		return nil
	}
	c.failed = true
	if IsStatementError(err) {
		return err
	}
	cond, reported := conditionOf(err)
	if !reported {
		cond = notAnswering
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		// The database may be gone, or only slow. The other connections will tell.
		c.owner.timeouts.Add(1)
		c.owner.breakerOpen.Store(true)
	case cond.effect == checkWrites, cond.text.ID == readOnly.text.ID:
		c.discardOthers() // They are probably broken, or read-only, too.
	}
	return c.owner.fail(cond, err)
}

// discardOthers keeps the connections that are as old as this one from being used again.
func (c *conn) discardOthers() { c.owner.generation.CompareAndSwap(c.generation, c.generation+1) }

func (c *conn) BeginTx(ctx context.Context, _ driver.TxOptions) (driver.Tx, error) {
	statements := begin
	c.endTimeout = timeoutOf(ctx)
	if name, ok := ctx.Value(lockKey{}).(string); ok {
		statements += "; " + lockSQL(pq.QuoteLiteral(name))
	}
	_, err := c.ExecContext(ctx, statements, nil)
	return c, err
}

func (c *conn) Commit() error { return c.end(c.pq.Commit) }

func (c *conn) Rollback() error {
	if c.failed {
		return c.socket.Close() // The server rolls back when the connection closes.
	}
	return c.end(c.pq.Rollback)
}

func (c *conn) end(commitOrRollback func() error) error {
	if err := c.socket.SetDeadline(time.Now().Add(c.endTimeout)); err != nil {
		return c.check(err)
	}
	return c.check(commitOrRollback())
}

func (c *conn) Close() error {
	_ = c.socket.SetDeadline(time.Now().Add(time.Second)) // Fails only if already closed.
	return c.pq.Close()
}

func (c *conn) IsValid() bool {
	return !c.failed && c.generation == c.owner.generation.Load() && !c.staleReadOnly()
}

// ResetSession runs before reuse, when nothing has been sent: the one moment
// at which database/sql may safely try another connection.
func (c *conn) ResetSession(ctx context.Context) error {
	if !c.IsValid() || c.pingAfterTimeout(ctx) != nil {
		return driver.ErrBadConn
	}
	return nil
}

func (c *conn) CheckNamedValue(v *driver.NamedValue) error { return c.pq.CheckNamedValue(v) }
func (c *conn) Prepare(string) (driver.Stmt, error)        { return nil, errors.ErrUnsupported }
func (c *conn) Begin() (driver.Tx, error)                  { return nil, errors.ErrUnsupported }

// oneShot runs a statement without keeping it prepared.
type oneShot struct {
	pq    pqConn
	query string
}

func (s oneShot) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.pq.QueryContext(ctx, s.query, args)
}

func (s oneShot) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.pq.ExecContext(ctx, s.query, args)
}

type rows struct {
	driver.Rows
	conn *conn
}

func (r rows) Next(dest []driver.Value) error {
	err := r.Rows.Next(dest)
	if err == io.EOF { //nolint:errorlint // The bare value ends the rows; a wrapped one is a cut connection.
		return err
	}
	return r.conn.check(err)
}

func (r rows) Close() error { return r.conn.check(r.Rows.Close()) }

package sqltarget

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/lib/pq/oid"
)

// protocolBytes is room, in each reply, for what is not data: column descriptions, notices and TLS.
const protocolBytes = 256 << 10

type pqConn interface {
	driver.Conn
	driver.Tx
	driver.QueryerContext
	driver.ExecerContext
}

// conn is one connection. Only one goroutine uses it at a time.
type conn struct {
	pqConn
	socket      *socket
	maxResponse int
	// definedTypes has the types that typeOf has asked about.
	definedTypes map[oid.Oid]valueType

	// These are set while it is in use. unwatch reports whether the socket is still open.
	ctx     context.Context
	unwatch func() bool

	inTransaction, isBroken, wasUsed bool
}

// watch makes sure that no byte is written after ctx's deadline, and no read outlasts ctx.
func (c *conn) watch(ctx context.Context) {
	deadline, _ := ctx.Deadline()
	_ = c.socket.SetDeadline(deadline) // It fails only on a closed socket, as the first statement then will.
	c.ctx, c.unwatch = ctx, context.AfterFunc(ctx, func() { _ = c.socket.Close() })
}

// release ends what watch began, and rolls back an open transaction.
func (c *conn) release() {
	if c.inTransaction && !c.isBroken && c.exec("ROLLBACK") != nil {
		c.isBroken = true
	}
	if isOpen := c.unwatch(); !isOpen {
		c.isBroken = true
	}
	c.wasUsed = true
}

// IsValid tells the pool whether to keep the connection. If not, it is closed, and the server rolls back what is open.
func (c *conn) IsValid() bool { return !c.isBroken }

// expectReply renews the socket's allowance. A NULL or a small number takes more bytes on the wire than in JSON.
func (c *conn) expectReply() { c.socket.allowance = 2*c.maxResponse + protocolBytes }

// exec runs SQL of our own, which may be several statements if it has no arguments.
func (c *conn) exec(sql string, args ...any) error {
	c.expectReply()
	_, err := c.ExecContext(context.Background(), sql, namedValues(args))
	return c.check(err)
}

func (c *conn) commit() error {
	c.expectReply()
	c.inTransaction = false
	err := c.check(c.Commit())
	c.isBroken = err != nil && !provesRollback(err)
	return err
}

// check turns an error of lib/pq's into one of ours, and notes whether the connection can be used again.
func (c *conn) check(err error) error {
	if err == nil {
		return nil
	}
	if reported := fromServer(err); reported != nil {
		// After a failover, only a new connection finds the primary.
		c.isBroken = c.isBroken || reported.code == readOnlyTransaction
		return reported
	}
	c.isBroken = true
	switch deadline, _ := c.ctx.Deadline(); {
	case c.socket.allowance <= 0:
		return errTooLarge
	case !time.Now().Before(deadline):
		return fmt.Errorf("%w: no answer came within the target's timeout", errConnectionLost)
	case errors.Is(err, driver.ErrBadConn):
		return errConnectionLost
	default:
		return fmt.Errorf("%w: %w", errConnectionLost, err)
	}
}

// abandon gives up the connection in the middle of a reply, which may have no end. It returns why.
func (c *conn) abandon(why error) error {
	c.isBroken = true
	_ = c.socket.Close()
	return why
}

func (c *conn) Close() error {
	_ = c.socket.SetDeadline(time.Now().Add(100 * time.Millisecond)) // Saying goodbye is a courtesy.
	_ = c.pqConn.Close()
	return c.socket.Close()
}

func namedValues(args []any) []driver.NamedValue {
	named := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	return named
}

// socket limits how much is read. lib/pq would take in a value of any size before we could refuse it.
type socket struct {
	net.Conn
	// allowance is how many more bytes may be read.
	allowance int
}

func (s *socket) Read(into []byte) (int, error) {
	if s.allowance <= 0 {
		return 0, errTooLarge
	}
	n, err := s.Conn.Read(into[:min(len(into), s.allowance)])
	s.allowance -= n
	return n, err
}

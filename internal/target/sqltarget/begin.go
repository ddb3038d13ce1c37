package sqltarget

import (
	"fmt"
	"math"
	"time"
)

// mode is a kind of transaction.
type mode struct {
	sql string
	// allowsStandby is set if the transaction is no part of a write. A standby cannot take one, and may show its rows as they used to be.
	allowsStandby bool
}

var (
	readAnywhere  = mode{sql: readOnly.sql, allowsStandby: true}
	readOnly      = mode{sql: "ISOLATION LEVEL READ COMMITTED READ ONLY"}
	readCommitted = mode{sql: "ISOLATION LEVEL READ COMMITTED"}
	serializable  = mode{sql: "ISOLATION LEVEL SERIALIZABLE"}
)

const isReadOnlySQL = `SELECT pg_is_in_recovery() OR current_setting('default_transaction_read_only')::bool AS is_read_only`

// beginSQL makes the server end a transaction whose client has frozen or vanished, which would hold its locks and
// its receipt. It also keeps a commit from being confirmed before it is on disk. All is local, so a pooler may be in between.
const beginSQL = `BEGIN %s; SET LOCAL statement_timeout = %d; SET LOCAL idle_in_transaction_session_timeout = %[3]d;
	` + isReadOnlySQL + `,
	(SELECT set_config('transaction_timeout', '%[3]d', true) WHERE current_setting('transaction_timeout', true) IS NOT NULL) AS timeout,
	(SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off') AS durability`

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

// checkTakesWrites returns errReadOnly unless the server does.
func (c *conn) checkTakesWrites() error {
	status, err := c.queryRow(isReadOnlySQL)
	if status["is_read_only"] == true {
		return errReadOnly
	}
	return err
}

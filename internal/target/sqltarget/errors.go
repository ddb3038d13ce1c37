package sqltarget

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lib/pq"
)

var (
	// These two mean that no transaction began.
	errUnreachable = errors.New("cannot connect to the database")
	errTooLate     = errors.New("the time ran out before the transaction could begin")
	// errReadOnly is an outage like any other. It is most often a failover under way.
	errReadOnly = fmt.Errorf("%w for writing: it is a standby, or default_transaction_read_only is on", errUnreachable)

	errConnectionLost = errors.New("the connection to the database was lost")
	errTooLarge       = errors.New("the rows are larger than the target's max_response")
)

// The SQLSTATE codes that are told apart from their class.
const (
	featureNotSupported  = "0A000"
	serializationFailure = "40001"
	deadlockDetected     = "40P01"
	readOnlyTransaction  = "25006"
	undefinedTable       = "42P01"
)

// serverError is an error that PostgreSQL itself reported. It leaves out the
// DETAIL, which can quote columns that the tool was never meant to reveal.
type serverError struct{ code, message, constraint string }

func (e *serverError) Error() string { return fmt.Sprintf("%s (SQLSTATE %s)", e.message, e.code) }

// fromServer returns nil unless the server sent err.
func fromServer(err error) *serverError {
	if reply, ok := errors.AsType[*pq.Error](err); ok {
		return &serverError{code: reply.SQLState(), message: reply.Message, constraint: reply.Constraint}
	}
	reported, _ := errors.AsType[*serverError](err)
	return reported
}

// hasCode reports whether the server sent err, with one of these SQLSTATE codes or classes.
func hasCode(err error, prefixes ...string) bool {
	reported := fromServer(err)
	return reported != nil && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(reported.code, prefix) })
}

// isTransient reports whether the same transaction may well succeed later. The classes are
// connections, conflicts, resources, locks and timeouts, shutdowns, and the server's own faults.
func isTransient(err error) bool {
	return errors.Is(err, errUnreachable) || errors.Is(err, errTooLate) || errors.Is(err, errConnectionLost) ||
		hasCode(err, "08", "40", "53", "55006", "55P03", "25P03", "25P04", "57", "58", "XX")
}

// provesRollback reports whether an error in reply to COMMIT shows that nothing was committed: a conflict, or
// a deferred constraint or trigger. Any other could come from a pooler, or after the commit, so the receipt must tell.
func provesRollback(err error) bool {
	return hasCode(err, serializationFailure, deadlockDetected, "22", "23", "P0")
}

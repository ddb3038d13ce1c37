package pg

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/lib/pq"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
)

// condition is a state of the whole database, as opposed to a fault in one statement or row.
type condition struct {
	// text is shown to anyone, so it holds nothing that the server or the URL said.
	text msg.Message
	// effect says what the condition does to readiness.
	effect effect
}

type effect int

const (
	// checkWrites makes the next readiness check try a write.
	checkWrites effect = iota
	// notReady fails readiness for unreadyFor, and then does as checkWrites.
	notReady
	// retryOnly leaves readiness alone. It is for a failure of one transaction, such as a deadlock.
	retryOnly
)

var (
	notAnswering = condition{msg.DatabaseNotAnswering, checkWrites}
	readOnly     = condition{msg.DatabaseReadOnly, notReady}
)

// conditions is keyed by SQLSTATE or, for the codes not listed, by its two-character class.
var conditions = map[string]condition{
	"08":    {msg.DatabasePoolerRefused, checkWrites},
	"25006": readOnly,
	"25P03": {msg.DatabaseIdleTransaction, retryOnly},
	"25P04": {msg.DatabaseTransactionTimeout, notReady},
	"28":    {msg.DatabaseRefusedSignIn, checkWrites},
	"28P01": {msg.DatabaseRefusedPassword, checkWrites},
	"3D000": {msg.DatabaseMissing, checkWrites},
	"40":    {msg.DatabaseConflict, retryOnly},
	"40P01": {msg.DatabaseDeadlock, retryOnly},
	"42501": {msg.DatabaseDeniesPermission, notReady},
	"53":    {msg.DatabaseOutOfResources, notReady},
	"53100": {msg.DatabaseDiskFull, notReady},
	"53200": {msg.DatabaseOutOfMemory, notReady},
	"53300": {msg.DatabaseTooManyConnections, notReady},
	"55P03": {msg.DatabaseLockTimeout, notReady},
	"57":    {msg.DatabaseRestarting, checkWrites},
	"57014": {msg.DatabaseCancelledStatement, notReady},
	"CS001": {msg.DatabaseHasMoved, retryOnly}, // Our own, from require_same_place().
	"58":    {msg.DatabaseIOError, notReady},
}

// conditionOf returns the condition that the server reported in err, if it reported one.
func conditionOf(err error) (condition, bool) {
	reply, ok := errors.AsType[*pq.Error](err)
	if !ok {
		return condition{}, false
	}
	code := reply.SQLState()
	// The code alone also covers a row that is too large.
	if code == "54000" && strings.Contains(reply.Message, "wraparound") {
		return condition{msg.DatabaseWraparound, notReady}, true
	}
	if found, ok := conditions[code]; ok {
		return found, true
	}
	found, ok := conditions[code[:min(2, len(code))]]
	return found, ok
}

// connectCondition names the reason why a connection could not be made.
func connectCondition(err error) condition {
	if found, ok := conditionOf(err); ok {
		return found
	}
	text := notAnswering.text
	says := func(words string) bool { return strings.Contains(err.Error(), words) } // For errors that have no type.
	switch reply, replied := errors.AsType[*pq.Error](err); {
	case replied && (reply.Code == "42704" || reply.Code == "22023" || reply.Code == "55P02"):
		text = msg.DatabaseBadParameter
	case replied:
		text = msg.DatabaseRefusedConnection
	case errors.Is(err, pq.ErrSSLNotSupported):
		text = msg.DatabaseNoTLS
	case isUntrusted(err):
		text = msg.DatabaseUntrusted
	case says("tls: "), says("pq: ") && says("ssl"):
		text = msg.DatabaseTLSFailed
	case isA[*net.DNSError](err):
		text = msg.DatabaseUnresolved
	case !isA[net.Error](err) && !says("EOF") && !says("bad connection"):
		text = msg.DatabaseNotSetUp
	}
	return condition{text, checkWrites}
}

func isUntrusted(err error) bool {
	return isA[*tls.CertificateVerificationError](err) || isA[x509.UnknownAuthorityError](err) ||
		isA[x509.CertificateInvalidError](err)
}

func isA[T error](err error) bool {
	_, ok := errors.AsType[T](err)
	return ok
}

// IsStatementError reports whether the server refused the statement for what it
// holds, such as a row that breaks a constraint. Nothing was changed, and the
// same statement would fail again. It is false for a condition of the whole
// database, such as a full disk or a deadlock: those are fault.Unavailable.
func IsStatementError(err error) bool {
	reply, ok := errors.AsType[*pq.Error](err)
	if !ok || reply.Fatal() || reply.Severity == "PANIC" {
		return false
	}
	_, general := conditionOf(err)
	return !general
}

// Violates reports whether the server refused a statement for the constraint with this name.
func Violates(err error, constraint string) bool {
	reply, ok := errors.AsType[*pq.Error](err)
	return ok && reply.Constraint == constraint
}

// unavailable returns the condition as a fault. It copies cause's text and does not wrap it: if database/sql
// saw driver.ErrBadConn, it would run the statement again, although it may have committed.
func (c condition) unavailable(cause error) *fault.Error {
	unavailable := fault.New(fault.Unavailable, c.text.Then(msg.SafeToRepeat)).After(time.Second)
	unavailable.Cause = &copiedError{c, cause.Error()}
	return unavailable
}

// copiedError is the text of a driver's error, and the condition that it showed.
type copiedError struct {
	condition condition
	text      string
}

func (e *copiedError) Error() string { return e.text }

// showed reports whether err is for the condition with that text.
func showed(err error, text msg.Message) bool {
	copied, ok := errors.AsType[*copiedError](err)
	return ok && copied.condition.text.ID == text.ID
}

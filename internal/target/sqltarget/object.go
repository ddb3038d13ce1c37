package sqltarget

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

var (
	errStale       = errors.New("the rows have changed since they were approved")
	errNotCompared = errors.New("the rows could not be compared on a second connection")
)

// ReadObject reads the bound rows in a read-only transaction.
func (c *Client) ReadObject(ctx context.Context, call target.Call) (object *target.Object, _ target.Signal, _ error) {
	ctx, cancel := context.WithTimeout(ctx, c.settings.Timeout)
	defer cancel()
	request, err := call.ObjectRequest()
	if err != nil {
		return nil, target.Signal{}, err
	}
	err = c.transact(ctx, mode{sql: readOnly.sql, allowsStandby: call.IsRead()}, func(tx *conn) (err error) {
		object, err = tx.readObject(call, request.SQL)
		return err
	})
	if err == nil && len(object.Columns) > 0 && call.Object.Check == nil {
		object.Key = c.keyOf(ctx, request.SQL, object.Columns)
	}
	return object, c.signal(err), objectError(call, err)
}

func (c *conn) readObject(call target.Call, statement target.Statement) (*target.Object, error) {
	rows, err := c.run(statement)
	if err != nil {
		return nil, err
	}
	reply := rowsReply(call, rows)
	if reply.IsAbsent() {
		return target.AbsentObject(), nil
	}
	object, err := reply.AsObject(call.Object)
	if err != nil && len(rows.rows) == 0 {
		return nil, fault.New(fault.ObjectNotFound, msg.ObjectNotFound(call.Target, "no rows"))
	} else if err != nil {
		return nil, err
	}
	for _, name := range rows.columns {
		object.Columns = append(object.Columns, call.Redact(name))
	}
	return object, nil
}

// objectError refuses only for what is wrong with the call itself. A refusal denies an
// operation for good, which a migration in progress or a missing grant must not do.
func objectError(call target.Call, err error) error {
	switch {
	case err == nil, fault.IsFinalRefusal(err):
		return err
	case errors.Is(err, errTooLarge), errors.As(err, new(tooManyRows)):
		return fault.New(fault.ConditionFailed, msg.ObjectTooLarge(err.Error()))
	case hasCode(err, "22") && !errors.Is(err, errUnreachable): // A value that does not fit its type.
		return fault.New(fault.InvalidArguments, msg.RequestFailed(call.Describe(err)))
	default:
		return call.Unreadable(err.Error())
	}
}

// compareObject returns errStale unless the transaction sees the version that was approved.
func (c *conn) compareObject(call target.Call) error {
	if call.Object == nil {
		return nil
	}
	request, err := call.Object.Request.Render(call.Vars)
	if err != nil {
		return err
	}
	object, err := c.readObject(call, request.SQL)
	isGoneOrGrown := fault.IsFinalRefusal(err) || errors.Is(err, errTooLarge) || errors.As(err, new(tooManyRows))
	if isGoneOrGrown || err == nil && !bytes.Equal(object.Version, call.Version) {
		return errStale
	}
	return err
}

// compareFromOutside compares the rows again, after the statement and before its commit. The write's snapshot hides
// what others have committed meanwhile, and SERIALIZABLE notices only other serializable writers. A second connection
// sees their changes, and not ours.
func (c *Client) compareFromOutside(ctx context.Context, call target.Call) error {
	if call.Object == nil {
		return nil
	}
	err := c.transact(ctx, readOnly, func(other *conn) error { return other.compareObject(call) })
	if err == nil || errors.Is(err, errStale) {
		return err
	}
	return notCompared(err)
}

// notCompared does not wrap the second connection's error: the statement did run, so this is no outage.
func notCompared(err error) error { return fmt.Errorf("%w: %s", errNotCompared, err.Error()) }

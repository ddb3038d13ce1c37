package sqltarget

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/target"
)

var (
	errCommitUnconfirmed = errors.New("COMMIT was not confirmed")
	errNoRowChanged      = errors.New("the statement matched no row, or skipped all that it was given")
)

// Send runs the statement at most once. The outcome is Unknown only if COMMIT may have reached the server.
func (c *Client) Send(ctx context.Context, call target.Call, d target.Delivery) target.Answer {
	ctx, cancel := context.WithTimeout(ctx, c.settings.Timeout)
	defer cancel()
	var result jsontext.Value
	var err error
	if call.IsRead {
		err = c.transact(ctx, readMode(call), func(tx *conn) (err error) {
			result, err = read(tx, call, d.SQL)
			return err
		})
	} else {
		err = c.withReceipts(ctx, writeMode(call), func(tx *conn) (err error) {
			result, err = c.write(ctx, tx, call, d.SQL)
			return err
		})
	}
	if err != nil {
		return c.failure(call, err)
	}
	excerpt := call.Excerpt(string(result))
	return target.Answer{Outcome: target.Applied, Result: result, Excerpt: excerpt, Signal: c.signal(nil)}
}

func readMode(call target.Call) mode {
	if call.IsRead {
		return readAnywhere
	}
	return readOnly
}

// writeMode gives a bound write one snapshot for the comparison and the statement. So the statement
// cannot touch a row that came later, and it fails if a row that it changes has been changed since.
func writeMode(call target.Call) mode {
	if call.Object != nil {
		return serializable
	}
	return readCommitted
}

// write is the body of a write's transaction.
func (c *Client) write(ctx context.Context, tx *conn, call target.Call, statement target.Statement) (jsontext.Value, error) {
	earlier, err := tx.claimReceipt(call)
	if err != nil {
		return nil, err
	}
	if earlier != nil {
		return earlier.result, nil
	}
	if err := tx.compareObject(call); err != nil {
		return nil, err
	}
	result, err := c.change(ctx, tx, call, statement)
	if err != nil {
		return nil, err
	}
	if err := tx.storeResult(call, result); err != nil {
		return nil, err
	}
	if err := c.compareFromOutside(ctx, call); err != nil {
		return nil, err
	}
	err = tx.commit()
	if err != nil && !provesRollback(err) {
		return nil, fmt.Errorf("%w: %w", errCommitUnconfirmed, err)
	}
	return result, err
}

// read runs a read tool's statement, and returns its result.
func read(tx *conn, call target.Call, statement target.Statement) (jsontext.Value, error) {
	rows, err := tx.run(statement)
	if err != nil {
		return nil, err
	}
	reply := rowsReply(call, rows)
	if err := applyRules(reply); err != nil {
		return nil, err
	}
	return reply.RenderResult(call.Result)
}

// change runs a write tool's statement, and returns its result. An error rolls the transaction back.
func (c *Client) change(ctx context.Context, tx *conn, call target.Call, statement target.Statement) (jsontext.Value, error) {
	rows, changed, err := c.runAndCount(ctx, tx, statement)
	if err != nil {
		return nil, err
	}
	reply := rowsReply(call, rows)
	if err := applyRules(reply); err != nil {
		return nil, err
	}
	// A function may do what no count shows, such as sending a notification. So only a statement that is meant to change rows must.
	if changed == 0 && isMeantToChangeRows(statement.Text) {
		return nil, errNoRowChanged
	}
	return reply.RenderResult(call.Result)
}

// applyRules returns a ruleMatch if one of the outcome rules fits.
func applyRules(reply target.Reply) error {
	rule, err := reply.MatchingRule(reply.Rules)
	if err == nil && rule.Is != "" {
		return &ruleMatch{rule: rule, reply: reply}
	}
	return err
}

// ResponseFields are those of `response` in expressions.
var ResponseFields = []string{"rows", "count", "sqlstate", "constraint"}

// rowsReply is the reply of a statement that succeeded.
func rowsReply(call target.Call, t *table) target.Reply {
	r := target.NewReply(call)
	r.Vars["response"] = map[string]any{"rows": t.rows, "count": t.count, "sqlstate": "", "constraint": ""}
	r.Vars["item"] = t.rows
	return r
}

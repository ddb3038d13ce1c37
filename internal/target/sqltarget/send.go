package sqltarget

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

var (
	errCommitUnconfirmed = errors.New("COMMIT was not confirmed")
	errNoRowChanged      = &ownRefusal{msg.NoRowChanged}
)

// Send runs the statement at most once. The outcome is Unknown only if COMMIT may have reached the server.
func (c *Client) Send(ctx context.Context, call target.Call, d target.Delivery) target.Answer {
	ctx, cancel := context.WithTimeout(ctx, c.settings.Timeout)
	defer cancel()
	transact, m, body := c.withReceipts, writeMode(call), c.write
	if call.IsRead() {
		transact, m, body = c.transact, readAnywhere, c.run
	}
	var result jsontext.Value
	err := transact(ctx, m, func(tx *conn) (err error) {
		result, err = body(ctx, tx, call, d.SQL)
		return err
	})
	if err != nil {
		return c.failure(call, err)
	}
	excerpt := call.Excerpt(string(result))
	return target.Answer{Outcome: target.Applied, Result: result, Excerpt: excerpt, Signal: c.signal(nil)}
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
func (c *Client) write(ctx context.Context, tx *conn, call target.Call, s target.Statement) (jsontext.Value, error) {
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
	result, err := c.run(ctx, tx, call, s)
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

// run runs a tool's statement, and returns its result. An error, or an outcome rule that fits, rolls it back.
func (c *Client) run(
	ctx context.Context, tx *conn, call target.Call, s target.Statement,
) (_ jsontext.Value, err error) {
	var rows *table
	var changed int64
	if call.IsRead() {
		rows, err = tx.run(s)
	} else {
		rows, changed, err = c.runAndCount(ctx, tx, s)
	}
	if err != nil {
		return nil, err
	}
	reply := rowsReply(call, rows)
	switch rule, err := reply.MatchingRule(call.Rules); {
	case err != nil:
		return nil, err
	case rule.Is != "":
		return nil, &ruleMatch{rule: rule, reply: reply}
	case !call.IsRead() && changed == 0 && isMeantToChangeRows(s.Text):
		// A function need not change any row. It may do what no count shows, such as sending a notification.
		return nil, errNoRowChanged
	}
	return reply.RenderResult(call.Result)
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

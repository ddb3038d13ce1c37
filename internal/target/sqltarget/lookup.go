package sqltarget

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/target"
)

// Lookup reads the operation's receipt. If there is none, it fences out every attempt
// so far, so a Miss is proof at once. The tool's own lookup, if it has one, is asked after that.
func (c *Client) Lookup(ctx context.Context, call target.Call, _ bool) target.Finding {
	// An open transaction can hold the receipt for up to one timeout.
	ctx, cancel := context.WithTimeout(ctx, 2*c.settings.Timeout)
	defer cancel()
	var found *receipt
	err := c.withReceipts(ctx, readCommitted, func(tx *conn) (err error) {
		found, err = tx.fence(call)
		if err != nil {
			return err
		}
		return tx.commit()
	})
	finding := target.Finding{Match: target.Miss}
	switch {
	case err == nil && found != nil:
		finding = receiptFinding(call, found.result)
	case err == nil && call.Lookup != nil:
		finding, err = c.search(ctx, call)
	}
	if err != nil {
		finding = target.Finding{Match: target.Inconclusive, Problem: call.Describe(err)}
		finding.IsOtherWrite = errors.Is(err, errOtherWrite)
	}
	finding.Signal = c.signal(err)
	return finding
}

func receiptFinding(call target.Call, stored jsontext.Value) target.Finding {
	finding := target.Finding{Match: target.Hit, Hits: 1, ByReceipt: true, Excerpt: call.Excerpt(string(stored))}
	if stored == nil {
		finding.Problem = "retention has erased the receipt's result"
	} else if result, err := jsondata.Decode(stored); err != nil {
		finding.Problem = "the receipt's result is not JSON"
	} else {
		finding.Result = call.Encode(result)
	}
	return finding
}

// search runs the tool's own lookup in a read-only transaction. Its items are the rows, unless it names others.
func (c *Client) search(ctx context.Context, call target.Call) (finding target.Finding, _ error) {
	request, err := call.Lookup.Request.Render(call.Vars)
	if err := errors.Join(err, call.CheckLookup()); err != nil {
		return finding, err
	}
	var rows *table
	err = c.transact(ctx, readOnly, func(tx *conn) (err error) {
		rows, err = tx.run(request.SQL)
		return err
	})
	if err != nil {
		return finding, err
	}
	reply, items := rowsReply(call, rows), rows.rows
	if call.Lookup.Items != nil {
		listed, _, err := call.Lookup.Items.Eval(reply.Vars)
		list, isList := listed.([]any)
		if !isList {
			return finding, errors.Join(errors.New("the lookup's items are not a list"), err)
		}
		items = list
	}
	var hits []any
	for _, item := range items {
		reply.Vars["item"] = item
		if matches, err := reply.Test(call.Lookup.Match); err != nil {
			return finding, fmt.Errorf("the lookup's match cannot be evaluated: %w", err)
		} else if matches {
			hits = append(hits, item)
		}
	}
	finding = target.Finding{Match: target.Miss, Pages: 1, Items: len(items)}
	if len(hits) == 0 {
		return finding, nil
	}
	// One statement may write many rows, so several matches are still one write. `item` is all of them.
	reply.Vars["item"] = hits
	finding.Match = target.Hit
	finding.Problem = call.Describe(finding.AddHit(reply))
	return finding, nil
}

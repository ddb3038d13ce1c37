package sqltarget

import (
	"context"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/target"
)

// selectPrimaryKeys gives the columns of the primary key of each table in a query's plan, and what the query selects.
const selectPrimaryKeys = `
	SELECT to_jsonb(ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY(indkey))) AS key,
		$1::jsonb #> '{0,Plan,Output}' AS selected
	FROM pg_index WHERE indisprimary AND indrelid IN (
		SELECT format('%I.%I', scan->>'Schema', scan->>'Relation Name')::regclass
		FROM jsonb_path_query($1::jsonb, 'strict $.** ? (exists (@."Relation Name"))') AS scan)`

// keyOf names those of a query's columns that are the primary key of a table that it reads. That only
// helps a page to compare rows, so a failure leaves it unknown. The server is asked once for each query.
func (c *Client) keyOf(ctx context.Context, query target.Statement, columns []string) (key []string) {
	if known, isKnown := c.keys.Load(query.Text); isKnown {
		return known.([]string)
	}
	err := c.transact(ctx, readOnly, func(tx *conn) (err error) {
		key, err = tx.findKey(query, columns)
		return err
	})
	if err == nil {
		c.keys.Store(query.Text, key)
	}
	return key
}

func (c *conn) findKey(query target.Statement, columns []string) (key []string, _ error) {
	query.Text = "EXPLAIN (VERBOSE, FORMAT JSON) " + query.Text
	explained, err := c.run(query)
	if err != nil || len(explained.rows) == 0 {
		return nil, err
	}
	row, _ := explained.rows[0].(map[string]any)
	plan, _ := jsondata.Encode(row["QUERY PLAN"]) // It is JSON data already.
	tables, err := c.query(selectPrimaryKeys, string(plan))
	for _, table := range tables {
		names, _ := table["key"].([]any)
		selected, _ := table["selected"].([]any)
		key = append(key, columnsHolding(names, columns, selected)...)
	}
	slices.Sort(key)
	return slices.Compact(key), err
}

// columnsHolding returns the query's names for a table's columns, or nil unless it selects them all.
// selected has the plan's expression for each of columns, such as payees.number, if the plan gives any.
func columnsHolding(names []any, columns []string, selected []any) (found []string) {
	sources := slices.Clone(columns)
	for i := range min(len(columns), len(selected)) {
		expression, _ := selected[i].(string)
		sources[i] = strings.Trim(expression[strings.LastIndex(expression, ".")+1:], `"`)
	}
	for _, name := range names {
		before := len(found)
		for i, source := range sources {
			if source == name {
				found = append(found, columns[i])
			}
		}
		if len(found) == before {
			return nil
		}
	}
	return found
}

package sqltarget

import (
	"context"
	"database/sql/driver"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

// receiptBytes is the room for a receipt that is larger than the present max_response.
const receiptBytes = 64 << 20

// table is what a statement gave.
type table struct {
	columns []string
	// Each of rows is a map[string]any of JSON data.
	rows []any
	// count is how many rows the statement changed or, for a query, returned.
	count int64
	// command is the server's name for the statement, such as "UPDATE". After WITH, it is that of the last part.
	command string
}

// tooManyRows is the error of a statement that went over its max_rows.
type tooManyRows int

func (e tooManyRows) Error() string { return msg.OverMaxRows(int(e)).String() }

type pqRows interface {
	driver.RowsColumnTypeDatabaseTypeName
	Result() driver.Result
	Tag() string
}

type pqStmt interface {
	driver.Stmt
	driver.StmtQueryContext
}

// run runs a tool's statement. Preparing it first gives its types, and has the server refuse a second statement.
func (c *conn) run(s target.Statement) (*table, error) {
	prepared, err := c.prepare(s.Text)
	if err != nil {
		return nil, err
	}
	defer c.closeStatement(prepared)
	parameters, err := c.typesIn(prepared, "paramTyps")
	if err != nil {
		return nil, err
	}
	columns, err := c.typesIn(prepared, "colTyps")
	if err != nil {
		return nil, err
	}
	args, err := bind(s.Args, parameters)
	if err != nil {
		return nil, err
	}
	c.expectReply()
	rows, err := prepared.QueryContext(context.Background(), namedValues(args))
	if err != nil {
		return nil, c.check(err)
	}
	return c.collect(rows, columns, s.MaxRows, c.maxResponse)
}

// query runs SQL of our own, which may be several statements if it has no arguments. Only the last may give rows.
// A receipt must stay readable after max_response is lowered.
func (c *conn) query(sql string, args ...any) (found []map[string]any, _ error) {
	c.expectReply()
	c.socket.allowance += receiptBytes
	rows, err := c.QueryContext(context.Background(), sql, namedValues(args))
	if err != nil {
		return nil, c.check(err)
	}
	t, err := c.collect(rows, nil, math.MaxInt, math.MaxInt)
	if err != nil {
		return nil, err
	}
	for _, row := range t.rows {
		found = append(found, row.(map[string]any))
	}
	return found, nil
}

// queryRow is query for the first row, or nil.
func (c *conn) queryRow(sql string, args ...any) (map[string]any, error) {
	rows, err := c.query(sql, args...)
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0], nil
}

func (c *conn) prepare(sql string) (pqStmt, error) {
	c.expectReply()
	prepared, err := c.Prepare(sql)
	if err != nil {
		return nil, c.check(err)
	}
	return prepared.(pqStmt), nil
}

func (c *conn) closeStatement(prepared driver.Stmt) {
	if !c.isBroken && prepared.Close() != nil {
		c.isBroken = true
	}
}

// collect reads a reply to its end, unless it goes over a limit. types may be nil if all are built in.
func (c *conn) collect(source driver.Rows, types []valueType, maxRows, maxBytes int) (*table, error) {
	rows := source.(pqRows)
	t := &table{columns: rows.Columns(), rows: []any{}}
	for i, name := range t.columns {
		if slices.Contains(t.columns[:i], name) {
			return nil, c.abandon(fmt.Errorf("two columns are named %q; rename one with AS", name))
		}
		if i == len(types) {
			types = append(types, builtInType(rows.ColumnTypeDatabaseTypeName(i)))
		}
	}
	values, size := make([]driver.Value, len(t.columns)), 0
	for {
		if err := rows.Next(values); err == io.EOF { //nolint:errorlint // A wrapped EOF is a cut connection.
			break
		} else if err != nil {
			return nil, c.check(err)
		}
		row := make(map[string]any, len(values))
		for i, name := range t.columns {
			row[name] = toJSON(values[i], types[i])
		}
		encoded, _ := jsondata.Encode(row) // It is JSON data already.
		size += len(encoded) + 1
		t.rows = append(t.rows, row)
		if len(t.rows) > maxRows {
			return nil, c.abandon(tooManyRows(maxRows))
		} else if size > maxBytes {
			return nil, c.abandon(errTooLarge)
		}
	}
	t.command, t.count = completion(rows)
	t.count = max(t.count, int64(len(t.rows)))
	if t.count > int64(maxRows) {
		return nil, tooManyRows(maxRows)
	}
	return t, nil
}

// completion returns a finished statement's command, and its count of rows. A CALL has none.
func completion(rows pqRows) (command string, count int64) {
	if digits, isMerge := strings.CutPrefix(rows.Tag(), "MERGE "); isMerge { // lib/pq does not know this command.
		count, _ = strconv.ParseInt(digits, 10, 64)
		return "MERGE", count
	}
	count, _ = rows.Result().RowsAffected()
	return rows.Tag(), count
}

package store

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/pg"
)

// statement builds the one that stores some writes, each with its events and all that follows from it.
// Every part has a cost even when it has no rows, so it includes only those that these writes need.
type statement struct {
	pg.Statement
	config *Config
	// The writes have one route. Their Admission is of one agent, and their Slot of one target.
	writes []*Write
	route
}

// ifStored keeps the rows of an operation whose own write did not conflict.
const ifStored = ` WHERE operation = ANY(ARRAY(SELECT id FROM stored))`

// statementFor returns a statement that gives the IDs of the operations that it has stored.
func (s *Store) statementFor(writes []*Write) (sql string, args []any) {
	q := &statement{config: &s.config, writes: writes, route: writes[0].route()}
	q.Param(s.witness.argument()) // $1, for notGoneBack
	parts := q.operations()
	for _, sideTable := range sideTables {
		parts = append(parts, sideTable(q))
	}
	return with(parts) + ` SELECT id FROM stored`, q.Args
}

// with joins the parts of a statement that are not empty. Those after `changes` and `stored` need no names of their own.
func with(parts []string) string {
	sql := `WITH changes AS MATERIALIZED ` + parts[0] + `, stored AS (` + parts[1] + `)`
	for i, part := range parts[2:] {
		if part != "" {
			sql += fmt.Sprintf(`, part%d AS (%s)`, i, part)
		}
	}
	return sql
}

// operations returns the parts that write the operations' own rows.
func (q *statement) operations() []string {
	changes, names, values := q.changes()
	if q.from == "" {
		return append([]string{changes, `SELECT * FROM changes WHERE ` + q.guard()}, q.insertions(names)...)
	}
	var ids []uuid.UUID
	for _, w := range q.writes {
		ids = append(ids, w.ID)
	}
	// The condition on the IDs themselves keeps the planner from scanning the whole table.
	isUnchanged := `o.id = ANY(` + q.Param(pg.Array(ids)) + `::uuid[]) AND o.id = c.id AND o.version + 1 = c.version AND ` + q.guard()
	var returned, assignments []string
	for i, name := range names {
		returned = append(returned, values[i]+` AS `+name)
		if name != "id" && values[i] != "o."+name {
			assignments = append(assignments, name+` = `+values[i])
		}
	}
	if q.from == openTable && q.to == openTable {
		return []string{changes, `UPDATE open_operations o SET ` + strings.Join(assignments, ", ") + `
			FROM changes c WHERE ` + isUnchanged + ` RETURNING o.id`}
	}
	taken := `DELETE FROM ` + string(q.from) + ` o USING changes c WHERE ` + isUnchanged + `
		RETURNING ` + strings.Join(returned, ", ")
	return append([]string{changes, taken}, q.insertions(names)...)
}

// changes returns a table of the values that must be sent. With it come the names of the destination's columns,
// and their values in terms of that table `c` and the stored row `o`.
func (q *statement) changes() (table string, names, values []string) {
	sent := []column{{"replaces_content", "bool", changing, func(w *Write) any { return w.replacesContent() }}}
	hasContent := slices.ContainsFunc(q.writes, (*Write).replacesContent)
	for _, c := range columns {
		if c.kind == whileOpen && q.to == historyTable {
			continue
		}
		names = append(names, c.name)
		switch {
		case q.from != "" && (c.kind == fixed || c.kind == ofContent && !hasContent):
			values = append(values, "o."+c.name)
			continue
		case c.kind == ofContent:
			values = append(values, `CASE WHEN c.replaces_content THEN c.`+c.name+` ELSE o.`+c.name+` END`)
		default:
			values = append(values, "c."+c.name)
		}
		sent = append(sent, c)
	}
	shape := make(pg.Shape, len(sent))
	for i, c := range sent {
		shape[i] = c.name + " " + c.sqlType
	}
	return q.rows(shape, func(rows *pg.Columns, w *Write) {
		row := make([]any, len(sent))
		for i, c := range sent {
			row[i] = c.value(w)
		}
		rows.Add(row...)
	}), names, values
}

// insertions returns the parts that put the rows of `stored` in their table, and note what enters or leaves history.
func (q *statement) insertions(names []string) (parts []string) {
	list := strings.Join(names, ", ")
	parts = append(parts, `INSERT INTO `+string(q.to)+` (`+list+`) SELECT `+list+` FROM stored`)
	if q.from == historyTable {
		parts = append(parts, noteLeaving(`id = ANY(ARRAY(SELECT id FROM stored))`))
	}
	if q.to == historyTable {
		parts = append(parts, `INSERT INTO history_changes SELECT 1, `+countedColumns+` FROM stored`)
	}
	return parts
}

// rows returns a subquery for the rows that add gives for the writes, or "" if it gives none.
func (q *statement) rows(shape pg.Shape, add func(*pg.Columns, *Write)) string {
	rows := pg.NewColumns(len(shape))
	for _, w := range q.writes {
		add(rows, w)
	}
	if rows.Empty() {
		return ""
	}
	return q.Table(shape, rows)
}

// around returns the rows between two pieces of SQL, or "" if there are none.
func around(before, rows, after string) string {
	if rows == "" {
		return ""
	}
	return before + " " + rows + " AS r " + after
}

package store

import (
	"slices"
	"strconv"
	"strings"
	"sync"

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
	q.Args = make([]any, 0, 2*len(columns))
	q.Param(s.witness.argument()) // $1, for notGoneBack
	if q.to == slotTable {
		sql = takeReadSlots(q)
		return sql, q.Args
	}
	parts := q.operations()
	for _, sideTable := range sideTables {
		parts = append(parts, sideTable(q))
	}
	return with(parts), q.Args
}

// with joins the parts of a statement that are not empty. Only `changes` and `stored` need names of their own.
func with(parts []string) string {
	pieces := []string{`WITH changes AS MATERIALIZED `, parts[0], `, stored AS (`, parts[1], `)`}
	for i, part := range parts[2:] {
		if part != "" {
			pieces = append(pieces, `, part`, strconv.Itoa(i), ` AS (`, part, `)`)
		}
	}
	return strings.Join(append(pieces, ` SELECT id FROM stored`), "")
}

// layout is how a statement writes its operations' own rows. It follows from its layoutKey.
type layout struct {
	// sent are the columns whose values are arguments, and shape describes them.
	sent  []column
	shape pg.Shape
	// names lists the destination's columns. The others give their values, from the arguments `c` and the old row `o`.
	names, selection, assignments string
}

type layoutKey struct {
	route
	hasContent bool
}

// layouts has each one that has been needed, by its layoutKey.
var layouts sync.Map

func newLayout(key layoutKey) *layout {
	replacesContent := func(w *Write) any { return w.replacesContent() }
	l := &layout{sent: []column{{"replaces_content", "bool", changing, replacesContent}}}
	var names, selection, assignments []string
	for _, c := range columns {
		if c.kind == whileOpen && key.to == historyTable {
			continue
		}
		names = append(names, c.name)
		if key.from != "" && (c.kind == fixed || c.kind == ofContent && !key.hasContent) {
			selection = append(selection, "o."+c.name)
			continue
		}
		value := "c." + c.name
		if c.kind == ofContent {
			value = `CASE WHEN c.replaces_content THEN c.` + c.name + ` ELSE o.` + c.name + ` END`
		}
		l.sent = append(l.sent, c)
		selection = append(selection, value+` AS `+c.name)
		assignments = append(assignments, c.name+` = `+value)
	}
	for _, c := range l.sent {
		l.shape = append(l.shape, c.name+" "+c.sqlType)
	}
	l.names, l.selection, l.assignments = strings.Join(names, ", "), strings.Join(selection, ", "),
		strings.Join(assignments, ", ")
	return l
}

// changes returns a table of the values that must be sent, and its layout.
func (q *statement) changes() (string, *layout) {
	key := layoutKey{q.route, slices.ContainsFunc(q.writes, (*Write).replacesContent)}
	known, isKnown := layouts.Load(key)
	if !isKnown {
		known, _ = layouts.LoadOrStore(key, newLayout(key))
	}
	l, _ := known.(*layout)
	row := make([]any, len(l.sent))
	return q.rows(l.shape, func(rows *pg.Columns, w *Write) {
		for i, c := range l.sent {
			row[i] = c.value(w)
		}
		rows.Add(row...)
	}), l
}

// ids is an argument with those of the operations.
func (q *statement) ids() any {
	var ids []uuid.UUID
	for _, w := range q.writes {
		ids = append(ids, w.ID)
	}
	return pg.Array(ids)
}

// operations returns the parts that write the operations' own rows.
func (q *statement) operations() []string {
	changes, l := q.changes()
	if q.from == "" {
		return append([]string{changes, `SELECT * FROM changes WHERE ` + q.guard()}, q.insertions(l)...)
	}
	// The condition on the IDs themselves keeps the planner from scanning the whole table.
	ifUnchanged := ` WHERE o.id = ANY(` + q.Param(q.ids()) + `::uuid[]) AND o.id = c.id
		AND o.version + 1 = c.version AND ` + q.guard()
	if q.from == openTable && q.to == openTable {
		return []string{changes, `UPDATE open_operations o SET ` + l.assignments + ` FROM changes c` + ifUnchanged + `
			RETURNING o.id`}
	}
	taken := `DELETE FROM ` + string(q.from) + ` o USING changes c` + ifUnchanged + ` RETURNING ` + l.selection
	return append([]string{changes, taken}, q.insertions(l)...)
}

// insertions returns the parts that put the rows of `stored` in their table, and note what enters or leaves history.
func (q *statement) insertions(l *layout) (parts []string) {
	parts = append(parts, `INSERT INTO `+string(q.to)+` (`+l.names+`) SELECT `+l.names+` FROM stored`)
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

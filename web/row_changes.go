package web

import (
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/web/internal/diff"
)

// maxRowsInFull is the most rows of a table that is shown whole. In a longer one, only those that differ are.
const maxRowsInFull = 20

// rowChanges is a table of bound rows, with what became of each between two revisions.
type rowChanges struct {
	columns []string
	rows    []diff.RowPair
	// folded counts the unchanged rows that are left out.
	folded int
}

// compareRows returns nil unless both objects are rows that differ, and the difference fits in a table.
func compareRows(was, is *target.Object) *rowChanges {
	var before, after []diff.Row
	if !isRows(was) || !isRows(is) || !slices.Equal(was.Columns, is.Columns) {
		return nil
	}
	if json.Unmarshal(was.JSON, &before) != nil || json.Unmarshal(is.JSON, &after) != nil {
		return nil
	}
	key := is.Key
	if key == nil {
		key = was.Key
	}
	all := diff.Rows(before, after, key)
	differing := slices.DeleteFunc(slices.Clone(all), diff.RowPair.IsSame)
	table := &rowChanges{columns: is.Columns, rows: all}
	if len(all) > maxRowsInFull || !table.fits() {
		table.rows, table.folded = differing, len(all)-len(differing)
	}
	if len(differing) == 0 || !table.fits() {
		return nil
	}
	return table
}

func (t *rowChanges) fits() bool {
	size := 0
	for _, pair := range t.rows {
		for _, name := range t.columns {
			size += len(pair.Before[name]) + len(pair.After[name])
		}
	}
	return size <= maxTableBytes && 2*len(t.rows)*len(t.columns) <= maxTableCells
}

package diff

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Row is a row of a table, by the names of its columns.
type Row = map[string]jsontext.Value

// RowPair is one row before and after. A side on which it does not exist is nil.
type RowPair struct{ Before, After Row }

// IsSame reports whether the row is on both sides, with equal values.
func (p RowPair) IsSame() bool {
	return p.Before != nil && p.After != nil && maps.EqualFunc(p.Before, p.After, slices.Equal)
}

// Rows pairs the rows that have the same values in the key's columns. Those of before come first, in their order.
// If the key does not tell the rows apart, only equal rows are paired: a guess could show the wrong one as deleted.
func Rows(before, after []Row, key []string) (pairs []RowPair) {
	if len(key) == 0 && len(before) == 1 && len(after) == 1 {
		return []RowPair{{before[0], after[0]}}
	}
	if !isKeyOf(before, key) || !isKeyOf(after, key) {
		key = nil
	}
	unpaired := map[string][]int{}
	for i, row := range before {
		name := nameOf(row, key)
		unpaired[name] = append(unpaired[name], i)
		pairs = append(pairs, RowPair{Before: row})
	}
	for _, row := range after {
		name := nameOf(row, key)
		if len(unpaired[name]) == 0 {
			pairs = append(pairs, RowPair{After: row})
			continue
		}
		pairs[unpaired[name][0]].After = row
		unpaired[name] = unpaired[name][1:]
	}
	return pairs
}

func isKeyOf(rows []Row, key []string) bool {
	names := map[string]bool{}
	for _, row := range rows {
		names[nameOf(row, key)] = true
	}
	return len(names) == len(rows)
}

// nameOf joins the values of the key's columns, or of all if there is no key.
func nameOf(row Row, key []string) string {
	if len(key) == 0 {
		key = slices.Sorted(maps.Keys(row))
	}
	var name []byte
	for _, column := range key {
		name = append(append(name, row[column]...), ',')
	}
	return string(name)
}

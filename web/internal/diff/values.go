package diff

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/aymanbagabas/go-udiff/lcs"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// maxDepth bounds the work, since each level is parsed again. What lies deeper is compared whole.
	maxDepth = 12
	// maxName is the longest name or ID that goes into a path.
	maxName = 200
)

// Field is a value that differs. Path is such as issue.labels[2], and empty for the whole. An absent value is nil.
type Field struct {
	Path          string
	Before, After jsontext.Value
}

// Values lists the fields that differ, and counts the unchanged ones beside them.
// If more than limit differ, it gives the values that hold them.
func Values(before, after jsontext.Value, limit int) (changed []Field, unchanged int) {
	if bytes.Equal(before, after) {
		return nil, 0
	}
	changed = []Field{{"", before, after}}
	for range maxDepth {
		var deeper []Field
		for i, field := range changed {
			parts, same := field.split()
			if len(parts) == 0 || len(deeper)+len(parts)+len(changed)-1-i > limit {
				parts, same = []Field{field}, 0
			}
			deeper = append(deeper, parts...)
			unchanged += same
		}
		if slices.EqualFunc(deeper, changed, func(a, b Field) bool { return a.Path == b.Path }) {
			break
		}
		changed = deeper
	}
	return changed, unchanged
}

// split goes one level down, if both sides are objects or both are arrays.
func (f Field) split() (parts []Field, unchanged int) {
	switch kind := f.Before.Kind(); {
	case kind != f.After.Kind():
	case kind == '{':
		return f.splitObjects()
	case kind == '[':
		return f.splitArrays()
	}
	return nil, 0
}

var plainName = regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`)

func (f Field) splitObjects() (parts []Field, unchanged int) {
	var was, is map[string]jsontext.Value
	if json.Unmarshal(f.Before, &was) != nil || json.Unmarshal(f.After, &is) != nil {
		return nil, 0
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		switch {
		case bytes.Equal(was[name], is[name]):
			unchanged++
		case len(name) > maxName:
			return nil, 0
		case !plainName.MatchString(name):
			parts = append(parts, Field{f.Path + "[" + strconv.Quote(name) + "]", was[name], is[name]})
		case f.Path == "":
			parts = append(parts, Field{name, was[name], is[name]})
		default:
			parts = append(parts, Field{f.Path + "." + name, was[name], is[name]})
		}
	}
	return parts, unchanged
}

// splitArrays lines up the items, so that one insertion does not change all that follow.
// Rows that each have their own id are matched and named by it.
func (f Field) splitArrays() (parts []Field, unchanged int) {
	var was, is []jsontext.Value
	if json.Unmarshal(f.Before, &was) != nil || json.Unmarshal(f.After, &is) != nil {
		return nil, 0
	}
	wasKeys, isKeys := idsOf(was), idsOf(is)
	byID := wasKeys != nil && isKeys != nil
	if !byID {
		wasKeys, isKeys = textsOf(was), textsOf(is)
	}
	// pair compares two items. -1 stands for an absent one.
	pair := func(i, j int) {
		var part Field
		var index int
		var id string
		if i >= 0 {
			part.Before, index, id = was[i], i, wasKeys[i]
		}
		if j >= 0 {
			part.After, index, id = is[j], j, isKeys[j]
		}
		switch {
		case bytes.Equal(part.Before, part.After):
			unchanged++
			return
		case byID:
			part.Path = f.Path + "[id=" + id + "]"
		default:
			part.Path = f.Path + "[" + strconv.Itoa(index) + "]"
		}
		parts = append(parts, part)
	}
	i, j := 0, 0
	end := lcs.Diff{Start: len(was), End: len(was), ReplStart: len(is), ReplEnd: len(is)}
	for _, change := range append(lcs.DiffLines(wasKeys, isKeys), end) {
		// If some came or went, nothing says which of the others is which.
		isInPlace := !byID && change.End-change.Start == change.ReplEnd-change.ReplStart
		for ; i < change.Start || isInPlace && i < change.End; i, j = i+1, j+1 {
			pair(i, j)
		}
		for ; i < change.End; i++ {
			pair(i, -1)
		}
		for ; j < change.ReplEnd; j++ {
			pair(-1, j)
		}
	}
	return parts, unchanged
}

func textsOf(items []jsontext.Value) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = string(item)
	}
	return texts
}

// idsOf returns nil unless every item is an object with a short id of its own.
func idsOf(items []jsontext.Value) []string {
	ids, taken := []string{}, map[string]bool{}
	for _, item := range items {
		var row struct {
			ID jsontext.Value `json:"id"`
		}
		if json.Unmarshal(item, &row) != nil || row.ID == nil || len(row.ID) > maxName || taken[string(row.ID)] {
			return nil
		}
		ids = append(ids, string(row.ID))
		taken[string(row.ID)] = true
	}
	return ids
}

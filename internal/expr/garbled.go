package expr

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"cel.dev/cel-go/common/types"
)

// Garbled lists the names, such as "object", that hold text which could not be
// decoded, each with the cause. In their values, U+FFFD stands for what was lost.
type Garbled map[string]string

// Guard returns vars in which each garbled value that exprs select is an error.
// An expression then fails if it uses such a value, and only then.
func (g Garbled) Guard(vars Vars, exprs ...*Expr) Vars {
	if len(g) == 0 {
		return vars
	}
	for _, e := range exprs {
		for _, path := range e.Paths() {
			if name, _ := path[0].(string); g[name] != "" {
				failure := types.NewErr("it uses text that cannot be decoded (%s)", g[name])
				vars, _ = replaceGarbled(vars, path, failure).(Vars)
			}
		}
	}
	return vars
}

// replaceGarbled returns a copy of value with failure at path, if what is there is garbled.
func replaceGarbled(value any, path []any, failure any) any {
	if load, isLazy := value.(Lazy); isLazy {
		return Lazy(func() any { return replaceGarbled(load(), path, failure) })
	}
	if len(path) == 0 {
		if isGarbled(value) {
			return failure
		}
		return value
	}
	switch v := value.(type) {
	case map[string]any:
		key, _ := path[0].(string)
		if element, found := v[key]; found {
			v = maps.Clone(v)
			v[key] = replaceGarbled(element, path[1:], failure)
			return v
		}
		isASCII := utf8.RuneCountInString(key) == len(key)
		if !isASCII && slices.ContainsFunc(slices.Collect(maps.Keys(v)), hasReplacementChar) {
			return failure // The key that is wanted may be the garbled one.
		}
	case []any:
		if i, ok := path[0].(int64); ok && i >= 0 && i < int64(len(v)) {
			v = slices.Clone(v)
			v[i] = replaceGarbled(v[i], path[1:], failure)
			return v
		}
	}
	return value
}

func hasReplacementChar(text string) bool { return strings.ContainsRune(text, utf8.RuneError) }

func isGarbled(value any) bool {
	switch v := value.(type) {
	case *types.Err: // Part of it has been replaced already.
		return true
	case string:
		return hasReplacementChar(v)
	case []any:
		return slices.ContainsFunc(v, isGarbled)
	case map[string]any:
		for key, element := range v {
			if hasReplacementChar(key) || isGarbled(element) {
				return true
			}
		}
	}
	return false
}

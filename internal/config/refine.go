package config

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/countersign/countersign/internal/human"
)

// Refinements are the entries of `refine`, in the file's order. Parse applies them to Config.Tools.
type Refinements []refinement

// refinement replaces some keys of the tools that a name or a pattern matches.
type refinement struct {
	pattern string
	// given has the keys that it sets, with their values in tool. removed has those that it gives as null.
	given, removed []string
	tool           Tool
}

// onlyForWrites are the keys that a pattern does not give to a read, as a cap's pattern passes over reads.
var onlyForWrites = []string{
	"approval", "editable", "read_when", "once", "repeat_window", "idempotency", "lookup", "poll", "confirm", "undo",
}

// Pattern matches the names that an entry of a list of tools stands for. In the entry, * matches anything.
func Pattern(entry string) *regexp.Regexp {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(entry, "?"))
	return regexp.MustCompile("^" + strings.ReplaceAll(quoted, `\*`, ".*") + "$")
}

// Changes reports whether some entry sets or removes that key of the named tool.
func (all Refinements) Changes(tool, key string) bool {
	return slices.ContainsFunc(all, func(r refinement) bool {
		hasKey := slices.Contains(r.given, key) || slices.Contains(r.removed, key)
		return hasKey && Pattern(r.pattern).MatchString(tool)
	})
}

func (d *decoder) decodeRefinements(node *yaml.Node, at location) (all Refinements) {
	for _, e := range d.entries(node, at) {
		all = append(all, d.decodeRefinement(e, at.child(e.name)))
	}
	return all
}

func (d *decoder) decodeRefinement(source entry, at location) refinement {
	r := refinement{pattern: source.name, tool: *defaults[Tool]()}
	fields := fieldsOf(reflect.TypeFor[Tool]())
	for _, e := range d.entries(source.value, at) {
		i := slices.IndexFunc(fields, func(f field) bool { return f.name == e.name })
		switch {
		case i < 0:
			d.reportUnknownKey(at, e.name, namesOf(fields))
		case isNull(e.value) && fields[i].has("required"):
			d.file.Errorf(at.child(e.name).key, "cannot be removed, since every tool needs it")
		case isNull(e.value):
			r.removed = append(r.removed, e.name)
		default:
			d.decodeField(e.value, reflect.ValueOf(&r.tool).Elem(), fields[i], at)
			r.given = append(r.given, e.name)
		}
	}
	return r
}

// applyRefinements leaves the tools as if they had been written so, except that a refined key's line is in `refine`.
func (f *File) applyRefinements() {
	for _, r := range f.Refine {
		key := "refine." + r.pattern
		if slices.ContainsFunc(f.Errors, func(p Problem) bool { return p.Key == "" || within(p.Key, key) }) {
			continue // Either it or some tools could not be read.
		}
		names := slices.Sorted(maps.Keys(f.Tools))
		pattern := Pattern(r.pattern)
		matches := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !pattern.MatchString(name) })
		if len(matches) == 0 {
			f.Errorf(key, "matches no tool%s", human.Suggest(r.pattern, names))
			continue
		}
		f.applyRefinement(r, matches)
	}
}

func (f *File) applyRefinement(r refinement, names []string) {
	// origins has, for each key of a tool that is replaced, the key in `refine` that it comes from.
	origins := map[string]string{}
	for _, setting := range fieldsOf(reflect.TypeFor[Tool]()) {
		isGiven, origin := slices.Contains(r.given, setting.name), "refine."+r.pattern+"."+setting.name
		if !isGiven && !slices.Contains(r.removed, setting.name) {
			continue
		}
		taking := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return isGiven && r.passesOver(f.Tools[name], setting.name)
		})
		if len(taking) == 0 {
			f.Errorf(origin, "the pattern matches only reads, and gives this key only to writes; name each read instead")
		}
		value := reflect.ValueOf(r.tool).FieldByIndex(setting.index)
		for _, name := range taking {
			tool := f.Tools[name]
			reflect.ValueOf(&tool).Elem().FieldByIndex(setting.index).Set(value)
			f.Tools[name] = tool
			origins["tools."+name+"."+setting.name] = ""
			if isGiven {
				origins["tools."+name+"."+setting.name] = origin
			}
		}
	}
	f.movePositions(origins)
}

// passesOver reports whether r leaves that key of a tool alone. Fields are refined in order, so the kind is final.
func (r refinement) passesOver(tool Tool, setting string) bool {
	return strings.Contains(r.pattern, "*") && tool.Kind == "read" && slices.Contains(onlyForWrites, setting)
}

// movePositions forgets all that lay at or below each key, and gives it the positions of its origin, if it has one.
func (f *File) movePositions(origins map[string]string) {
	inRefine := map[string]position{}
	for key, at := range f.positions {
		if strings.HasPrefix(key, "refine.") {
			inRefine[key] = at
		}
		for above := key; above != ""; above = parentOf(above) {
			if _, isReplaced := origins[above]; isReplaced {
				delete(f.positions, key)
				delete(f.includedFrom, key)
			}
		}
	}
	for key, origin := range origins {
		for from, at := range inRefine {
			if origin != "" && within(from, origin) {
				f.positions[key+strings.TrimPrefix(from, origin)] = at
			}
		}
	}
}

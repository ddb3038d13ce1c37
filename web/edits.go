package web

import (
	"bytes"
	"maps"
	"net/url"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
)

// The form fields that list parameters by name: those that someone else has changed
// too, and those of them that the person has chosen to replace all the same.
const (
	contestedField = "contested"
	replaceField   = "replace"
)

// Edits is what a person has changed and not saved, by parameter.
type Edits map[string]edit

type edit struct {
	text string
	// contested says that someone else changed the same value meanwhile, and replace that the person has chosen their own.
	contested, replace bool
}

// HasFields reports whether a form carries any field of the editor.
func HasFields(form url.Values) bool {
	for formName := range form {
		if _, ok := ParamOf(formName); ok {
			return true
		}
	}
	return false
}

// ReadFields returns the value of each field in a form that was drawn from r.
func ReadFields(tool *catalog.Tool, r *lifecycle.Revision, form url.Values) (map[string]jsontext.Value, error) {
	params, values := members(r.Params), map[string]jsontext.Value{}
	refusal := fault.New(fault.InvalidArguments, msg.ValuesUnreadable)
	for formName := range form {
		name, ok := ParamOf(formName)
		if !ok {
			continue
		}
		f := newField(tool, name, params[name])
		value, err := f.Parse(form.Get(formName))
		if err == nil && slices.Contains(form[contestedField], name) && !slices.Contains(form[replaceField], name) && !sameValue(value, f.current) {
			refusal.Message = msg.SavingWouldUndo
			err = fault.Invalid(f.pointer(), msg.ValueContested)
		}
		if err != nil {
			refusal.Fields = append(refusal.Fields, fault.From(err).Fields...)
		}
		values[name] = value
	}
	if refusal.Fields != nil {
		return nil, refusal
	}
	return values, nil
}

// AreCurrent reports whether r has each of these values.
func AreCurrent(values map[string]jsontext.Value, r *lifecycle.Revision) bool {
	params := members(r.Params)
	return !slices.ContainsFunc(catalog.Names(values), func(name string) bool { return !sameValue(values[name], params[name]) })
}

// UnsavedEdits finds what the person changed in a form, by comparing it with the revision
// that it was drawn from, and carries only that over to the current revision.
func UnsavedEdits(tool *catalog.Tool, d history.Detail, form url.Values) Edits {
	if d.Revision == nil || !HasFields(form) {
		return nil
	}
	current := members(d.Revision.Params)
	shown, known := current, form.Get("digest") == d.Digest
	if d.LastSeen != nil && d.LastSeen.Digest == form.Get("digest") {
		shown, known = members(d.LastSeen.Params), true
	}
	edits := Edits{}
	for formName := range form {
		name, ok := ParamOf(formName)
		if !ok {
			continue
		}
		e := edit{form.Get(formName), !known || slices.Contains(form[contestedField], name), slices.Contains(form[replaceField], name)}
		mine, err := newField(tool, name, shown[name]).Parse(e.text)
		if err == nil && (sameValue(mine, shown[name]) || sameValue(mine, current[name])) {
			continue
		}
		if !sameValue(shown[name], current[name]) {
			merged, clash := mine, true
			if err == nil {
				merged, clash = merge(shown[name], mine, current[name])
			}
			if err == nil && !sameValue(merged, mine) {
				e.text = newField(tool, name, merged).text
			}
			e.contested, e.replace = e.contested || clash, e.replace && !clash
		}
		edits[name] = e
	}
	return edits
}

// merge applies both the person's changes and someone else's to base, member by
// member. Where both changed the same value, it keeps the person's and reports a clash.
func merge(base, mine, theirs jsontext.Value) (merged jsontext.Value, clash bool) {
	switch {
	case sameValue(mine, base):
		return theirs, false
	case sameValue(theirs, base) || sameValue(theirs, mine):
		return mine, false
	case base.Kind() != '{' || mine.Kind() != '{' || theirs.Kind() != '{':
		return mine, true
	}
	b, m, t, result := members(base), members(mine), members(theirs), map[string]jsontext.Value{}
	for _, name := range namesIn(m, t, b) {
		value, clashed := merge(b[name], m[name], t[name])
		if clash = clash || clashed; value != nil {
			result[name] = value
		}
	}
	merged, err := json.Marshal(result, json.Deterministic(true))
	if err != nil {
		return mine, true
	}
	return merged, clash
}

// sameValue ignores white space, the order of members and the spelling of numbers.
func sameValue(a, b jsontext.Value) bool {
	if bytes.Equal(a, b) {
		return true
	}
	a, errA := jsondata.Canonical(a)
	b, errB := jsondata.Canonical(b)
	return errA == nil && errB == nil && bytes.Equal(a, b)
}

func namesIn(objects ...map[string]jsontext.Value) (names []string) {
	for _, object := range objects {
		names = slices.AppendSeq(names, maps.Keys(object))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

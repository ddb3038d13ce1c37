package editor

import (
	"bytes"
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
	"github.com/countersign/countersign/web/content"
	"github.com/countersign/countersign/web/ui"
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
	// contested is set if someone else changed the same value meanwhile, and replace if the person chose their own.
	contested, replace bool
}

// editsIn returns every field of the editor that a form carries, changed or not.
func editsIn(form url.Values) Edits {
	edits := Edits{}
	for formName := range form {
		if name, ok := ui.ParamOf(formName); ok {
			edits[name] = edit{
				text:      form.Get(formName),
				contested: slices.Contains(form[contestedField], name),
				replace:   slices.Contains(form[replaceField], name),
			}
		}
	}
	return edits
}

// HasFields reports whether a form carries any field of the editor.
func HasFields(form url.Values) bool { return len(editsIn(form)) > 0 }

// ReadFields returns the value of each field in a form that was drawn from r.
func ReadFields(tool *catalog.Tool, r *lifecycle.Revision, form url.Values) (map[string]jsontext.Value, error) {
	params, values := content.Members(r.Params), map[string]jsontext.Value{}
	refusal := fault.New(fault.InvalidArguments, msg.ValuesUnreadable)
	for name, e := range editsIn(form) {
		f := newField(tool, name, params[name])
		value, err := f.parse(e.text)
		if err == nil && e.contested && !e.replace && !sameValue(value, f.current) {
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
	params := content.Members(r.Params)
	for name, value := range values {
		if !sameValue(value, params[name]) {
			return false
		}
	}
	return true
}

// UnsavedEdits finds what the person changed in a form, by comparing it with the revision
// that it was drawn from, and carries only that over to the current revision.
func UnsavedEdits(tool *catalog.Tool, d history.Detail, form url.Values) Edits {
	if d.Revision == nil || !HasFields(form) {
		return nil
	}
	current := content.Members(d.Revision.Params)
	shown, known := current, form.Get("digest") == d.Digest
	if d.LastSeen != nil && d.LastSeen.Digest == form.Get("digest") {
		shown, known = content.Members(d.LastSeen.Params), true
	}
	edits := Edits{}
	for name, e := range editsIn(form) {
		e.contested = e.contested || !known
		mine, err := newField(tool, name, shown[name]).parse(e.text)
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
			e.contested = e.contested || clash
			e.replace = e.replace && !clash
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
	b, m, t := content.Members(base), content.Members(mine), content.Members(theirs)
	result := map[string]jsontext.Value{}
	// A member that only base has was removed on both sides.
	for _, name := range slices.Concat(catalog.Names(m), catalog.Names(t)) {
		value, clashed := merge(b[name], m[name], t[name])
		clash = clash || clashed
		if value != nil {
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

package console

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/web/editor"
)

// approve refuses a form that carries unsaved edits, since they are not what would be sent.
func (v *visit) approve(seen lifecycle.Seen) error {
	if editor.HasFields(v.form) {
		o, err := v.history.Get(v.viewer, seen.ID)
		if err != nil {
			return err
		}
		// Approve has a better reason to refuse a stale form, or someone who may not approve.
		couldApprove := o.Digest == seen.Digest && v.viewer.CheckApprove(o) == nil
		tool := v.Ops.Catalog.Tools[o.Tool]
		if couldApprove && len(editor.UnsavedEdits(tool, history.Detail{Operation: o}, v.form)) > 0 {
			return fault.New(fault.InvalidArguments, msg.UnsavedEdits)
		}
	}
	comment, err := v.remark("comment")
	how, grant := ops.Approval{Comment: comment, InBulk: v.Path() == batchPath}, v.form.Get("grant")
	how.AllowHost = v.form.Get("allow_host")
	switch {
	case how.InBulk && (grant != "" || how.AllowHost != ""): // A batch's page does not show what a grant would cover.
		return fault.Invalid("/grant", msg.GrantNotInBatch)
	case err != nil:
		return err
	case grant != "":
		length, err := human.ParseDuration(grant)
		if err != nil {
			return fault.Invalid("/grant", msg.GrantUnreadable)
		}
		how.Grant = &lifecycle.GrantAsked{
			For: length, Scope: v.form.Get("grant_scope"), OtherTools: v.form["grant_tool"],
		}
	}
	return v.Ops.Approve(v.ctx(), v.viewer, seen, how)
}

func (v *visit) edit(seen lifecycle.Seen) error {
	o, err := v.history.Get(v.viewer, seen.ID)
	if err != nil {
		return err
	}
	var changes map[string]jsontext.Value
	// The fields of a stale form are not read: Edit refuses it, whatever they hold.
	if tool := v.Ops.Catalog.Tools[o.Tool]; tool != nil && o.Revision != nil && o.Digest == seen.Digest {
		changes, err = editor.ReadFields(tool, o.Revision, v.form)
		if err != nil {
			return err
		}
	}
	err = v.Ops.Edit(v.ctx(), v.viewer, seen, changes)
	if fault.Is(err, fault.StaleDigest) && v.hasSaved(seen) {
		return nil
	}
	return besideFields(err, changes)
}

// hasSaved reports whether the current revision is what this very form made, as after a double click.
func (v *visit) hasSaved(seen lifecycle.Seen) bool {
	d, err := v.history.Detail(v.ctx(), v.viewer, seen.ID, seen.Digest)
	if n := len(d.History); err != nil || n < 2 || d.LastSeen == nil || v.Ops.Catalog.Tools[d.Tool] == nil ||
		d.History[n-2].Digest != seen.Digest || !d.History[n-1].Authored {
		return false
	}
	values, err := editor.ReadFields(v.Ops.Catalog.Tools[d.Tool], d.LastSeen, v.form)
	return err == nil && len(values) > 0 && editor.AreCurrent(values, d.Revision)
}

// besideFields leaves the schema's own wording out of the banner, if every complaint has a field to stand beside.
func besideFields(err error, edited map[string]jsontext.Value) error {
	refusal := fault.From(err)
	hasNoField := func(f fault.Field) bool {
		for name := range jsontext.Pointer(f.Pointer).Tokens() {
			_, ok := edited[name]
			return !ok
		}
		return true
	}
	if len(refusal.Fields) == 0 || slices.ContainsFunc(refusal.Fields, hasNoField) {
		return err
	}
	return &fault.Error{Code: refusal.Code, Message: msg.ValuesNotAllowed, Fields: refusal.Fields}
}

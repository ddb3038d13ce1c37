package web

import (
	"slices"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/lifecycle"
)

// offers reports whether the page has a form for the action. Each answer comes from the check that the action will make.
func (p OperationPage) offers(action string) bool {
	switch action {
	case "approve":
		return p.Viewer.CheckApprove(p.Operation) == nil
	case "reject":
		return p.Viewer.CheckDecide(p.Operation) == nil
	case "edit":
		return p.Viewer.CheckEdit(p.Operation) == nil && p.Definition != nil && len(p.Definition.Editable) > 0
	case "cancel":
		return p.Viewer.CheckCancel(p.Operation) == nil
	case "undo":
		return slices.ContainsFunc(p.UndoOptions, func(option ops.UndoOption) bool { return option.Refusal == nil })
	case "reconcile":
		return p.offers("settle") && p.State == lifecycle.Unknown && p.NoReconcile == nil
	default:
		return p.Viewer.Operator && (p.State == lifecycle.Unknown || p.State == lifecycle.Errored)
	}
}

// isAttempted reports whether Typed and Problem belong to the action's form. Approve and Edit share one.
func (p OperationPage) isAttempted(action string) bool {
	return p.Attempted == action || action == "approve" && p.Attempted == "edit"
}

// typed returns what the person had put in a field of the action that was refused.
func (p OperationPage) typed(action, name string) string {
	if !p.isAttempted(action) {
		return ""
	}
	return p.Typed.Get(name)
}

// orphanedText is what was typed into fields that the page no longer has.
func (p OperationPage) orphanedText() (texts []string) {
	form := p.Attempted
	if form == "edit" {
		form = "approve" // The comment is the approval's.
	}
	if !p.offers(form) || form == "reconcile" {
		texts = remarks(p.Typed)
	}
	var fields []Field
	if len(p.Edits) > 0 {
		fields, _ = p.fields()
	}
	for _, name := range catalog.Names(p.Edits) {
		if !slices.ContainsFunc(fields, func(f Field) bool { return f.Name == name }) {
			texts = append(texts, name+": "+p.Edits[name].text)
		}
	}
	return texts
}

// Package operation draws the pages of one operation: its content, its actions and its timeline.
package operation

import (
	"slices"

	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/web/editor"
	"github.com/countersign/countersign/web/ui"
)

// offers reports whether the page has a form for the action. It makes the same check as the action will.
func (p Page) offers(action string) bool {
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
func (p Page) isAttempted(action string) bool {
	return p.Attempted == action || action == "approve" && p.Attempted == "edit"
}

// typed returns what the person had put in a field of the action that was refused.
func (p Page) typed(action, name string) string {
	if !p.isAttempted(action) {
		return ""
	}
	return p.Typed.Get(name)
}

// orphanedText is what was typed into fields that the page no longer has.
func (p Page) orphanedText() (texts []string) {
	form := p.Attempted
	if form == "edit" {
		form = "approve" // The comment is the approval's.
	}
	if !p.offers(form) || form == "reconcile" {
		texts = ui.Remarks(p.Typed)
	}
	return append(texts, p.editorForm().Orphans()...)
}

func (p Page) editorForm() editor.Form {
	form := editor.Form{Frame: p.Frame, Operation: p.Operation, Edits: p.Edits, WasSubmitted: p.Attempted == "edit"}
	if p.offers("edit") {
		form.Definition = p.Definition
	}
	return form
}

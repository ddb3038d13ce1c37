package console

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/web/ui"
)

// action is something that a person does to one operation, alone or in a batch.
type action struct {
	do func(*visit, lifecycle.Seen) error
	// check predicts a refusal, for a batch's review page. An action without it cannot be batched.
	check func(*visit, *lifecycle.Operation) error
	// then is where to go afterwards. If it is empty, that is the operation's own page.
	then string
}

var actions = map[string]action{
	"approve": {
		do: (*visit).approve, then: nextPath,
		check: func(v *visit, o *lifecycle.Operation) error { return v.viewer.CheckApproveInBulk(o) },
	},
	"reject": {
		do: withComment((*ops.Service).Reject), then: nextPath,
		check: func(v *visit, o *lifecycle.Operation) error { return v.viewer.CheckDecide(&o.Brief) },
	},
	"cancel": {
		do:    withComment((*ops.Service).Cancel),
		check: func(v *visit, o *lifecycle.Operation) error { return v.viewer.CheckCancel(&o.Brief) },
	},
	"reconcile": {
		do:    withComment((*ops.Service).ReconcileNow),
		check: func(v *visit, o *lifecycle.Operation) error { return v.Ops.CheckReconcile(o) },
	},
	"settle": {
		do: (*visit).settle, then: nextPath + "?in=unknown",
		check: func(v *visit, o *lifecycle.Operation) error {
			return v.Ops.CheckVerdict(o, lifecycle.VerdictApplied, o.Now)
		},
	},
	"edit": {do: (*visit).edit},
}

// act answers a refusal with the current page, which shows what changed and keeps what was typed.
func (v *visit) act(name string, a action) error {
	seen, _ := ui.ParseSeen(v.Param("id"), v.form.Get("digest"), v.form.Get("attempt"), v.form.Get("seen_at"))
	page := ui.OperationPath(seen.ID)
	err := a.carryOut(v, seen)
	switch {
	case err != nil, name == "edit" && v.form.Get("comment") != "": // That comment waits for the approval.
		return v.refuse(posted{Page: page, Action: name}, err, v.operation)
	case name == "approve" && v.form.Get("grant") != "":
		v.keepProviderToken()
		return v.redirect(a.then, "grant", url.Values{"id": {seen.ID.String()}})
	case name == "approve" && v.form.Get("allow_host") != "":
		v.keepProviderToken()
		return v.redirect(a.then, "allow_host", url.Values{"id": {seen.ID.String()}})
	case a.then == "":
		return v.redirect(page, name, nil)
	default:
		return v.redirect(a.then, name, url.Values{"id": {seen.ID.String()}})
	}
}

// carryOut also succeeds if this person has done the same already, as after a double click.
func (a action) carryOut(v *visit, seen lifecycle.Seen) error {
	if err := a.do(v, seen); !errors.Is(err, ops.ErrDoneAlready) {
		return err
	}
	return nil
}

type command func(*ops.Service, context.Context, history.Viewer, lifecycle.Seen, string) error

func withComment(method command) func(*visit, lifecycle.Seen) error {
	return func(v *visit, seen lifecycle.Seen) error {
		comment, err := v.remark("comment")
		if err != nil {
			return err
		}
		return method(v.Ops, v.ctx(), v.viewer, seen, comment)
	}
}

func (v *visit) settlement() (lifecycle.Settlement, error) {
	evidence, err := v.remark("evidence")
	verdict := lifecycle.Verdict(v.form.Get("outcome"))
	return lifecycle.Settlement{Verdict: verdict, Evidence: evidence, Result: v.typedResult()}, err
}

func (v *visit) settle(seen lifecycle.Seen) error {
	settlement, err := v.settlement()
	if err != nil {
		return err
	}
	return v.Ops.Settle(v.ctx(), v.viewer, seen, settlement)
}

// undo asks to take a write back, and leads to the new operation.
func (v *visit) undo() error {
	copyNumber, err := strconv.Atoi(cmp.Or(v.form.Get("copy"), "0"))
	if err != nil {
		return echo.ErrNotFound
	}
	reason, err := v.remark("comment")
	asked := ops.PersonsUndo{Copy: copyNumber, Reason: reason}
	if v.form.Has("result") {
		asked.Copy, asked.Result = 0, v.typedResult()
	}
	var undoID uuid.UUID
	if err == nil {
		undoID, err = v.Ops.Undo(v.ctx(), v.viewer, v.id, asked)
	}
	if err != nil {
		return v.refuse(posted{Page: ui.OperationPath(v.id), Action: "undo"}, err, v.operation)
	}
	return v.redirect(ui.OperationPath(undoID), "undo", url.Values{"id": {undoID.String()}})
}

func (v *visit) typedResult() string {
	return strings.TrimSpace(strings.TrimPrefix(v.form.Get("result"), "\uFEFF"))
}

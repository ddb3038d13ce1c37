package console

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/web/ui"
)

// undo asks to take a write back, and leads to the new operation.
func (v *visit) undo() error {
	id, idErr := uuid.Parse(v.Param("id"))
	copyNumber, copyErr := strconv.Atoi(cmp.Or(v.form.Get("copy"), "0"))
	if cmp.Or(idErr, copyErr) != nil {
		return echo.ErrNotFound
	}
	reason, err := v.remark("comment")
	var undoID uuid.UUID
	if err == nil && v.form.Has("result") {
		undoID, err = v.Ops.UndoWithResult(v.ctx(), v.viewer, id, reason, v.typedResult())
	} else if err == nil {
		undoID, err = v.Ops.Undo(v.ctx(), v.viewer, id, copyNumber, reason)
	}
	switch {
	case fault.Is(err, fault.Internal), fault.Is(err, fault.NotFound):
		return err
	case err != nil:
		return v.answer(posted{Page: ui.OperationPath(id), Action: "undo", Problem: refusalOf(err)}, v.operation)
	default:
		return v.redirect(ui.OperationPath(undoID), "undo", nil)
	}
}

// typedResult is the JSON that an operator gives as a write's result.
func (v *visit) typedResult() string {
	return strings.TrimSpace(strings.TrimPrefix(v.form.Get("result"), "\uFEFF"))
}

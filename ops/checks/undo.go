package checks

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/lifecycle"
)

func (c *Checker) UndoingTool(o *lifecycle.Operation) string {
	if c.Tool(o) == nil || o.Revision == nil {
		return ""
	}
	if call := c.StoredCall(o); call.CanBeUndone() {
		return call.Undo.Tool
	}
	return ""
}

func (c *Checker) UndoLacks(o *lifecycle.Operation, result jsontext.Value) []string {
	if c.UndoingTool(o) == "" {
		return nil
	}
	return c.StoredCall(o).UndoLacks(result)
}

// CheckResultForUndo says why o could not be undone with a result that an operator has typed, or returns nil.
func (c *Checker) CheckResultForUndo(o *lifecycle.Operation, result jsontext.Value) error {
	if len(c.UndoLacks(o, nil)) == 0 {
		return nil
	}
	if lacking := c.UndoLacks(o, result); len(lacking) > 0 {
		return fault.Invalid("/result", msg.ResultLacks(strings.Join(lacking, ", ")))
	}
	params, err := c.StoredCall(o).UndoParams(result)
	if err != nil {
		return nil //nolint:nilerr // The result has its part, so no other would help.
	}
	err = c.catalog.Tools[c.UndoingTool(o)].Call(target.Input{Params: params}).Validate()
	if err != nil {
		return fault.Invalid("/result", msg.ResultUnfit(fault.From(err).Message))
	}
	return nil
}

// UndoIntent returns what would take back the write itself or, from 1, one of its extra objects.
func (c *Checker) UndoIntent(o *lifecycle.Operation, copyNumber int) (in lifecycle.Intent, err error) {
	if err := lifecycle.CheckUndo(o, c.Tool(o), copyNumber); err != nil {
		return in, err
	}
	call, result := c.StoredCall(o), o.ResultOf(copyNumber)
	if err := call.CheckUndoIsFaithful(result); err != nil {
		return in, err
	}
	in.Tool = c.UndoingTool(o)
	if in.Tool == "" {
		return in, fault.New(fault.WrongState, msg.ToolHasNoUndo(o.Tool))
	}
	if lacking := call.UndoLacks(result); len(lacking) > 0 && copyNumber == 0 {
		return in, fault.New(fault.WrongState, msg.UndoNeedsResult(strings.Join(lacking, ", ")))
	}
	in.Params, err = call.UndoParams(result)
	if err != nil {
		return in, fault.New(fault.WrongState, msg.UndoParamsFailed(err.Error()))
	}
	for earlier := range copyNumber {
		if params, _ := call.UndoParams(o.ResultOf(earlier)); bytes.Equal(params, in.Params) {
			return in, fault.New(fault.WrongState, msg.UndoCannotTellCopies)
		}
	}
	in, err = lifecycle.Normalize(in)
	if err != nil { // The caller sent nothing, so the fault is not theirs.
		problem := strings.TrimSuffix(fault.From(err).Message.String(), ".")
		return in, fault.New(fault.WrongState, msg.UndoParamsFailed(problem))
	}
	return in, nil
}

// UndoShowsObject reports whether the parameters of an undo of o can hold part of the bound object.
func (c *Checker) UndoShowsObject(o *lifecycle.Operation) bool {
	tool := c.catalog.Tools[o.Tool]
	return o.UndoOf.ShowsObject || tool != nil && tool.UndoReadsObject()
}

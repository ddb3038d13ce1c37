package catalog

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

func (c *compiler) compileUndo(key string, t *Tool, scope expr.Scope) {
	if t.Undo == nil {
		return
	}
	if t.IsRead() {
		c.Errorf(key, "a read has no effect to undo")
	}
	t.undoParams = c.Tree(key+".params", cmp.Or[any](t.Undo.Params, map[string]any{}), scope.With("result"))
	// It sees neither `result` nor `now`, so that an approver can be told beforehand.
	t.undoWhen = c.conditionWithoutNow(key+".when", t.Undo.When, scope)
}

// checkUndos holds each `undo` to the tool that it names, once all are compiled.
func (c *Catalog) checkUndos() {
	for _, name := range Names(c.Tools) {
		source, key := c.Tools[name].Undo, "tools."+name+".undo"
		if source == nil {
			continue
		}
		undoing := find(c, key+".tool", "tool", c.Tools, source.Tool)
		switch {
		case undoing == nil:
			continue
		case undoing.IsRead():
			c.Errorf(key+".tool", "%s is a read, which undoes nothing", source.Tool)
		case undoing.Target.URL != c.Tools[name].Target.URL:
			c.Errorf(key+".tool", "%s writes to another address than %s, where the same IDs name other objects",
				source.Tool, name)
		}
		given, isMapping := source.Params.(map[string]any)
		declared, closed := undoing.Schema.Declared()
		for _, param := range Names(given) {
			if closed && !slices.Contains(declared, param) {
				c.Errorf(key+".params."+param, "%s has no such parameter%s", source.Tool,
					human.Suggest(param, declared))
			}
		}
		required, _ := undoing.Params["required"].([]any)
		for _, param := range required {
			if _, isGiven := given[expr.Format(param)]; !isGiven && (isMapping || source.Params == nil) {
				c.Errorf(key+".params", "lacks %q, which %s requires", param, source.Tool)
			}
		}
	}
}

// CanBeUndone reports whether the tool has an `undo` that applies to this call, and that would corrupt nothing.
func (c *Call) CanBeUndone() bool {
	applies, _ := c.test(c.undoWhen)
	return c.Undo != nil && applies && c.CheckUndoIsFaithful(nil) == nil
}

// UndoLacks names what the undo needs, such as result.ticket, and cannot find in this result, which may be nil.
func (c *Call) UndoLacks(result jsontext.Value) (names []string) {
	vars := c.withResult(result)
	for _, e := range expr.TreeExprs(c.undoParams) {
		if !e.Reads("result") {
			continue
		}
		_, _, err := e.Eval(vars)
		if err != nil || len(result) == 0 && strings.TrimSpace(e.Source) == "result" {
			names = append(names, strings.TrimSpace(e.Source))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// UndoReadsObject reports whether an undo's parameters come from the bound object, which the agent has not seen.
func (t *Tool) UndoReadsObject() bool {
	readsObject := func(e *expr.Expr) bool { return e.Reads("object") || e.Reads("version") }
	return slices.ContainsFunc(expr.TreeExprs(t.undoParams), readsObject)
}

// CheckUndoIsFaithful refuses an undo that would write back a stand-in in place of the real text. result may be nil.
func (c *Call) CheckUndoIsFaithful(result jsontext.Value) error {
	vars := c.withResult(result)
	isSame := func(changed expr.Vars) bool {
		return !slices.ContainsFunc(expr.TreeExprs(c.undoParams), func(e *expr.Expr) bool {
			value, _, err := e.Eval(vars)
			other, _, _ := e.Eval(changed)
			return err == nil && !reflect.DeepEqual(value, other)
		})
	}
	switch {
	case copiesStandIn(replacementChar, vars, isSame):
		return fault.New(fault.WrongState, msg.UndoCopiesLostText)
	case copiesStandIn(target.Redacted, vars, isSame):
		return fault.New(fault.WrongState, msg.UndoCopiesSecret)
	default:
		return nil
	}
}

// UndoParams makes the parameters of the undoing tool, for a write that gave this result.
func (c *Call) UndoParams(result jsontext.Value) (jsontext.Value, error) {
	if err := c.CheckUndoIsFaithful(result); err != nil {
		return nil, err
	}
	vars := c.garbled.Guard(c.withResult(result), expr.TreeExprs(c.undoParams)...)
	data, _, err := expr.RenderTree(c.undoParams, vars)
	if err != nil {
		return nil, err
	}
	return jsondata.Encode(data)
}

package catalog

import (
	"context"
	"errors"
	"maps"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/target"
)

func (c *compiler) compileConfirm(key string, t *Tool, scope expr.Scope) {
	source := t.Confirm
	if source == nil {
		return
	}
	check := source.Check
	switch {
	case t.IsRead():
		c.Errorf(key, "a read has no effect to confirm")
	case source.Absent == (check != ""):
		c.Errorf(key, "needs either `check`, or `absent: true` for a write that removes the object")
	case source.Absent && t.Target.kind.whenAbsent == "":
		c.Errorf(key+".absent", "does not fit an MCP server, whose errors do not say that an object is gone; `check` a call that lists what is there")
	case source.Absent:
		check = t.Target.kind.whenAbsent
	}
	scope = scope.With("result")
	t.confirm = &target.ObjectRead{
		Request: c.readAction(key, source.Action, t.Target, scope),
		Check:   c.conditionWithoutNow(key+".check", check, scope.With("response", "item")),
		// Otherwise a maintenance page would pass for the object.
		NeedsJSON: source.Absent,
	}
	t.confirmMessage = c.Template(key+".message", source.Message, scope.With("item"))
}

// withResult returns the call's variables, and `result`.
func (c *Call) withResult(result jsontext.Value) expr.Vars {
	vars := maps.Clone(c.vars)
	vars["result"], _ = jsondata.Decode(result) // None is null.
	return vars
}

// ReadBack makes the tool's `confirm` read once, for a write that gave this result.
func (c *Call) ReadBack(ctx context.Context, result jsontext.Value) (reading target.Reading) {
	if result == nil && c.confirm.Check.Reads("result") {
		return target.Reading{IsHopeless: true, Problem: "the check needs the write's result, and there is none"}
	}
	vars := c.withResult(result)
	if c.readBackCopiesStandIn(vars) { // It would ask about another object, whose absence proves nothing.
		return target.Reading{
			IsHopeless: true, Problem: "the check's request needs text that was redacted, or could not be decoded",
		}
	}
	call, tool := c.ForClient(), *c.Compiled()
	tool.Object, call.Tool, call.Vars = c.confirm, &tool, vars
	object, signal, err := c.Target.Client.ReadObject(ctx, call)
	reading.Signal = signal
	switch {
	case fault.Is(err, fault.ObjectNotFound):
		reading.IsAnswered, reading.Holds = true, c.Confirm.Absent
	case errors.Is(err, target.ErrCheckFailed):
		reading.IsAnswered = true // The usual cause is a field that the target dropped.
	case err == nil:
		reading.IsAnswered, reading.Holds = true, string(object.Version) == "true"
		reading.Excerpt = human.Shorten(string(object.JSON), target.MaxMessage)
		vars["item"], _ = jsondata.Decode(object.JSON)
	}
	if err != nil && !reading.Holds {
		reading.Problem, reading.IsHopeless = fault.From(err).Message.String(), fault.Is(err, fault.InvalidArguments)
	}
	message, _ := c.confirmMessage.Text(vars) // If the template fails, the message stays empty.
	reading.Message = human.Shorten(message, target.MaxMessage)
	return reading
}

func (c *Call) readBackCopiesStandIn(vars expr.Vars) bool {
	request, err := c.confirm.Request.Render(vars)
	isSame := rendersAs(c.confirm.Request, request)
	return err == nil && (copiesStandIn(replacementChar, vars, isSame) || copiesStandIn(target.Redacted, vars, isSame))
}

package catalog

import (
	"slices"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/target"
)

func (c *compiler) compileRecovery(key string, t *Tool, scope expr.Scope) {
	t.Rules = slices.Concat(c.outcomes(key+".outcomes", t.Outcomes, scope), t.Target.rules)
	t.Result = c.Tree(key+".result", t.Settings.Result, scope.With("response", "item"))
	if source := t.Settings.Lookup; source != nil {
		t.Lookup = c.lookup(key+".lookup", source, t, scope)
	}
	t.Target.kind.finish(c, key, t)
	t.Contract = contractHash(t)
	c.checkRecovery(key, t)
}

func (c *compiler) lookup(key string, source *config.Lookup, t *Tool, scope expr.Scope) *target.Lookup {
	page, item := scope.With("response"), scope.With("response", "item")
	before := len(c.uses)
	l := &target.Lookup{
		Lookup: *source, Result: t.Result,
		Request: c.readAction(key, source.Action, t.Target, scope),
		Items:   c.expr(key+".items", source.Items, page),
	}
	l.Match = c.condition(key+".match", source.Match, item)
	l.ByMarker = l.Match != nil && slices.Contains(l.Match.Uses, "op.marker")
	l.ObjectFields = objectFields(c.uses[before:])
	if l.Request != nil {
		l.DiffersOnReplay = slices.ContainsFunc(append(l.Request.Exprs(), l.Items, l.Match), func(e *expr.Expr) bool {
			return e != nil && (e.Reads("object") || e.Reads("version") || slices.Contains(e.Uses, "op.id"))
		})
	}
	if source.Result != nil {
		l.Result = c.Tree(key+".result", source.Result, item)
	}
	if source.Next != nil {
		l.Next, _ = c.Tree(key+".next.query", source.Next.Query, page).(map[string]any)
		if !slices.ContainsFunc(Names(l.Next), l.IsCursor) {
			c.Errorf(key+".next.query", `needs a value made from the reply, such as cursor: "{{ response.json.next }}"; write a nested key as "page[after]"`)
		}
	}
	return l
}

func (c *compiler) checkRecovery(key string, t *Tool) {
	if t.IsRead() {
		if t.Lookup != nil || t.Idempotency != nil {
			c.Errorf(key+".kind", "a read is simply tried again, so it takes no lookup or idempotency")
		}
		return
	}
	if t.Lookup == nil && t.Idempotency == nil && !t.HasReceipts {
		c.Warnf(key,
			"cannot recover by itself: with no lookup and no idempotency key, every lost answer needs an operator")
	}
	if t.Idempotency != nil && t.ResendWindow() <= t.Budget.Backoff {
		c.Warnf(key+".idempotency.retention",
			"is too short to use: it must exceed the target's timeout and quiet time, and the backoff (%s in all)",
			t.Target.Timeout+t.Target.Quiet+t.Budget.Backoff)
	}
	if t.Lookup == nil || t.Lookup.Match == nil {
		return
	}
	if t.Lookup.Conclusive && !t.Lookup.ByMarker {
		c.Errorf(key+".lookup.conclusive", "needs a match that uses op.marker, or a miss would prove nothing")
	}
	if t.Lookup.ByMarker && !t.mentionsMarker {
		c.Warnf(key+".lookup.match",
			"looks for op.marker, which the request never sends, so it can never find the write")
	}
}

func (c *compiler) outcomes(key string, rules []config.Outcome, scope expr.Scope) []target.OutcomeRule {
	scope = scope.With("response", "item")
	var names []string
	for _, outcome := range target.Outcomes {
		names = append(names, string(outcome))
	}
	compiled := make([]target.OutcomeRule, len(rules))
	for i, rule := range rules {
		at := index(key, i)
		c.OneOf(at+".is", rule.Is, names...)
		compiled[i] = target.OutcomeRule{
			When:       c.condition(at+".when", rule.When, scope),
			RetryAfter: c.expr(at+".retry_after", rule.RetryAfter, scope.With("now")),
			Is:         target.Outcome(rule.Is),
			Message:    c.Template(at+".message", rule.Message, scope),
		}
	}
	return compiled
}

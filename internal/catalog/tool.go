package catalog

import (
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/schema"
	"github.com/countersign/countersign/internal/target"
)

// Tool is a compiled tool. Its Target and Lookup shadow those of the configuration that it embeds.
type Tool struct {
	config.Tool
	Name   string
	Target *Target
	Schema *schema.Schema
	// Tiers ends with one that matches everything.
	Tiers []Tier
	// Caps are those that name the tool, in the order of their names.
	Caps []*Cap
	// Lookup is nil when the tool has none.
	Lookup *target.Lookup
	// HasReceipts is set when the target records each write together with its effect. A lookup
	// then needs no Lookup, and one that misses has fenced the write out.
	HasReceipts bool
	// Contract changes when the target's URL, the key or the lookup does.
	Contract string

	// clientTool is the part of the tool that the target's client needs.
	clientTool              target.Tool
	summary, resource, once *expr.Template
	allow                   *expr.Expr
	show                    []factTemplate
	require                 []requirement
	mentionsMarker          bool
	confirm                 *target.ObjectRead
	confirmMessage          *expr.Template
	undoParams              any
	undoWhen                *expr.Expr
	standingApprovers       []string
	catalog                 *Catalog
}

type Param = schema.Param

type factTemplate struct {
	label string
	value *expr.Template
}

type requirement struct {
	check   *expr.Expr
	message *expr.Template
}

// IsRead reports whether the tool changes nothing at its target.
func (t *Tool) IsRead() bool { return t.Kind == "read" }

// actions has all that the tool can send, under the key that holds each, such as "tools.refund.lookup".
func (t *Tool) actions() map[string]config.Action {
	key := "tools." + t.Name
	actions := map[string]config.Action{key: t.Action}
	if t.Object != nil {
		actions[key+".object"] = t.Object.Action
	}
	if t.Tool.Lookup != nil {
		actions[key+".lookup"] = t.Tool.Lookup.Action
	}
	if t.Confirm != nil {
		actions[key+".confirm"] = t.Confirm.Action
	}
	return actions
}

func (c *Catalog) compileTool(name string) *Tool {
	t, key := &Tool{Tool: c.Config.Tools[name], Name: name, catalog: c}, "tools."+name
	c.checkName(key, name)
	if strings.HasPrefix(name, "countersign_") {
		c.Errorf(key, "names that start with countersign_ are kept for Countersign's own MCP tools")
	}
	if strings.Contains(name, ".") {
		c.Warnf(key, "has a dot in its name, which some model providers refuse; use '_' or '-'")
	}
	c.OneOf(key+".kind", t.Kind, "write", "read")
	t.Target = find(c, key+".target", "target", c.Targets, t.Tool.Target)
	if t.Target == nil {
		t.Target = &Target{kind: httpKind()}
	}
	t.Schema = schema.Compile(key+".params", t.Params, c.File)
	tc := &compiler{Catalog: c, kind: t.Target.kind, schema: t.Schema}
	t.resource = tc.Template(key+".resource", t.Resource, callScope)
	t.allow = tc.condition(key+".allow", t.Allow, resourceScope)
	if t.Serialize && t.Resource == "" {
		c.Errorf(key+".serialize", "needs a resource to serialize on")
	}
	scope := tc.compileObject(key+".object", t)
	tc.compileDisplay(key, t, scope)
	tc.compileRules(key, t, scope)
	tc.compileOnce(key+".once", t, scope)
	t.clientTool.TargetName, t.clientTool.MaxResponse = t.Target.Name, int(t.Target.MaxResponse)
	t.clientTool.IsRead = t.IsRead()
	before := len(tc.uses)
	t.clientTool.Request = tc.action(key, t.Action, !t.IsRead(), t.Target, scope)
	t.mentionsMarker = slices.Contains(tc.uses[before:], "op.marker")
	tc.compileRecovery(key, t, scope)
	tc.compilePoll(key+".poll", t, scope)
	tc.compileConfirm(key+".confirm", t, scope)
	tc.compileUndo(key+".undo", t, scope)
	if t.Object != nil {
		t.clientTool.Object.NeedsJSON = objectFields(tc.uses) != nil
	}
	return t
}

// compileObject returns the scope of everything that comes after the object is read.
func (c *compiler) compileObject(key string, t *Tool) expr.Scope {
	if t.Object == nil {
		return resourceScope
	}
	read := &target.ObjectRead{
		Request: c.readAction(key, t.Object.Action, t.Target, resourceScope),
		Absent:  c.condition(key+".absent", t.Object.Absent, resourceScope.With("response")),
	}
	for i, source := range t.Object.Version {
		read.Version = append(read.Version,
			c.expr(index(key+".version", i), source, resourceScope.With("object", "response")))
	}
	declared, _ := t.Schema.Declared()
	if name := t.Object.ReplacedBy; name != "" && !slices.Contains(declared, name) {
		c.Errorf(key+".replaced_by", "params has no %q%s", name, human.Suggest(name, declared))
	}
	t.clientTool.Object = read
	return objectScope
}

func (c *compiler) compileDisplay(key string, t *Tool, scope expr.Scope) {
	t.summary = c.Template(key+".summary", t.Summary, scope)
	labels := Names(t.Show)
	slices.SortStableFunc(labels, func(a, b string) int { return c.Compare(key+".show."+a, key+".show."+b) })
	for _, label := range labels {
		t.show = append(t.show, factTemplate{label, c.Template(key+".show."+label, t.Show[label], scope)})
	}
	declared, closed := t.Schema.Declared()
	for i, name := range t.Editable {
		if closed && !slices.Contains(declared, name) {
			c.Errorf(index(key+".editable", i), "params has no %q%s", name, human.Suggest(name, declared))
		}
	}
}

func (c *compiler) compileOnce(key string, t *Tool, scope expr.Scope) {
	if t.Once == nil {
		return
	}
	before := len(c.uses)
	t.once = c.Template(key+".key", t.Once.Key, scope)
	if isFixed := len(t.once.Exprs) == 0; isFixed && slices.Contains([]string{"true", "false"}, t.Once.Key) {
		c.Errorf(key, `is no switch; it names the effect, as in "refund/{{ params.charge }}"`)
	} else if isFixed {
		c.Warnf(key, "has no {{ }}, so every call has the same key, and one success blocks the rest")
	}
	if t.IsRead() {
		c.Errorf(key, "a read has no effect to name, so it takes no business key")
	}
	if uses := c.uses[before:]; slices.Contains(uses, "op.id") || slices.Contains(uses, "op.marker") {
		c.Errorf(key, "uses op.id or op.marker, which no two operations share, so it would never stop a second write; make it from params")
	} else if slices.ContainsFunc(uses, func(use string) bool { return strings.HasPrefix(use, "op.") }) {
		c.Warnf(key, "uses op, which differs for each operation, so it may never stop a second write")
	}
}

func (c *compiler) compileRules(key string, t *Tool, scope expr.Scope) {
	for i, r := range t.Require {
		at := index(key+".require", i)
		check := c.condition(at+".check", r.Check, scope)
		t.require = append(t.require, requirement{check, c.Template(at+".message", r.Message, scope)})
	}
	c.compileTiers(key+".approval", t, scope)
}

package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/schema"
	"github.com/countersign/countersign/internal/target"
)

// Tool is a target.Tool, with what only the checks of intake need. Its Target shadows that setting.
type Tool struct {
	target.Tool
	Name   string
	Target *Target
	Schema *schema.Schema
	// Tiers ends with one that matches everything.
	Tiers []Tier
	// Caps are those that name the tool, in the order of their names.
	Caps []*Cap
	// ParamOrder has the required parameters as the schema lists them, and then the others as they are written.
	ParamOrder []string
	// ReadsTrail is set if one of its rules does.
	ReadsTrail bool

	summary, resource, once *expr.Template
	allow                   *expr.Expr
	show                    []factTemplate
	displays                []displayRule
	titles                  map[string]string
	leftOut                 map[string]bool
	require                 []requirement
	mentionsMarker          bool
	confirm                 *target.ObjectRead
	confirmMessage          *expr.Template
	undoParams              any
	undoWhen                *expr.Expr
	standingApprovers       []string
	egressTo                []*expr.Template
	urlParams               []string
	takesMailAddress        bool
	readWhen                *expr.Expr
	asRead                  *Tool
	catalog                 *Catalog
}

type Param = schema.Param

type requirement struct {
	check   *expr.Expr
	message *expr.Template
}

// Compiled returns the part that rules and clients read. It is nil if t is, as for a tool that has been removed.
func (t *Tool) Compiled() *target.Tool {
	if t == nil {
		return nil
	}
	return &t.Tool
}

// actions has all that the tool can send, under the key that holds each, such as "tools.refund.lookup".
func (t *Tool) actions() map[string]config.Action {
	key := "tools." + t.Name
	actions := map[string]config.Action{key: t.Action}
	if t.Object != nil {
		actions[key+".object"] = t.Settings.Object.Action
	}
	if t.Lookup != nil {
		actions[key+".lookup"] = t.Lookup.Action
	}
	if t.Confirm != nil {
		actions[key+".confirm"] = t.Confirm.Action
	}
	return actions
}

func (c *Catalog) compileTool(name string) *Tool {
	t, key := &Tool{Name: name, catalog: c}, "tools."+name
	t.Settings = c.Config.Tools[name]
	t.Apply = func(in target.Input) target.Templates { return t.Call(in) }
	c.checkName(key, name)
	if strings.HasPrefix(name, "countersign_") {
		c.Errorf(key, "names that start with countersign_ are kept for Countersign's own MCP tools")
	}
	if strings.Contains(name, ".") {
		c.Warnf(key, "has a dot in its name, which some model providers refuse; use '_' or '-'")
	}
	c.OneOf(key+".kind", t.Kind, "write", "read")
	t.setTarget(cmp.Or(find(c, key+".target", "target", c.Targets, t.Settings.Target), &Target{kind: httpKind()}))
	t.Schema = schema.Compile(key+".params", t.Params, c.File)
	tc := &compiler{Catalog: c, kind: t.Target.kind, schema: t.Schema}
	t.resource = tc.Template(key+".resource", t.Resource, callScope)
	t.allow = tc.rule(key+".allow", t.Allow, t, resourceScope)
	if t.Serialize && t.Resource == "" {
		c.Errorf(key+".serialize", "needs a resource to serialize on")
	}
	scope := tc.compileObject(key+".object", t)
	tc.compileDescription(key, t, scope)
	tc.checkEditable(key, t)
	tc.compileLabels(key, t, scope)
	tc.compileRules(key, t, scope)
	tc.compileOnce(key+".once", t, scope)
	before := len(tc.uses)
	t.Request = tc.action(key, t.Action, !t.IsRead(), t.Target, scope)
	t.mentionsMarker = slices.Contains(tc.uses[before:], "op.marker")
	tc.compileRecovery(key, t, scope)
	tc.compilePoll(key+".poll", t, scope)
	tc.compileConfirm(key+".confirm", t, scope)
	tc.compileUndo(key+".undo", t, scope)
	if t.Object != nil {
		t.Object.NeedsJSON = objectFields(tc.uses) != nil
	}
	tc.compileReadWhen(key+".read_when", t)
	if !t.IsRead() {
		t.asRead = tc.readForm(key, t)
	}
	return t
}

func (t *Tool) setTarget(at *Target) {
	t.Target, t.TargetRules = at, at.rules
	t.URL, t.Account, t.AccountHash = at.URL, at.Account, at.AccountHash
	t.Timeout, t.Quiet, t.MaxResponse, t.WritesInTurn = at.Timeout, at.Quiet, int(at.MaxResponse), at.WritesInTurn
}

// compileObject returns the scope of everything that comes after the object is read.
func (c *compiler) compileObject(key string, t *Tool) expr.Scope {
	source := t.Settings.Object
	if source == nil {
		return resourceScope
	}
	t.Object = &target.ObjectRead{
		Request: c.readAction(key, source.Action, t.Target, resourceScope),
		Absent:  c.condition(key+".absent", source.Absent, resourceScope.With("response")),
	}
	for i, version := range source.Version {
		t.Object.Version = append(t.Object.Version,
			c.expr(index(key+".version", i), version, resourceScope.With("object", "response")))
	}
	declared, _ := t.Schema.Declared()
	if name := source.ReplacedBy; name != "" && !slices.Contains(declared, name) {
		c.Errorf(key+".replaced_by", "params has no %q%s", name, human.Suggest(name, declared))
	}
	return objectScope
}

func (c *compiler) checkEditable(key string, t *Tool) {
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
		check := c.rule(at+".check", r.Check, t, scope)
		t.require = append(t.require, requirement{check, c.Template(at+".message", r.Message, scope)})
	}
	c.compileTiers(key+".approval", t, scope)
}

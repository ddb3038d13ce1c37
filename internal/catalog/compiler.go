package catalog

import (
	"regexp"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/schema"
)

// Each step of intake adds to the names that later steps may use. Templates
// cannot use `now`, or the request would differ each time it is checked.
var (
	callScope     = expr.Scope{}.With("params", "agent", "user", "op")
	resourceScope = callScope.With("resource")
	objectScope   = resourceScope.With("object", "version")
)

// fields lists what the names with a fixed shape hold.
var fields = map[string][]string{
	"agent": {"name"},
	"user":  {"sub", "email", "groups", "claims"},
	"trail": {"tools", "labels"},
	"op":    {"id", "operation_id", "marker", "created_at"},
}

// compiler compiles the expressions of one tool or target. After reporting an
// error it returns nil and carries on, so that all errors are found in one run.
type compiler struct {
	*Catalog
	kind kind
	// schema is nil for a target's rules, which serve many tools.
	schema *schema.Schema
	// uses lists the fields that the expressions so far read, such as "op.marker".
	uses []string
}

func (c *compiler) expr(key string, source config.Expr, scope expr.Scope) *expr.Expr {
	if source == "" {
		return nil
	}
	if strings.HasPrefix(string(source), "{{") {
		c.Errorf(key, "is a CEL expression already; leave out the {{ }}")
		return nil
	}
	compiled, err := scope.Compile(string(source))
	if err != nil {
		c.Errorf(key, "%v", err)
		return nil
	}
	c.checkFields(key, compiled)
	return compiled
}

func (c *compiler) condition(key string, source config.Expr, scope expr.Scope) *expr.Expr {
	return c.conditionWithoutNow(key, source, scope.With("now"))
}

func (c *compiler) conditionWithoutNow(key string, source config.Expr, scope expr.Scope) *expr.Expr {
	compiled := c.expr(key, source, scope)
	if compiled != nil && !compiled.CanBeBool() {
		c.Errorf(key, "`%s` is not a condition: it is never true or false", compiled.Source)
	}
	return compiled
}

// Template compiles a template. After reporting an error it returns an empty one.
func (c *compiler) Template(key, source string, scope expr.Scope) *expr.Template {
	compiled, err := scope.Template(source)
	if err != nil {
		c.Errorf(key, "%v", err)
		compiled, _ = scope.Template("")
	}
	for _, e := range compiled.Exprs {
		c.checkFields(key, e)
	}
	c.checkPlainText(key, compiled, scope)
	return compiled
}

var (
	variable  = regexp.MustCompile(`\$\{[A-Z_][A-Z0-9_]*\}`)
	selection = regexp.MustCompile(`^(\w+)\.\??(\w+)[\w.?]*$`)
)

// checkPlainText reports text that was probably meant to be filled in.
func (c *compiler) checkPlainText(key string, template *expr.Template, scope expr.Scope) {
	text := template.Literal()
	if found := variable.FindString(text); found != "" && c.schema != nil {
		c.Warnf(key, "%s stays as it is, because variables are not filled in under tools; put it in the target's url or headers", found)
	}
	meant := text == "item" && scope.Has(text)
	if parts := selection.FindStringSubmatch(text); parts != nil && scope.Has(parts[1]) {
		known, closed := c.fieldsOf(parts[1])
		meant = !closed || slices.Contains(known, parts[2])
	}
	if !meant || len(template.Exprs) > 0 {
		return
	}
	report := c.Warnf // Text such as "result.txt" may be meant as it stands.
	if _, closed := c.fieldsOf("params"); closed && strings.HasPrefix(text, "params.") {
		report = c.Errorf
	}
	report(key, `is the plain text %q; for its value, write "{{ %s }}"`, text, text)
}

// Tree compiles every string in JSON data, for expr.RenderTree.
func (c *compiler) Tree(key string, data any, scope expr.Scope) any {
	switch node := data.(type) {
	case string:
		return c.Template(key, node, scope)
	case []any:
		compiled := make([]any, len(node))
		for i, child := range node {
			compiled[i] = c.Tree(index(key, i), child, scope)
		}
		return compiled
	case map[string]any:
		compiled := make(map[string]any, len(node))
		for _, name := range Names(node) {
			if strings.Contains(name, "{{") {
				c.Errorf(key+"."+name, "a key cannot be a template")
			}
			compiled[name] = c.Tree(key+"."+name, node[name], scope)
		}
		return compiled
	default:
		return data
	}
}

func (c *compiler) checkFields(key string, compiled *expr.Expr) {
	for _, use := range compiled.Uses {
		name, field, _ := strings.Cut(use, ".")
		if known, closed := c.fieldsOf(name); closed && !slices.Contains(known, field) {
			c.Errorf(key, "%s has no %q%s", name, field, human.Suggest(field, known))
		}
	}
	c.uses = append(c.uses, compiled.Uses...)
	c.checkComparisons(key, compiled)
}

// checkComparisons refuses `params.id == "5"` for an integer. CEL would call it false, and the rule would never apply.
func (c *compiler) checkComparisons(key string, compiled *expr.Expr) {
	for _, comparison := range compiled.Comparisons {
		name, isParam := strings.CutPrefix(comparison.Use, "params.")
		if !isParam || c.schema == nil {
			continue
		}
		declared := c.schema.Param(name).Type
		if declared != "" && strings.Replace(declared, "integer", "number", 1) != comparison.Type {
			c.Errorf(key, "%s has the type %s, so it never equals a %s", comparison.Use, declared, comparison.Type)
		}
	}
}

// fieldsOf returns the fields of a name, and whether it can have no others.
func (c *compiler) fieldsOf(name string) (known []string, closed bool) {
	if name == "params" && c.schema != nil {
		return c.schema.Declared()
	}
	if name == "response" || name == "accepted" {
		return c.kind.responseFields, true
	}
	known, closed = fields[name]
	return known, closed
}

func objectFields(uses []string) (names []string) {
	for _, use := range uses {
		if name, ok := strings.CutPrefix(use, "object."); ok {
			names = append(names, name)
		}
	}
	return names
}

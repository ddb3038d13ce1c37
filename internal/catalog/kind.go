package catalog

import (
	"slices"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/target/httptarget"
	"github.com/countersign/countersign/internal/target/mcptarget"
	"github.com/countersign/countersign/internal/target/sqltarget"
)

// kind is how one kind of target, and the tools on it, are compiled.
type kind struct {
	// setting is the target's key that chooses the kind, and action the key under which a tool says what to send.
	setting, action string
	// responseFields are those of `response` in expressions.
	responseFields []string
	// whenAbsent is the check of `confirm.absent`, for a reply that is no error. It is empty if the kind has none.
	whenAbsent config.Expr
	// open sets the target's Client and Account, and its URL to an address that people may see.
	open func(c *compiler, key string, t *Target)
	// finish checks the tool's other settings against the kind, and adds what the kind provides by itself.
	finish func(c *compiler, key string, t *Tool)
}

// kindOf reports a target that does not have exactly one kind, and then takes it for HTTP.
func (c *Catalog) kindOf(key string, t config.Target) kind {
	isGiven := map[string]bool{"url": t.URL != "", "mcp": t.MCP != nil, "postgres": t.Postgres != ""}
	all := []kind{httpKind(), mcpKind(), postgresKind()}
	given := slices.DeleteFunc(all, func(k kind) bool { return !isGiven[k.setting] })
	if len(given) == 0 {
		c.Errorf(key+".url", "is required, unless the target has `mcp` or `postgres`")
		return httpKind()
	} else if len(given) > 1 {
		c.Errorf(key+"."+given[1].setting, "and %s cannot both be given: a target has one of url, mcp and postgres",
			given[0].setting)
	}
	return given[0]
}

// action compiles what a tool sends for one purpose. key is that of the tool, its object or its lookup.
func (c *compiler) action(key string, a config.Action, isWrite bool, t *Target, scope expr.Scope) target.Template {
	given := map[string]bool{"request": a.Request != nil, "call": a.Call != nil, "sql": a.SQL != nil}
	isMisplaced := false
	for _, name := range Names(given) {
		if given[name] && name != t.kind.action && t.Name != "" {
			isMisplaced = true
			c.Errorf(key+"."+name, "does not fit the target %s, which has `%s` and so takes `%s`", t.Name,
				t.kind.setting, t.kind.action)
		}
	}
	key += "." + t.kind.action
	switch {
	case a.Request != nil && t.kind.action == "request":
		return httptarget.Compile(c, key, *a.Request, isWrite, t.Target, scope)
	case a.Call != nil && t.kind.action == "call":
		return mcptarget.Compile(c, key, *a.Call, t.URL, scope)
	case a.SQL != nil && t.kind.action == "sql":
		return sqltarget.Compile(c, key, *a.SQL, isWrite, t.URL, scope)
	case !isMisplaced && t.Name != "":
		c.Errorf(key, "is required")
	}
	return nil
}

// readAction compiles an action that must change nothing.
func (c *compiler) readAction(key string, action config.Action, t *Target, scope expr.Scope) target.Template {
	return c.action(key, action, false, t, scope)
}

package mcptarget

import (
	"errors"
	"regexp"
	"strings"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/target"
)

// template is a compiled config.Call. No value can change which tool it calls.
type template struct {
	address, tool string
	arguments     any
}

// Compile returns the template of a call to the server that people know by address.
func Compile(c target.Compiler, key string, source config.Call, address string, scope expr.Scope) target.Template {
	if source.Tool == "" || strings.Contains(source.Tool, "{{") {
		c.Errorf(key+".tool", "must be the name of one of the server's tools, and cannot be a template")
	}
	t := &template{address: address, tool: source.Tool, arguments: c.Tree(key+".arguments", source.Arguments, scope)}
	switch arguments := t.arguments.(type) {
	case nil:
		t.arguments = map[string]any{}
	case map[string]any:
	default:
		if whole, ok := arguments.(*expr.Template); !ok || len(whole.Exprs) != 1 || whole.Literal() != "" {
			c.Errorf(key+".arguments", `must have names and values, or be one expression such as "{{ params }}"`)
		}
	}
	return t
}

func (t *template) Render(vars expr.Vars) (target.Request, error) {
	data, _, err := expr.RenderTree(t.arguments, vars)
	if err != nil {
		return target.Request{}, err
	} else if _, isObject := data.(map[string]any); !isObject {
		return target.Request{}, errors.New("the call's arguments must have names and values")
	}
	arguments, err := jsondata.Encode(data)
	return target.Request{URL: t.address, Call: target.ToolCall{Tool: t.tool, Arguments: string(arguments)}}, err
}

func (t *template) Exprs() []*expr.Expr { return expr.TreeExprs(t.arguments) }

// OnlyPassesOn is false for a call with a fixed argument, such as a SELECT for a tool that runs any SQL.
func OnlyPassesOn(call target.Template) bool {
	t, isCall := call.(*template)
	return isCall && onlyPassesOn(t.arguments)
}

// plainParam matches `params`, or one of them.
var plainParam = regexp.MustCompile(`^params(\.\??\w+|\[\??["'][^"']*["']\])*$`)

// onlyPassesOn reports whether every value in a tree of arguments is the agent's own.
func onlyPassesOn(arguments any) bool {
	switch node := arguments.(type) {
	case *expr.Template:
		return len(node.Exprs) == 1 && node.Literal() == "" && plainParam.MatchString(node.Exprs[0].Source)
	case map[string]any:
		for _, value := range node {
			if !onlyPassesOn(value) {
				return false
			}
		}
		return true
	default:
		return false
	}
}

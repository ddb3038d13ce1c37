package mcptarget

import (
	"errors"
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
	// mustOnlyRead is set by TrustAsReadOnly.
	mustOnlyRead bool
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

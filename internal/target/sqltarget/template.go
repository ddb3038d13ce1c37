package sqltarget

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/target"
)

// The defaults of max_rows.
const maxRowsWritten, maxRowsRead = 1, 1000

// template is a fixed statement, and the templates of its bind parameters.
type template struct {
	address, text string
	args          []any
	maxRows       int
}

// Compile checks a tool's `sql`. address is the database's, for people to read.
func Compile(
	c target.Compiler, key string, source config.SQL, isWrite bool, address string, scope expr.Scope,
) target.Template {
	t := &template{
		address: address, text: strings.TrimSpace(source.Statement), maxRows: cmp.Or(source.MaxRows, maxRowsRead),
	}
	if isWrite {
		t.maxRows = cmp.Or(source.MaxRows, maxRowsWritten)
	}
	if err := checkStatement(t.text, len(source.Args), isWrite); err != nil && t.text != "" {
		c.Errorf(key+".statement", "%v", err)
	}
	for i, arg := range source.Args {
		t.args = append(t.args, c.Tree(fmt.Sprintf("%s.args[%d]", key, i), arg, scope))
	}
	return t
}

// Render binds NULL for a value that is not present, so that the later parameters keep their places.
func (t *template) Render(vars expr.Vars) (target.Request, error) {
	values := make([]any, len(t.args))
	for i, arg := range t.args {
		switch value, present, err := expr.RenderTree(arg, vars); {
		case err != nil:
			return target.Request{}, fmt.Errorf("$%d: %w", i+1, err)
		case hasNUL(value):
			return target.Request{}, fmt.Errorf("$%d holds a NUL character, which PostgreSQL cannot store", i+1)
		case present:
			values[i] = value
		}
	}
	args, err := jsondata.Encode(values)
	return target.Request{
		URL: t.address, SQL: target.Statement{Text: t.text, Args: string(args), MaxRows: t.maxRows},
	}, err
}

func (t *template) Exprs() []*expr.Expr { return expr.TreeExprs(t.args) }

func hasNUL(data any) (found bool) {
	jsondata.MapStrings(data, func(text string) string {
		found = found || strings.ContainsRune(text, 0)
		return text
	})
	return found
}

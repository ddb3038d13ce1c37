package expr

import (
	"cmp"
	"slices"

	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/parser"
)

// Comparison is a test of whether a field equals a literal.
type Comparison struct {
	// Use is the field, such as "params.id", and Type the literal's type in JSON.
	Use, Type string
}

// inspect records the names that the expression reads, what it selects from them, and what it compares that with.
func (e *Expr) inspect(checked *ast.AST) {
	root := ast.NavigateAST(checked)
	e.Origins = originsOf(root)
	for _, node := range ast.MatchDescendants(root, ast.AllMatcher()) {
		if use := selection(node); use != "" {
			e.Uses = append(e.Uses, use)
		}
		e.Comparisons = append(e.Comparisons, comparisonsOf(node)...)
		if node.Kind() != ast.IdentKind {
			continue
		}
		e.names = append(e.names, node.AsIdent())
		if path := pathFrom(node); path != nil {
			e.paths = append(e.paths, path)
		}
	}
}

// Paths lists the values that the expression selects, each as a name followed by keys and indexes:
// `object.tags[0]` gives "object", "tags" and int64(0). A nil expression selects none.
func (e *Expr) Paths() [][]any {
	if e == nil {
		return nil
	}
	return e.paths
}

// selectors are the operators that pick a member or an item.
var selectors = []string{operators.OptSelect, operators.Index, operators.OptIndex}

// pathFrom follows the selections that are applied to a name. It returns nil inside has(), which reads no value.
func pathFrom(e ast.NavigableExpr) []any {
	path := []any{e.AsIdent()}
	for parent, ok := e.Parent(); ok; parent, ok = e.Parent() {
		switch call := parent.AsCall(); {
		case parent.Kind() == ast.SelectKind && parent.AsSelect().IsTestOnly():
			return nil
		case parent.Kind() == ast.SelectKind:
			path = append(path, parent.AsSelect().FieldName())
		case slices.Contains(selectors, call.FunctionName()) &&
			call.Args()[0].ID() == e.ID() && call.Args()[1].Kind() == ast.LiteralKind:
			path = append(path, call.Args()[1].AsLiteral().Value())
		default:
			return path
		}
		e = parent
	}
	return path
}

// selection recognizes name.field, name.?field, name["field"] and name[?"field"].
func selection(e ast.Expr) string {
	if e.Kind() == ast.SelectKind && e.AsSelect().Operand().AsIdent() != "" {
		return e.AsSelect().Operand().AsIdent() + "." + e.AsSelect().FieldName()
	}
	if call := e.AsCall(); slices.Contains(selectors, call.FunctionName()) {
		if field, ok := call.Args()[1].AsLiteral().(types.String); ok && call.Args()[0].AsIdent() != "" {
			return call.Args()[0].AsIdent() + "." + string(field)
		}
	}
	return ""
}

// comparisonsOf recognizes name.field on the left of ==, != or `in [...]`.
func comparisonsOf(e ast.Expr) (found []Comparison) {
	var literals []ast.Expr
	switch call := e.AsCall(); call.FunctionName() {
	case operators.Equals, operators.NotEquals:
		literals = call.Args()[1:]
	case operators.In:
		literals = call.Args()[1].AsList().Elements()
	}
	for _, literal := range literals {
		left := e.AsCall().Args()[0]
		if kind := jsonType(literal); kind != "" && selection(left) != "" && !left.AsSelect().IsTestOnly() {
			found = append(found, Comparison{selection(left), kind})
		}
	}
	return found
}

func jsonType(literal ast.Expr) string {
	switch literal.AsLiteral().(type) {
	case types.String:
		return "string"
	case types.Int, types.Uint, types.Double:
		return "number"
	case types.Bool:
		return "boolean"
	default:
		return ""
	}
}

// originsOf lists the names, such as "params", and the fields, such as "op.id", from which an expression's value can be
// made. What only chooses among other values is left out: the condition of `?:`, and an index.
func originsOf(e ast.NavigableExpr) (origins []string) {
	if origin := cmp.Or(selection(e), e.AsIdent()); origin != "" {
		return []string{origin}
	}
	parts := e.Children()
	switch e.AsCall().FunctionName() {
	case operators.Conditional:
		parts = parts[1:]
	case operators.Index, operators.OptIndex:
		parts = parts[:1]
	}
	for _, part := range parts {
		origins = append(origins, originsOf(part)...)
	}
	return origins
}

// Canonical gives the expression without its author's spacing, quoting, brackets and comments. A nil one gives "".
func (e *Expr) Canonical() string {
	if e == nil {
		return ""
	}
	// None of these can fail, since the source has been compiled.
	p, _ := parser.NewParser(parser.EnableOptionalSyntax(true))
	parsed, _ := p.Parse(common.NewTextSource(e.Source))
	text, _ := parser.Unparse(parsed.Expr(), parsed.SourceInfo())
	return text
}

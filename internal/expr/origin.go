package expr

import (
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
)

// originsOf lists the names, such as "params", and the fields, such as "op.id", from which an expression's value can be made.
// What only chooses among other values is left out: the condition of `?:`, and an index.
func originsOf(e ast.Expr) (origins []string) {
	if field := selection(e); field != "" {
		return []string{field}
	}
	var parts []ast.Expr
	switch e.Kind() {
	case ast.IdentKind:
		return []string{e.AsIdent()}
	case ast.SelectKind:
		parts = append(parts, e.AsSelect().Operand())
	case ast.ListKind:
		parts = e.AsList().Elements()
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			parts = append(parts, entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
		}
	case ast.StructKind:
		for _, field := range e.AsStruct().Fields() {
			parts = append(parts, field.AsStructField().Value())
		}
	case ast.ComprehensionKind:
		loop := e.AsComprehension()
		parts = append(parts, loop.IterRange(), loop.AccuInit(), loop.LoopStep(), loop.Result())
	case ast.CallKind:
		parts = valueArguments(e.AsCall())
	}
	for _, part := range parts {
		origins = append(origins, originsOf(part)...)
	}
	return origins
}

func valueArguments(call ast.CallExpr) []ast.Expr {
	switch name := call.FunctionName(); {
	case name == operators.Conditional:
		return call.Args()[1:]
	case name == operators.Index, name == operators.OptIndex:
		return call.Args()[:1]
	case call.IsMemberFunction():
		return append(slices.Clone(call.Args()), call.Target())
	default:
		return call.Args()
	}
}

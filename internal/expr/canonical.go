package expr

import (
	"strings"

	"cel.dev/cel-go/common"
	"cel.dev/cel-go/parser"
)

// Canonical gives the expression without the spaces, quotation marks, brackets and comments that its author chose. A nil one gives "".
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

// Canonical gives the template with each of its expressions in that form.
func (t *Template) Canonical() string {
	var out strings.Builder
	out.WriteString(t.literals[0])
	for i, e := range t.Exprs {
		out.WriteString("{{ " + e.Canonical() + " }}" + t.literals[i+1])
	}
	return out.String()
}

package catalog

import (
	"maps"
	"strings"

	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/target"
)

// replacementChar stands for bytes that were not text. A target may have put it there itself, as a file server
// does for a Latin-1 file, so a reply that is valid Unicode can have lost some too.
const replacementChar = "\uFFFD"

// fromTarget names the variables that hold what a target said.
var fromTarget = []string{"object", "version", "result"}

// copiesStandIn reports whether a rendering would copy a stand-in for lost text from the target, in any encoding.
// It renders again with the stand-in changed, and compares. One in the agent's own parameters does not count.
func copiesStandIn(standIn string, vars expr.Vars, isSame func(changed expr.Vars) bool) bool {
	change := func(value any) any {
		return jsondata.MapStrings(value, func(text string) string { return strings.ReplaceAll(text, standIn, "?") })
	}
	changed := maps.Clone(vars)
	for _, name := range fromTarget {
		if load, isLazy := vars[name].(expr.Lazy); isLazy {
			changed[name] = expr.Lazy(func() any { return change(load()) })
		} else {
			changed[name] = change(vars[name])
		}
	}
	return !isSame(changed)
}

// rendersAs returns a test of whether the template gives that same request from other variables.
func rendersAs(template target.Template, request target.Request) func(expr.Vars) bool {
	return func(vars expr.Vars) bool {
		other, _ := template.Render(vars)
		return other.Equal(request)
	}
}

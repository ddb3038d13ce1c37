package mcptarget

import (
	"regexp"

	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/target"
)

// notARead is what the agent is told of a read that its server calls a write.
const notARead = "It was not called: it is configured as a read, which needs no approval, and its server says that it writes. " +
	"An operator can delete `kind: read` from the tool, so that a person approves each call."

// TrustAsReadOnly makes a read's call depend on the server's word: it is not made while the server says that the tool writes.
// A call with an argument that the configuration fixes, such as a SELECT for a tool that runs any SQL, is its author's to judge.
func TrustAsReadOnly(call target.Template) {
	if t, isCall := call.(*template); isCall {
		t.mustOnlyRead = onlyPassesOn(t.arguments)
	}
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

// mustOnlyRead reports whether TrustAsReadOnly holds the call to the server's word.
func mustOnlyRead(call target.Call) bool {
	t, isCall := call.Request.(*template)
	return isCall && t.mustOnlyRead
}

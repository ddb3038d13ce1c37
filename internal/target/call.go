package target

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
)

// Tool is what a Client needs of a compiled tool: its requests, and how to read their replies.
type Tool struct {
	// TargetName and MaxResponse are its target's.
	TargetName  string
	MaxResponse int
	IsRead      bool
	Request     Template
	// Object, Lookup and Poll are nil if the tool has none.
	Poll   *Poll
	Object *ObjectRead
	Lookup *Lookup
	// Rules are the tool's outcome rules, then its target's. TargetRules are only the
	// target's, which also apply to the replies to lookups and object reads.
	Rules, TargetRules []OutcomeRule
	// Result is a tree for expr.RenderTree. It is nil when the result is the item itself.
	Result any
	// KeyName is where the idempotency key goes, such as a header's name. It is empty if the target takes none.
	KeyName string
}

// OutcomeRule says what a reply means.
type OutcomeRule struct {
	When, RetryAfter *expr.Expr
	Is               Outcome
	Message          *expr.Template
}

// Poll is a tool's compiled `poll`.
type Poll struct {
	// Request is nil to ask the address that the target gave when it accepted the write.
	Request Template
	Rules   []OutcomeRule
	Result  any
}

// Lookup is a tool's compiled `lookup`.
type Lookup struct {
	Request      Template
	Items, Match *expr.Expr
	// ByMarker is set when a match identifies this very operation, and not just the state that it wanted.
	ByMarker bool
	// Conclusive is set when the tool's author declares that the lookup lists all that the target stored.
	Conclusive bool
	Result     any
	// Next has the values that fetch the page after a reply, if the tool gives them.
	Next     map[string]any
	MaxPages int
	// ObjectFields are those of the bound object on which a match depends.
	ObjectFields []string
}

// DiffersOnReplay reports whether the request or the match reads what the replay of a forgotten write
// gets anew: the bound object, its version, or op.id.
func (l *Lookup) DiffersOnReplay() bool {
	return slices.ContainsFunc(append(l.Request.Exprs(), l.Items, l.Match), func(e *expr.Expr) bool {
		return e != nil && (e.Reads("object") || e.Reads("version") || slices.Contains(e.Uses, "op.id"))
	})
}

// IsCursor reports whether that value of Next comes from an expression.
func (l *Lookup) IsCursor(name string) bool {
	template, ok := l.Next[name].(*expr.Template)
	return ok && len(template.Exprs) > 0
}

// Call is a tool applied to one operation. A Client must not change its maps.
type Call struct {
	*Tool
	// Credentials are those of the account that the call acts as. All calls of one Session have the same.
	*Credentials
	Vars expr.Vars
	// Garbled names the variables that hold undecodable text.
	Garbled expr.Garbled

	// These are for a kind that compares the object and keeps receipts by itself.
	Marker string
	// Params are canonical, and RevisedAt is when the revision that has them was made.
	Params    jsontext.Value
	RevisedAt time.Time
	// Version is that of the bound object, as it was approved.
	Version jsontext.Value
	// Attempt counts the operation's attempts so far, including one that is being sent.
	Attempt int

	Session Session
}

// ObjectRequest makes the request that reads the bound object. The error is a refusal.
func (c Call) ObjectRequest() (Request, error) {
	request, err := c.Object.Request.Render(c.Vars)
	if err != nil {
		return request, fault.New(fault.InvalidArguments, msg.RequestFailed(err.Error()))
	}
	return request, nil
}

// Unreadable says that the bound object could not be read this time.
func (c Call) Unreadable(why string) *fault.Error {
	return fault.New(fault.Unavailable, msg.ObjectUnreadable(c.TargetName, c.Excerpt(why))).After(time.Second)
}

// CheckLookup returns an error if a miss would prove nothing, because the lookup
// needs a value that was redacted or garbled in the stored object.
func (c Call) CheckLookup() error {
	if name := c.redactedField(c.Lookup.ObjectFields); name != "" {
		return fmt.Errorf("the lookup needs object.%s, which was redacted because it holds a value from the target's headers", name)
	}
	if request := c.Lookup.Request; c.Garbled != nil {
		if _, err := request.Render(c.Garbled.Guard(c.Vars, request.Exprs()...)); err != nil {
			return fmt.Errorf("the lookup's request uses text of the object that cannot be decoded (%s)",
				c.Garbled["object"])
		}
	}
	return nil
}

// redactedField returns the first of these fields of the object that holds a redaction, or "".
func (c Call) redactedField(names []string) (redacted string) {
	if len(names) == 0 {
		return ""
	}
	expr.Resolve(c.Vars["object"], func(value any) {
		object, _ := value.(map[string]any)
		for _, name := range names {
			if redacted == "" && strings.Contains(expr.Format(object[name]), Redacted) {
				redacted = name
			}
		}
	})
	return redacted
}

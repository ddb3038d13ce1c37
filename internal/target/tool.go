package target

import (
	"time"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/expr"
)

// Settings are a tool's, as they were written.
type Settings = config.Tool

// Labels are a tool's, of these three.
type Labels = config.Labels

const Untrusted, Private, Egress = config.Untrusted, config.Private, config.Egress

// Tool is a compiled tool, as its target's Client and the rules of an operation's life read it. It has all its
// settings. A field here that has a setting's name is the compiled form of that setting.
type Tool struct {
	Settings
	Request Template
	// Object, Lookup and Poll are nil if the tool has none.
	Object *ObjectRead
	Lookup *Lookup
	Poll   *Poll
	// Rules are the tool's outcome rules, then its target's. TargetRules are only the
	// target's, which also apply to the replies to lookups and object reads.
	Rules, TargetRules []OutcomeRule
	// Result is a tree for expr.RenderTree. It is nil when the result is the item itself.
	Result any
	// HasReceipts is set when the target records each write together with its effect. A lookup
	// then needs no Lookup, and one that misses has fenced the write out.
	HasReceipts bool
	// MustOnlyRead keeps a read from being made while its MCP server says that the tool writes.
	MustOnlyRead bool
	// Contract changes when the target's URL, the key or the lookup does.
	Contract string
	Apply    func(Input) Templates

	// The rest is its target's, as catalog.Target describes it.

	URL, Account, AccountHash string
	// Timeout bounds a request. Quiet is how long after that it may still land.
	Timeout, Quiet time.Duration
	MaxResponse    int
	WritesInTurn   bool
}

// Templates are a tool's, applied to one operation. They do no I/O. See catalog.Call for their contracts.
type Templates interface {
	Bind(resource string, object *Object)
	NameResource() (string, error)
	NameObject() string
	NameTurn() string
	CarriesMarker(sent Request) bool
}

// IsRead reports whether the tool changes nothing at its target.
func (t *Tool) IsRead() bool { return t.Kind == "read" }

func (t *Tool) LooksUpByMarker() bool { return t.Lookup != nil && t.Lookup.ByMarker }

// ResendWindow is how long after its first send a request may be sent again
// under its key. It leaves room for the resend to land, late, inside the retention.
func (t *Tool) ResendWindow() time.Duration {
	if t.Idempotency == nil {
		return 0
	}
	return max(t.Idempotency.Retention-t.Timeout-t.Quiet, 0)
}

// OutcomeRule says what a reply means.
type OutcomeRule struct {
	When, RetryAfter *expr.Expr
	Is               Outcome
	Message          *expr.Template
}

// Poll is a tool's compiled `poll`.
type Poll struct {
	config.Poll
	// Request is nil to ask the address that the target gave when it accepted the write.
	Request Template
	Rules   []OutcomeRule
	Result  any
}

// Lookup is a tool's compiled `lookup`.
type Lookup struct {
	config.Lookup
	Request      Template
	Items, Match *expr.Expr
	Result       any
	// Next has the values that fetch the page after a reply, if the tool gives them.
	Next map[string]any
	// ByMarker is set when a match identifies this very operation, and not just the state that it wanted.
	ByMarker bool
	// DiffersOnReplay is set when it reads what the replay of a forgotten write gets anew: the bound object, its
	// version, or op.id.
	DiffersOnReplay bool
	// ObjectFields are those of the bound object on which a match depends.
	ObjectFields []string
}

// IsCursor reports whether that value of Next comes from an expression.
func (l *Lookup) IsCursor(name string) bool {
	template, ok := l.Next[name].(*expr.Template)
	return ok && len(template.Exprs) > 0
}

package config

import (
	"slices"
	"time"
)

// Tool is one thing that an agent may ask of a target.
type Tool struct {
	Description string             `yaml:"description,required"`
	Summary     string             `yaml:"summary"`
	Kind        string             `yaml:"kind" default:"write"`
	ReadWhen    Expr               `yaml:"read_when" json:",omitempty"`
	Labels      Labels             `yaml:"labels" json:",omitempty"`
	EgressTo    []string           `yaml:"egress_to" json:",omitempty"`
	Target      string             `yaml:"target,required"`
	Params      map[string]any     `yaml:"params,required"`
	Editable    []string           `yaml:"editable"`
	Resource    string             `yaml:"resource"`
	Serialize   bool               `yaml:"serialize"`
	Allow       Expr               `yaml:"allow"`
	Object      *Object            `yaml:"object"`
	Show        map[string]string  `yaml:"show"`
	Display     map[string]Display `yaml:"display" json:",omitempty"`
	Require     []Requirement      `yaml:"require"`
	Approval    []Approval         `yaml:"approval"`
	Action
	Outcomes     []Outcome     `yaml:"outcomes"`
	Result       any           `yaml:"result"`
	Idempotency  *Idempotency  `yaml:"idempotency"`
	Lookup       *Lookup       `yaml:"lookup"`
	Poll         *Poll         `yaml:"poll"`
	Confirm      *Confirm      `yaml:"confirm"`
	Undo         *Undo         `yaml:"undo"`
	Budget       Budget        `yaml:"budget"`
	Retain       time.Duration `yaml:"retain"`
	Once         *Once         `yaml:"once"`
	RepeatWindow time.Duration `yaml:"repeat_window,zero" default:"1h"`
}

// Labels say what a tool can bring in, and whether it is a way out.
type Labels []string

const (
	// Untrusted is for a tool whose replies hold strangers' text.
	Untrusted = "untrusted"
	// Private is for a tool whose replies hold what strangers must not get.
	Private = "private"
	// Egress is for a tool whose arguments reach strangers.
	Egress = "egress"
)

// AllLabels has each label, in the order in which they are written.
var AllLabels = Labels{Untrusted, Private, Egress}

func (l Labels) Has(label string) bool { return slices.Contains(l, label) }

// DefaultRepeatWindow is how long after a write has ended an equal call without an ID still counts as a repeat.
var DefaultRepeatWindow = defaults[Tool]().RepeatWindow

// Once is the template of a business key, and how long a write that succeeded holds it. Zero is for ever.
type Once struct {
	Key string        `yaml:"key,required"`
	For time.Duration `yaml:"for"`
}

func (*Once) shortForm() string { return "key" }

// Request is the template of an HTTP request, relative to the target's URL.
type Request struct {
	Method    string            `yaml:"method"`
	Path      string            `yaml:"path,required"`
	Query     map[string]any    `yaml:"query"`
	Headers   map[string]string `yaml:"headers"`
	JSON      any               `yaml:"json"`
	Form      any               `yaml:"form"`
	Body      string            `yaml:"body"`
	Multipart map[string]any    `yaml:"multipart"`
	// Encoding says how some keys of Query and Form are written.
	Encoding map[string]Encoding `yaml:"encoding" json:",omitempty"`
}

// Encoding says how one value of a query or a form becomes text.
type Encoding struct {
	Style string `yaml:"style"`
	// AllowReserved leaves characters such as / and : unescaped, and escapes as they are.
	AllowReserved bool `yaml:"allow_reserved"`
}

// Object says how to read the object that an approval is bound to.
type Object struct {
	Action
	Version []Expr `yaml:"version,required"`
	// Absent is true of a reply which shows that the object does not exist yet.
	Absent Expr `yaml:"absent"`
	// ReplacedBy names the parameter that overwrites the object, whose version is then its content.
	ReplacedBy string `yaml:"replaced_by"`
}

// Display says how pages show a parameter, or a fact. All but As are templates.
type Display struct {
	As       string `yaml:"as,required"`
	Currency string `yaml:"currency"`
	// Scale is how many of an amount's last digits are the fraction: 2 for cents.
	Scale string `yaml:"scale"`
	// From is the text that a diff starts from.
	From string `yaml:"from"`
}

func (*Display) shortForm() string { return "as" }

// Requirement is a business condition.
type Requirement struct {
	Check   Expr   `yaml:"check,required"`
	Message string `yaml:"message"`
}

// Approval is one tier of a tool's approval rule.
type Approval struct {
	When Expr `yaml:"when"`
	// Because tells an approver in plain words why the tier applies. It is a template.
	Because   string        `yaml:"because" json:",omitempty"`
	Count     int           `yaml:"count,zero" default:"1"`
	From      []string      `yaml:"from"`
	Expires   time.Duration `yaml:"expires"`
	AllowSelf bool          `yaml:"allow_self"`
	Escalate  *Escalate     `yaml:"escalate"`
	// Fresh is how lately an approver must have signed in.
	Fresh time.Duration `yaml:"fresh"`
	Grant *Grant        `yaml:"grant"`
}

// Escalate lets more people decide an operation that has waited for After.
type Escalate struct {
	After time.Duration `yaml:"after,required"`
	To    []string      `yaml:"to,required"`
}

// Grant lets an approver extend an approval to later operations, within these bounds.
type Grant struct {
	UpTo time.Duration `yaml:"up_to,required"`
	Uses int           `yaml:"uses" default:"20"`
	// Conversation limits the grant to the conversation in which it is given. There it may cover other tools too.
	Conversation bool `yaml:"conversation" json:",omitzero"`
}

// Outcome is a rule that says what a reply means.
type Outcome struct {
	When       Expr   `yaml:"when"`
	Is         string `yaml:"is,required"`
	RetryAfter Expr   `yaml:"retry_after"`
	Message    string `yaml:"message"`
}

// Idempotency declares that the target drops repeats of a key for Retention.
type Idempotency struct {
	Header    string        `yaml:"header" default:"Idempotency-Key"`
	Retention time.Duration `yaml:"retention,required"`
}

// Lookup says how to find a write whose answer was lost.
type Lookup struct {
	Action
	Items Expr `yaml:"items"`
	Match Expr `yaml:"match,required"`
	// Conclusive declares that the lookup lists all that the target stored.
	Conclusive bool      `yaml:"conclusive"`
	Next       *NextPage `yaml:"next"`
	MaxPages   int       `yaml:"max_pages" default:"10"`
	Result     any       `yaml:"result"`
}

// NextPage gives the query values that fetch the page after a response.
type NextPage struct {
	Query map[string]any `yaml:"query,required"`
}

// Budget bounds the tries of one operation.
type Budget struct {
	Attempts int           `yaml:"attempts" default:"3"`
	Deadline time.Duration `yaml:"deadline" default:"1h"`
	Backoff  time.Duration `yaml:"backoff" default:"1s"`
}

// Action is what a tool sends for one purpose: the write or read itself, the read
// of its object, its lookup or its confirmation. The target's kind decides which member is set.
type Action struct {
	Request *Request `yaml:"request"`
	Call    *Call    `yaml:"call"`
	SQL     *SQL     `yaml:"sql"`
}

// Call is the template of a call to one of an MCP server's tools.
type Call struct {
	Tool      string `yaml:"tool,required"`
	Arguments any    `yaml:"arguments"`
}

// SQL is a statement, which is never a template, and the templates of its bind parameters.
type SQL struct {
	Statement string `yaml:"statement,required"`
	Args      []any  `yaml:"args"`
	MaxRows   int    `yaml:"max_rows"`
}

// Poll says how to follow a write that the target has accepted as a job.
type Poll struct {
	// Request is nil to ask the Location of the reply that accepted it.
	Request  *Request      `yaml:"request"`
	Outcomes []Outcome     `yaml:"outcomes,required"`
	Result   any           `yaml:"result"`
	For      time.Duration `yaml:"for" default:"1h"`
}

// Confirm says how to check that an applied write did what was asked.
type Confirm struct {
	Action
	Check Expr `yaml:"check"`
	// Absent takes the place of Check for a write that removes the object.
	Absent  bool   `yaml:"absent"`
	Message string `yaml:"message"`
}

// Undo names the tool that takes a write back, with the templates of its parameters.
type Undo struct {
	Tool   string `yaml:"tool,required"`
	Params any    `yaml:"params"`
	When   Expr   `yaml:"when"`
}

package lifecycle

import (
	"time"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

// Record is the part of an operation that is stored as one JSON document. Its JSON names, and those of every type in
// it, are a storage format: add to them, and never rename or reuse one.
type Record struct {
	// User is the person for whom the agent acts, if any.
	User        *identity.Person `json:"user,omitzero"`
	Traceparent string           `json:"traceparent,omitzero"`
	IsRead      bool             `json:"read,omitzero"`
	// Summary and Digest are those of the current revision.
	Summary string `json:"summary"`
	Digest  string `json:"digest"`
	// Amounts are the parameters that are money, so that a page can write those in Summary in its reader's format.
	Amounts []target.Money `json:"amounts,omitempty"`

	// Each feature's fields are one type, defined beside its rules. An embedded type's members are stored inline.
	Identifiers
	Repeats
	Origin
	Ordering
	Turn
	LastReview
	Decisions
	Edits
	Authority
	Connecting
	Exposure
	Cancellation
	Restore
	Duplicates
	Undoing
	BusinessKey  BusinessKey       `json:"business_key,omitzero"`
	Charges      approvals.Charges `json:"charges,omitempty"`
	Budget       Budget            `json:"budget"`
	Attempts     []Attempt         `json:"attempts,omitempty"`
	Confirmation Confirmation      `json:"confirmation,omitzero"`
	Doubt        *Doubt            `json:"doubt,omitzero"`
	// DoubtEndedAt is when the outcome last stopped being unknown. Twins submitted before then need a person.
	DoubtEndedAt time.Time `json:"doubt_ended_at,omitzero"`

	Error *Failure `json:"error,omitzero"`
	// ErrorMessage is Error.Message in a form that can be translated. It is zero if the words are not ours.
	ErrorMessage msg.Message `json:"error_message,omitzero"`
	// ResultIsContent is set when the result is an MCP server's own, with its content blocks.
	ResultIsContent bool `json:"result_is_content,omitzero"`
	Erased          bool `json:"erased,omitzero"`

	// Since is when the state last changed. A resend of an unknown outcome does not count as a change.
	Since time.Time `json:"since"`
	// DueAt is when a worker should next send, reconcile or confirm.
	DueAt time.Time `json:"due_at,omitzero"`
	// LeaseUntil is set while a replica has a request out for this operation.
	LeaseUntil time.Time `json:"lease_until,omitzero"`
	// Head is the last link of the operation's events.
	Head chain.Head `json:"head"`
}

type Failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// Reply is the start of what the target answered.
	Reply string `json:"reply,omitzero"`
}

// Erase removes a finished operation's content from its record. What stays is enough to tell a replay from a conflict,
// and to verify the event log.
func Erase(o *Operation) *Change {
	c := newChange(o)
	c.Erased = true
	c.Summary, c.BusinessKey.Text, c.Confirmation.Message = "", "", ""
	c.Amounts, c.Result, c.ExtraResults = nil, nil, nil
	c.Turn, c.Egress.Host = Turn{}, ""
	c.Charges = c.Charges.WithoutLabels()
	c.planConfirmation(0)
	if c.Error != nil {
		c.setError(c.Error.Code, msg.DetailsErased, "")
	}
	c.log(event{kind: chain.Erased, message: msg.Erased})
	return c
}

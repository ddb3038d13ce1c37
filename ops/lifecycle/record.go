package lifecycle

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

// Record is the part of an operation that is stored as one JSON document. The
// JSON names in this file are a storage format: add to them, and never rename or reuse one.
type Record struct {
	User *identity.Person `json:"user,omitzero"`
	// Marker is a string that a request can carry, for a lookup to find. Nobody can know it beforehand.
	Marker      string `json:"marker"`
	Traceparent string `json:"traceparent,omitzero"`
	IsRead      bool   `json:"read,omitzero"`
	// HasOurID is set when the call came without an ID. RepeatOf is the agent's ID of an equal operation, if it insisted on another.
	HasOurID bool   `json:"has_our_id,omitzero"`
	RepeatOf string `json:"repeat_of,omitzero"`
	// SecondTimeOf is set if the agent asked for an equal write again without insisting, and so an approver is shown the first.
	SecondTimeOf Repetition `json:"second_time_of,omitzero"`
	// Conversation is zero unless it was made in a named one.
	Conversation uuid.UUID `json:"conversation,omitzero"`
	// IsTracked is set if we note what the agent is told of it: when it came over MCP, or a grant could cover its equal.
	IsTracked bool `json:"tracked,omitzero"`
	// After has the operations that it follows. StoppedBy is the agent's ID of the one for which it was cancelled.
	After     []Predecessor `json:"after,omitempty"`
	StoppedBy string        `json:"stopped_by,omitzero"`

	// These follow the current revision.
	Summary     string `json:"summary"`
	Digest      string `json:"digest"`
	Fingerprint []byte `json:"fingerprint"`
	// IdempotencyKey is the idempotency key.
	IdempotencyKey string `json:"key"`
	// SerialKey names the resource, if only one operation at a time may be sent for it.
	SerialKey []byte `json:"serial_key,omitzero"`
	// ObjectKey names the object that a write is bound to. Writes to one object take turns in the same way.
	ObjectKey   []byte      `json:"object_key,omitzero"`
	BusinessKey BusinessKey `json:"business_key,omitzero"`
	// ConfigHash is the hash of the configuration under which the revision was last checked.
	ConfigHash string           `json:"config"`
	Ballot     approvals.Ballot `json:"ballot"`
	Reminded   bool             `json:"reminded,omitzero"`
	// Charges are what it counts for under its caps.
	Charges approvals.Charges `json:"charges,omitempty"`
	// Stale says that a conditional write lost, so a new revision must come before any send.
	Stale bool `json:"stale,omitzero"`

	// Floor is the fewest approvals that any further revision needs, the agent's own amendments included.
	Floor int `json:"floor,omitzero"`
	// Edited says that the current parameters are an approver's.
	Edited bool `json:"edited,omitzero"`
	// EditedFrom is then the fingerprint of what the agent had asked for.
	EditedFrom []byte `json:"edited_from,omitzero"`
	// Deciders has the keys of all who approved, rejected or edited any revision, or whose approval caused one.
	Deciders []string `json:"deciders,omitempty"`
	// SentUnder has the grants and covers on which any attempt rested.
	SentUnder []uuid.UUID `json:"sent_under,omitempty"`
	// AgentKeys has the IDs of the agent's keys with which it was submitted or amended.
	AgentKeys []string `json:"agent_keys,omitempty"`

	Budget      Budget       `json:"budget"`
	Attempts    []Attempt    `json:"attempts,omitempty"`
	Doubt       *Doubt       `json:"doubt,omitzero"`
	RestoreRisk *RestoreRisk `json:"forgotten,omitzero"`
	Release     *Release     `json:"release,omitzero"`
	// AttemptBase is added to an attempt's number for a target that keeps receipts.
	AttemptBase int `json:"attempt_base,omitzero"`
	// DoubtEndedAt is when the outcome last stopped being unknown. Twins submitted before then need a person.
	DoubtEndedAt    time.Time `json:"doubt_ended_at,omitzero"`
	CancelRequested bool      `json:"cancel_requested,omitzero"`
	// CancelledByPerson is set if that request was not the agent's own, nor ours.
	CancelledByPerson bool `json:"cancelled_by_person,omitzero"`
	// Copies is how many objects carried the marker, if more than one did.
	Copies int `json:"copies,omitzero"`
	// ExtraResults are those of the first few objects after the one that gave the result.
	ExtraResults []jsontext.Value `json:"extra_results,omitempty"`
	Confirmation Confirmation     `json:"confirmation,omitzero"`
	// UndoOf is the operation that this one takes back, and Undos are those that were asked for to take this one back.
	UndoOf UndoLink   `json:"undo_of,omitzero"`
	Undos  []UndoLink `json:"undos,omitempty"`

	Error *Failure `json:"error,omitzero"`
	// ErrorMessage is what Error.Message is the English of. It is zero if the words are not ours, or were stored without it.
	ErrorMessage msg.Message `json:"error_message,omitzero"`
	Erased       bool        `json:"erased,omitzero"`
	// ResultIsContent is set when the result is an MCP server's own, with its content blocks.
	ResultIsContent bool `json:"result_is_content,omitzero"`

	// Since is when the state last changed. A resend does not interrupt an unknown outcome's.
	Since time.Time `json:"since"`
	// DueAt is when the executor should next send, reconcile or confirm.
	DueAt time.Time `json:"due_at,omitzero"`
	// LeaseUntil is set while a replica has a request out for this operation.
	LeaseUntil time.Time `json:"lease_until,omitzero"`
	// Head is the last link of the operation's events.
	Head chain.Head `json:"head"`
}

// Failure says why an operation did not succeed.
type Failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// Reply is the start of what the target answered.
	Reply string `json:"reply,omitzero"`
}

// Attempt is one try at sending.
type Attempt struct {
	Revision  int       `json:"revision"`
	StartedAt time.Time `json:"started_at"`
	// Nothing is sent after Deadline, and nothing is taken to land after QuietUntil.
	Deadline   time.Time `json:"deadline"`
	QuietUntil time.Time `json:"quiet_until"`
	// Contract identifies the target's URL and the recovery contract that it was sent under.
	Contract string `json:"contract"`
	// Target and Account say where it was sent.
	Target  string `json:"target,omitzero"`
	Account string `json:"account,omitzero"`
	// AccountHash is a hash of the address and the account.
	AccountHash string `json:"place,omitzero"`
	// BaseLength is how much of the request's URL was the target's own.
	BaseLength int `json:"base_length,omitzero"`
	// Outcome is empty while the attempt is in flight.
	Outcome target.Outcome `json:"outcome,omitzero"`
	Status  int            `json:"status,omitzero"`
	// Answered is set once the sender has reported, as opposed to its lease lapsing.
	Answered bool `json:"answered,omitzero"`
	// Accepted is set when the target took the request without saying what came of it.
	Accepted bool `json:"accepted,omitzero"`
	// Free is set when the attempt does not count against the budget: the target was unreachable, or our token was out of date.
	Free bool `json:"free,omitzero"`
	// IsStandIn is set if it stands for any sends that the database has forgotten.
	IsStandIn bool `json:"stand_in,omitzero"`
}

// Doubt is what is known while an attempt's outcome is not.
type Doubt struct {
	// These are of the latest attempt that may have landed.
	Deadline   time.Time `json:"deadline"`
	QuietUntil time.Time `json:"quiet_until"`
	Contract   string    `json:"contract"`
	Target     string    `json:"target,omitzero"`
	Account    string    `json:"account,omitzero"`

	Job Job `json:"job,omitzero"`
	// Rounds counts the rounds of reconciliation, for their backoff.
	Rounds       int          `json:"rounds,omitzero"`
	Lookups      int          `json:"lookups,omitzero"`
	LastLookup   target.Match `json:"last_lookup,omitzero"`
	LastLookupAt time.Time    `json:"last_lookup_at,omitzero"`
	// Inconclusive counts the latest lookups in a row that were so.
	Inconclusive int `json:"inconclusive,omitzero"`
	// HasOtherWrite is set once a lookup has found the receipt of another write under the operation's ID.
	HasOtherWrite bool `json:"other_write,omitzero"`
	// Asked is set from an operator's "reconcile now" until it is done.
	Asked         bool `json:"asked,omitzero"`
	NeedsOperator bool `json:"needs_operator,omitzero"`
}

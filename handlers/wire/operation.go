// Package wire is the JSON that agents read and write, shared by the HTTP API and MCP.
package wire

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/lifecycle"
)

// Operation is an operation as its agent sees it.
type Operation struct {
	ID              string           `json:"id"`
	OperationID     string           `json:"operation_id"`
	Tool            string           `json:"tool"`
	Run             string           `json:"run,omitzero"`
	Params          jsontext.Value   `json:"params"`
	State           lifecycle.State  `json:"state"`
	Final           bool             `json:"final"`
	Effect          lifecycle.Effect `json:"effect"`
	CancelRequested bool             `json:"cancel_requested"`
	Revision        int              `json:"revision"`
	Digest          string           `json:"digest"`
	Approvals       Approvals        `json:"approvals"`
	Attempts        Attempts         `json:"attempts"`
	// Confirmed is null until a read of the target has shown whether the write did what was asked.
	Confirmed jsontext.Value     `json:"confirmed,omitzero"`
	Result    jsontext.Value     `json:"result"`
	Error     *lifecycle.Failure `json:"error"`
	Next      Next               `json:"next"`
	URL       string             `json:"url"`
	CreatedAt time.Time          `json:"created_at"`
	ExpiresAt time.Time          `json:"expires_at,omitzero"`

	// Untrusted marks a result, or an error's reply, as data from outside.
	Untrusted            bool `json:"untrusted,omitzero"`
	Edited               bool `json:"edited,omitzero"`
	NeedsOperator        bool `json:"needs_operator,omitzero"`
	AppliedDespiteCancel bool `json:"applied_despite_cancel,omitzero"`
	Copies               int  `json:"copies,omitzero"`
	// Withheld and Erased say why Params and Result are null.
	Withheld bool `json:"withheld,omitzero"`
	Erased   bool `json:"erased,omitzero"`
	// Archived is set, with Erased, if only its state is left in the database.
	Archived bool `json:"archived,omitzero"`
	// Repeated is set in the answer to a call without an ID that made no new operation.
	Repeated bool `json:"repeated,omitzero"`
	// RepeatOf is the equal operation, if the agent insisted on this one too.
	RepeatOf string `json:"repeat_of,omitzero"`
	// After is the operation that this one follows: of several, the one that the agent named, or else the latest.
	After string `json:"after,omitzero"`
	// InProgress is set while the outcome is unknown only because the target is still working on it.
	InProgress bool `json:"in_progress,omitzero"`
	// ConfirmMessage is the tool's own, if Confirmed is false.
	ConfirmMessage string `json:"confirm_message,omitzero"`
	// UndoOf is the operation that this one takes back. Undo is the latest undo of this one.
	UndoOf string `json:"undo_of,omitzero"`
	Undo   string `json:"undo,omitzero"`
	// Grant is set if a grant approved it, so that no person saw it.
	Grant *Grant `json:"grant,omitzero"`
}

type Grant struct {
	ID string `json:"id"`
	By string `json:"by"`
}

// Approvals counts those of the current revision.
type Approvals struct {
	Have int `json:"have"`
	Need int `json:"need"`
}

// Attempts counts those of all revisions. One that found the target unreachable does not count.
type Attempts struct {
	Used  int `json:"used"`
	Limit int `json:"limit"`
}

// Asked is how the agent came to be shown an operation, which bears on what it is told to do next.
type Asked struct {
	// Repeated is set for a repeat of a call without an ID, and Plain for a call over /mcp/plain.
	Repeated, Plain bool
}

// WhyWithheld says why an operation's content is not shown, if it is not.
func WhyWithheld(o *lifecycle.Operation) string {
	if o.UndoOf.ShowsObject {
		return "It restores what was overwritten, so its parameters and result are shown only to people, on its page."
	}
	return "It was asked for a person, so its parameters and result are shown only with that person's token."
}

func NewOperation(s *ops.Service, caller identity.Caller, o *lifecycle.Operation, asked Asked) Operation {
	confirmed, _ := Encode(o.Confirmed()) // A *bool cannot fail.
	shown := Operation{
		ID: o.ID.String(), OperationID: o.OperationID, Tool: o.Tool, Run: o.Run,
		State: o.State, Final: o.State.Final(), Effect: o.Effect(), CancelRequested: o.CancelRequested,
		Revision: o.RevisionNumber, Digest: o.Digest,
		Approvals: Approvals{len(o.Ballot.Given), o.Ballot.Need},
		Attempts:  Attempts{o.AttemptsUsed(), o.Budget.Attempts},
		Error:     o.Error, Next: next(o, caller, asked), URL: s.URL(o.ID), CreatedAt: o.CreatedAt,
		Edited: o.Edited, NeedsOperator: o.NeedsOperator(), Copies: o.Copies, Erased: o.Erased, Archived: o.Stub != nil,
		Repeated: asked.Repeated, RepeatOf: o.RepeatOf, AppliedDespiteCancel: o.AppliedDespiteCancel(),
		Confirmed: confirmed, InProgress: o.InProgress(), UndoOf: o.UndoOf.OperationID,
	}
	if undo := o.LastUndo(0); undo != nil {
		shown.Undo = undo.OperationID
	}
	if len(o.After) > 0 {
		shown.After = o.After[len(o.After)-1].OperationID
	}
	if o.State.Waiting() {
		shown.ExpiresAt = o.Ballot.ExpiresAt
	}
	shown.Withheld = !o.VisibleTo(caller) || o.UndoOf.ShowsObject
	if granted := o.Ballot.Granted(); granted != nil {
		shown.Grant = &Grant{ID: granted.Under.String(), By: granted.By.Label()}
	}
	if shown.Withheld && o.Error != nil {
		// A comment, a rule's message or a target's reply can all quote the parameters.
		shown.Error = &lifecycle.Failure{Code: o.Error.Code, Message: "The details are withheld. " + WhyWithheld(o)}
	}
	if !shown.Withheld && o.Revision != nil {
		shown.Params, shown.Result, shown.ConfirmMessage = o.Revision.Params, o.SuccessResult(), o.Confirmation.Message
		shown.Untrusted = shown.Result != nil || o.Error != nil && o.Error.Reply != ""
	}
	return shown
}

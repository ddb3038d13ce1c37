package lifecycle

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/msg"
)

// Change is one step of one operation. The store commits all of it in one
// statement, or none of it if the operation has changed since it was loaded.
type Change struct {
	// Operation is a copy, as it is after the step.
	*Operation
	Events  []chain.Event
	Notices []Notice
	// Revised is set when Revision is new, Moved when the step went through Next, and Began when it began an attempt.
	Revised, Moved, Began bool
	// Subjects are those of the new revision.
	Subjects Subjects
	// Recharged is set when Charges differ, and Released has those that it no longer holds.
	Recharged bool
	Released  approvals.Charges
	// WaitedSince is set if the step ended a revision's wait for approval, and WaitEndedBy is the kind of that event.
	WaitedSince time.Time
	WaitEndedBy string
	// Grant and HostGrant are set if an approval gave those.
	Grant, HostGrant *approvals.Delegation
	// RequiresInCharge is set when this replica's configuration revised or denied the
	// operation. Only a replica that is in charge may store such a change.
	RequiresInCharge bool
	// Refusal, if set, is what to tell the caller once the change is stored, as
	// when an approval finds that the object has changed, and makes a new revision.
	Refusal error
}

// Notice names an event that people or webhooks are told of.
type Notice string

// The notices, named as in a channel's `on`.
const (
	NoticePending       Notice = "pending"
	NoticeExpiring      Notice = "expiring"
	NoticeEscalated     Notice = "escalated"
	NoticeNeedsOperator Notice = "needs_operator"
	NoticeNotConnected  Notice = "not_connected"
	NoticeFinal         Notice = "final"
)

// newChange starts a change on a copy of o, which shares nothing that a transition writes to.
func newChange(o *Operation) *Change {
	if o.Stub != nil {
		panic(fmt.Sprintf("operation %s: a stub cannot be changed", o.ID))
	}
	next := *o
	next.Attempts = slices.Clone(o.Attempts)
	if o.Doubt != nil {
		next.Doubt = new(*o.Doubt)
	}
	if o.RestoreRisk != nil {
		next.RestoreRisk = new(*o.RestoreRisk)
	}
	return &Change{Operation: &next}
}

// Clone returns a copy of c to add to, so that c itself can be tried again.
func (c *Change) Clone() *Change {
	next := *c
	next.Operation = newChange(c.Operation).Operation
	next.Events, next.Notices = slices.Clip(c.Events), slices.Clip(c.Notices)
	return &next
}

func (c *Change) ifLogged() *Change {
	if len(c.Events) == 0 {
		return nil
	}
	return c
}

// move takes the operation through the state table, and logs e with the new state.
func (c *Change) move(on Trigger, e event) {
	c.moveGiven(on, e, Facts{
		NeedsApproval: !c.Ballot.Met(), CancelRequested: c.CancelRequested,
		InDoubt: c.Doubt != nil, HasRestoreRisk: c.RestoreRisk != nil,
	})
}

// moveGiven is the only function that assigns an operation's state.
func (c *Change) moveGiven(on Trigger, e event, facts Facts) {
	to, deferred := Next(c.State, on, facts)
	if to == "" {
		panic(fmt.Sprintf("operation %s: trigger %d cannot happen in state %q", c.ID, on, c.State))
	}
	if deferred != "" {
		c.RestoreRisk.DeferredState = deferred
		e = e.then(msg.EndingWaits)
	}
	c.noteMilestone(on, to, e)
	if c.State == Pending && c.Since.Before(c.Now) {
		c.WaitedSince, c.WaitEndedBy = c.Since, e.kind
	}
	wasInDoubt := c.InDoubt()
	c.State = to
	c.enterState(wasInDoubt)
	c.log(e)
	if deferred != "" || on == OnForgotten {
		c.holdForIncident()
	}
}

// enterState does what goes with the state that has just been assigned.
func (c *Change) enterState(wasInDoubt bool) {
	c.Moved = true
	c.unschedule()
	if !c.State.Sent() || c.Doubt == nil {
		c.Since, c.Doubt = c.Now, nil
	}
	if wasInDoubt && !c.InDoubt() {
		c.DoubtEndedAt = c.Now
		c.clearTargetError()
	}
	switch c.State {
	case Pending:
		c.Budget.QueuedAt = time.Time{} // The deadline does not run while people decide.
		c.notify(NoticePending)
	case Queued:
		c.becomeDue()
	case Cancelled:
		c.setError(string(Cancelled), msg.WasCancelled, "")
	}
	if c.State.Final() {
		c.RestoreRisk = nil
		c.notify(NoticeFinal)
	}
}

func (c *Change) fail(on Trigger, code string, why msg.Message, e event) {
	c.setError(code, why, "")
	c.move(on, e)
}

func (c *Change) setError(code string, why msg.Message, reply string) {
	c.Error, c.ErrorMessage = &Failure{Code: code, Message: why.String(), Reply: reply}, why
	if why.IsVerbatim() {
		c.ErrorMessage = msg.Message{} // It would only repeat the text, which may be long.
	}
}

func (c *Change) log(e event) {
	linked := chain.Event{
		Chain: c.ID.String(), At: c.Now, Kind: e.kind, Actor: cmp.Or(e.actor, chain.System),
		State: string(c.State), Digest: c.Digest, Message: e.message,
	}
	if !c.Erased {
		linked.Evidence = e.evidence.Encode()
	}
	c.Events = append(c.Events, c.Head.Append(linked))
}

func (c *Change) notify(notice Notice) { c.Notices = append(c.Notices, notice) }

// event is an event before it joins the operation's chain.
type event struct {
	kind string
	// actor is the system if it is empty.
	actor    string
	message  msg.Message
	evidence Evidence
}

func (e event) then(sentence msg.Message) event {
	e.message = e.message.Then(sentence)
	return e
}

func (e event) as(kind string) event {
	e.kind = kind
	return e
}

// Evidence is the part of an event that people, agents or targets wrote. It is untrusted, and retention erases it.
type Evidence struct {
	// Comment is a person's words.
	Comment string `json:"comment,omitzero"`
	// Detail is a rule's message, or what went wrong.
	Detail string `json:"detail,omitzero"`
	// Reply is the start of what the target answered.
	Reply string `json:"reply,omitzero"`
}

// Encode returns the evidence as it is stored, or nil if there is none.
func (e Evidence) Encode() []byte {
	if e == (Evidence{}) {
		return nil
	}
	return Encode(e)
}

// Encode marshals our own stored types. Bad UTF-8, the one thing that could
// fail, is replaced: no stray byte may block the recording of a finished write.
func Encode(value any) []byte {
	encoded, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err)
	}
	return encoded
}

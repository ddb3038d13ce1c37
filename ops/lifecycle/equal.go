package lifecycle

import (
	"bytes"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
)

// A call without an ID is known only by its content, and equal content does not prove equal intent. Two rules hold:
//
//   - What was not sent is never answered as if it had been.
//   - An equal write is sent again only if someone who was told of the first wants it: the model, or an approver.

// minPollWindow is the least time for which an agent that never got a write's outcome can fetch it by calling again.
const minPollWindow = time.Hour

// Repeats relate an operation to others with the same content.
type Repeats struct {
	// Fingerprint identifies the tool and the parameters of the current revision.
	Fingerprint []byte `json:"fingerprint"`
	// RepeatOf is the agent's ID of an equal operation, if it explicitly asked for another.
	RepeatOf string `json:"repeat_of,omitzero"`
	// SecondTimeOf is set if it asked again without saying so. The approver is then shown the first write.
	SecondTimeOf Repetition `json:"second_time_of,omitzero"`
	// RepeatsRefusedRead is set on a read whose equal a person has lately refused.
	RepeatsRefusedRead bool `json:"repeats_refused_read,omitzero"`
}

// EqualCall is a call without an ID.
type EqualCall struct {
	Fingerprint []byte
	// Window is its tool's repeat_window, and AccountHash is that tool's as it is configured now.
	Window      time.Duration
	AccountHash string
	// After is the operation that it asks to follow, if any.
	After string
	IsMCP bool
	// HasConversation is false for a call that names none. Nothing then tells its agent from one that has restarted.
	HasConversation bool
}

// Reach is how long after its end an earlier write can affect how the call is handled.
func (call EqualCall) Reach() time.Duration {
	if call.IsMCP {
		return max(call.Window, minPollWindow)
	}
	return call.Window
}

// EarlierWrite is a write that had the call's agent, user, tool and parameters in one of its revisions.
type EarlierWrite struct {
	*Brief
	Aftermath
	// Undo is the undo of it that is open, or was or may have been applied. It is nil if there is none.
	Undo *Operation
	// IsCallers is set if the caller's own conversation made it.
	IsCallers bool
	// IsInOtherAccount is set if it was sent through a connection whose successor may be another account.
	IsInOtherAccount bool
}

// IsUndone reports whether the write has been taken back, after which it is equal to nothing.
func (e EarlierWrite) IsUndone() bool { return e.Undo != nil && e.Undo.State == Succeeded }

// Aftermath is what has happened since an earlier write, as seen from the caller's conversation.
type Aftermath struct {
	// WasFetched is set once any answer has given its outcome, and WasGivenToCaller once one to this conversation has.
	WasFetched, WasGivenToCaller bool
	// MakerWroteSince is set if its own conversation has made another write since.
	MakerWroteSince bool
	// CallerWroteSince is set if the caller's has, since it was first answered with this write, or else since the write
	// was made.
	CallerWroteSince bool
	// IsOverwritten is set if a later write changes its resource or its bound object.
	IsOverwritten bool
}

type Handling int

const (
	// AsNew makes a new operation, like any other.
	AsNew Handling = iota
	// AsPoll answers with the earlier operation.
	AsPoll
	// AsSecondTime makes a new operation, whose approver is shown the earlier one.
	AsSecondTime
	// AsNotSent sends nothing, and says so.
	AsNotSent
)

// CouldRepeat reports whether the call could be a repeat of o. If not, the write before o is considered.
func (call EqualCall) CouldRepeat(o *Brief) bool {
	return !o.IsRead && !MayBeAskedAgain(o) && !o.wasSentToOtherAccount(call.AccountHash)
}

// Judge handles a call, given the latest write that it could repeat. personDecides says that a new operation would need
// a person's approval.
func (call EqualCall) Judge(e EarlierWrite, personDecides bool) Handling {
	isSameCall := e.wasAskedWith(call.Fingerprint) && e.MayFollow(call.After)
	answersCall := isSameCall && e.Undo == nil && !call.findsOverwritten(e)
	switch {
	case e.IsUndone(), !e.endedWithin(call.Reach()):
		return AsNew
	case !call.IsMCP && answersCall:
		return AsPoll
	case !call.IsMCP:
		return AsNotSent
	case answersCall && !e.MakerWroteSince && !e.CallerWroteSince && !e.isOutcomeKnown():
		return AsPoll
	case call.HasConversation && e.WasGivenToCaller && e.CallerWroteSince && personDecides:
		return AsSecondTime
	case e.endedWithin(call.Window):
		return AsNotSent
	default:
		return AsNew
	}
}

// findsOverwritten reports whether the call may be meant to restore what a later write changed, or to do it in another
// account. Over MCP, a call that still waits for the write, or comes from its conversation, only wants its outcome.
func (call EqualCall) findsOverwritten(e EarlierWrite) bool {
	wantsOutcome := call.IsMCP && (!e.State.Final() || e.IsCallers)
	return (e.IsOverwritten || e.IsInOtherAccount) && !e.WasRefused() && !wantsOutcome
}

// HandOverTime is how long a write's own conversation has to fetch its outcome, before another's poll gets it.
const HandOverTime = time.Second

// JudgePollAgain handles a poll whose write has ended. If another conversation has fetched the outcome meanwhile, the
// caller is not a restart of that one. It is a second task, whose own write was not sent.
func (e EarlierWrite) JudgePollAgain() Handling {
	if e.WasFetched && !e.WasGivenToCaller && e.Effect() != EffectNone {
		return AsNotSent
	}
	return AsPoll
}

// WouldSendAgain reports whether the call would be a second send of o, an equal write that it could repeat.
func (call EqualCall) WouldSendAgain(o *Brief) bool { return o.endedWithin(call.Reach()) }

// BarsGrant reports whether a new write with that fingerprint needs a person, even if a grant would cover it. e is the
// latest equal write, however old.
func (e EarlierWrite) BarsGrant(fingerprint []byte) bool {
	wasEditedAway := e.Edited && !bytes.Equal(e.Fingerprint, fingerprint)
	return e.WasRefused() || wasEditedAway || e.mayHaveEffect() && e.IsTracked && !e.WasFetched
}

// isOutcomeKnown reports whether the agent has been given the outcome. One that is not tracked is taken to know.
func (e EarlierWrite) isOutcomeKnown() bool { return e.IsDone() && (e.WasFetched || !e.IsTracked) }

func (o *Brief) WasRefused() bool {
	return o.State == Rejected || o.State == Cancelled && o.CancelledByPerson
}

// endedWithin also holds for a write that has not ended, or was abandoned.
func (o *Brief) endedWithin(window time.Duration) bool {
	// After a send, Since is an estimate, and can be a little ahead of the clock.
	return !o.State.Final() || o.State == Abandoned || max(o.Now.Sub(o.Since), 0) < window
}

// wasAskedWith reports whether the agent last asked for that content. An approver's edit does not change that.
func (o *Brief) wasAskedWith(fingerprint []byte) bool {
	if o.Edited && (o.EditedFrom == nil || bytes.Equal(o.EditedFrom, fingerprint)) {
		return true
	}
	return bytes.Equal(o.Fingerprint, fingerprint)
}

// wasSentToOtherAccount is false if that is not known. accountHash is empty if the tool is gone.
func (o *Brief) wasSentToOtherAccount(accountHash string) bool {
	if len(o.Attempts) == 0 || o.Effect() == EffectNone || accountHash == "" {
		return false
	}
	sentTo := o.lastAttempt().AccountHash
	return sentTo != "" && sentTo != accountHash
}

// NotSentAgain is the cause of the refusal of an equal call.
type NotSentAgain struct {
	Earlier *Operation
	// Since says what has happened to it, so that it no longer answers the call. It may be zero.
	Since msg.Message
}

func (*NotSentAgain) Error() string { return "an equal write came first" }

// RefuseEqual refuses a call that Judge handles AsNotSent. whole is the earlier write, loaded anew with its content.
func (call EqualCall) RefuseEqual(e EarlierWrite, whole *Operation) error {
	e.Brief = &whole.Brief
	var why msg.Message
	switch {
	case !e.wasAskedWith(call.Fingerprint):
		why = msg.EqualWasAmended
	case !e.MayFollow(call.After):
		why = msg.EqualDoesNotFollow(call.After)
	case e.Undo != nil:
		why = msg.EqualIsBeingUndone
	case e.IsOverwritten:
		why = msg.EqualWasOverwritten
	case e.IsInOtherAccount:
		why = msg.SinceReconnected
	}
	message := msg.NotSentAgain(e.OperationID, e.State.message()).Then(why).Then(msg.HowToInsist(e.OperationID))
	return &fault.Error{
		Code: fault.EqualWrite, Message: message, Cause: &NotSentAgain{whole, why},
		Holder: &fault.Holder{State: string(e.State), Effect: string(e.Effect()), OperationID: e.OperationID},
	}
}

// Repetition ties an operation to the equal one that its agent was given before.
type Repetition struct {
	ID          uuid.UUID `json:"id"`
	OperationID string    `json:"operation_id"`
	// Fingerprint is the content that they share.
	Fingerprint []byte `json:"fingerprint"`
}

// IsSecondTime reports whether o repeats an earlier write, and only its approver can say that this is wanted.
func (o *Brief) IsSecondTime() bool {
	return bytes.Equal(o.SecondTimeOf.Fingerprint, o.Fingerprint) && o.Fingerprint != nil
}

func SubmitSecondTime(o *Operation, d *Draft, earlier *Brief) (*Change, error) {
	o = new(*o)
	o.SecondTimeOf = Repetition{ID: earlier.ID, OperationID: earlier.OperationID, Fingerprint: o.fingerprintOf(d)}
	o.Floor = 1 // An amendment must not take the person away.
	return Submit(o, d)
}

// SetExplicitRepeatOf takes what a new operation knowingly repeats. What a person refused needs a person again, who
// gets the same warning about its trail.
func (o *Brief) SetExplicitRepeatOf(earlier *Operation) {
	if earlier != nil && earlier.WasRefused() {
		o.Floor, o.Trail = 1, earlier.Trail
		o.RepeatsRefusedRead = earlier.IsRead
	}
}

// ReadIsRememberedFor is how long after its end a read that has needed a person bears on an equal one.
const ReadIsRememberedFor = 24 * time.Hour

// IsReadToPoll reports whether an equal call only asks for the outcome of e, a read that has needed a person.
func (e EarlierWrite) IsReadToPoll() bool { return !e.WasFetched && e.endedWithin(minPollWindow) }

func CheckApproveInBulk(o *Brief) error {
	if o.IsSecondTime() {
		return fault.New(fault.WrongState, msg.SecondTimeNeedsOwnPage)
	}
	if o.Egress.IsHeld() {
		return fault.New(fault.WrongState, msg.EgressNeedsOwnPage)
	}
	return nil
}

// MayBeAskedAgain reports whether o has ended without being applied, and without anybody saying no.
func MayBeAskedAgain(o *Brief) bool {
	return o.State == Errored || !o.mayHaveEffect() && !o.WasRefused()
}

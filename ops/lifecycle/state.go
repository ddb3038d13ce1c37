package lifecycle

import "slices"

// State is where an operation stands.
type State string

// The states. Failed, Rejected, Denied, Expired and Cancelled all mean that
// nothing happened at the target.
const (
	Pending   State = "pending"
	Queued    State = "queued"
	Executing State = "executing"
	Unknown   State = "unknown"
	Succeeded State = "succeeded"
	Errored   State = "errored"
	Failed    State = "failed"
	Rejected  State = "rejected"
	Denied    State = "denied"
	Expired   State = "expired"
	Cancelled State = "cancelled"
	Abandoned State = "abandoned"
)

// States lists every state, open ones first.
var States = []State{Pending, Queued, Executing, Unknown, Succeeded, Errored, Failed, Rejected, Denied, Expired, Cancelled, Abandoned}

// StateNames lists the same as text.
func StateNames() []string {
	names := make([]string, len(States))
	for i, state := range States {
		names[i] = string(state)
	}
	return names
}

// Waiting reports whether nothing is in flight or in doubt, and a send may still come.
func (s State) Waiting() bool { return s == Pending || s == Queued }

// Sent reports whether a request is in flight, or its outcome is being sought.
func (s State) Sent() bool { return s == Executing || s == Unknown }

// Final reports whether the operation has ended. Only proof that its write was applied,
// or an operator's finding about one that errored, can still change it.
// A state that only a newer version knows is not taken for an ending.
func (s State) Final() bool { return !s.Waiting() && !s.Sent() && slices.Contains(States, s) }

// Trigger is something that can happen to an operation.
type Trigger int

// The triggers.
const (
	OnRevision Trigger = iota // intake, or a new revision
	OnQuorum                  // the last needed approval
	OnRejection
	OnCancel
	OnExpiry
	OnCheckFailed // a check of intake no longer passes
	OnBudgetSpent
	OnSend     // an attempt is committed
	OnApplied  // an answer, a lookup or an operator says applied
	OnRefused  // the target refused this attempt
	OnNotTaken // not sent, told to retry, stale, or a read that ended unclear
	OnUnclear  // no answer, an unclear one, or a lapsed lease
	OnAbsenceProven
	OnNotApplied // an operator settles: nothing happened
	OnSendAgain  // an operator settles: nothing happened, make a new revision
	OnAbandon
	OnStaleUnchanged // a conditional write lost, although the object has not changed
	OnLateAcceptance // a late answer shows that the target took a request that seemed absent
	OnApprovalVoid   // a revocation or an incident has made the write need an approval
	OnJobFailed      // the target reports that the job which it accepted has ended with no effect
	OnForgotten      // the database may have forgotten a send
	OnResume         // it did not, or that would do no harm
	OnErrored        // the target answered with an error, and did not say whether it had done a part
)

// Facts is what the table needs to know beside the state.
type Facts struct {
	NeedsApproval   bool
	CancelRequested bool
	// InDoubt is set while an earlier attempt's outcome is unknown.
	InDoubt bool
}

// Next is the state table. Every change of state goes through it. ok is false
// if the trigger cannot happen in that state.
func Next(from State, on Trigger, f Facts) (to State, ok bool) {
	asAtIntake := Queued
	if f.NeedsApproval {
		asAtIntake = Pending
	}
	// Once it is known that nothing happened, a requested cancel wins.
	nothingHappened := func(then State) State {
		if f.CancelRequested {
			return Cancelled
		}
		return then
	}
	var row map[Trigger]State
	switch {
	case from == "":
		return asAtIntake, on == OnRevision
	case on == OnApplied:
		return Succeeded, true
	case on == OnForgotten:
		return Unknown, !from.Final()
	case from == Pending:
		row = map[Trigger]State{
			OnRevision: asAtIntake, OnQuorum: Queued, OnRejection: Rejected, OnResume: asAtIntake,
			OnCancel: Cancelled, OnExpiry: Expired, OnCheckFailed: Denied, OnBudgetSpent: Failed,
		}
	case from == Queued:
		row = map[Trigger]State{
			OnRevision: asAtIntake, OnSend: Executing, OnStaleUnchanged: Failed, OnLateAcceptance: Unknown, OnApprovalVoid: Pending,
			OnCancel: Cancelled, OnExpiry: Expired, OnCheckFailed: Denied, OnBudgetSpent: Failed,
		}
	case from == Executing && f.InDoubt: // Unknown is sticky: this attempt says nothing about the earlier one.
		row = map[Trigger]State{OnRefused: Unknown, OnNotTaken: Unknown, OnUnclear: Unknown, OnErrored: Unknown}
	case from == Executing:
		row = map[Trigger]State{OnRefused: nothingHappened(Failed), OnNotTaken: nothingHappened(Queued), OnUnclear: Unknown, OnErrored: Errored}
	case from == Errored:
		row = map[Trigger]State{OnNotApplied: Failed}
	case from == Unknown:
		row = map[Trigger]State{
			OnAbsenceProven: nothingHappened(asAtIntake), OnNotApplied: nothingHappened(Failed),
			OnSendAgain: nothingHappened(Pending), OnAbandon: Abandoned, OnJobFailed: nothingHappened(Failed),
			OnResume: nothingHappened(asAtIntake),
		}
		if !f.CancelRequested {
			row[OnSend] = Executing
		}
	}
	to, ok = row[on]
	return to, ok
}

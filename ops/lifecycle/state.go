package lifecycle

import (
	"cmp"

	"github.com/countersign/countersign/internal/msg"
)

type State string

// The states. Failed, Rejected, Denied, Expired and Cancelled all mean that nothing happened at the target.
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
var States = []State{
	Pending, Queued, Executing, Unknown,
	Succeeded, Errored, Failed, Rejected, Denied, Expired, Cancelled, Abandoned,
}

func StateNames() []string { return namesOf(States) }

func namesOf[T ~string](values []T) (names []string) {
	for _, value := range values {
		names = append(names, string(value))
	}
	return names
}

// Waiting reports whether nothing is in flight or in doubt, and a send may still come.
func (s State) Waiting() bool { return s == Pending || s == Queued }

// Sent reports whether a request is in flight, or its outcome is being sought.
func (s State) Sent() bool { return s == Executing || s == Unknown }

func (s State) message() msg.Message { return msg.State(string(s)) }

// Final reports whether the operation has ended. Only proof that its write was applied,
// or an operator's finding about one that errored, can still change it.
func (s State) Final() bool { return s != "" && !s.Waiting() && !s.Sent() }

func (s State) meansNothingHappened() bool {
	return s == Failed || s == Rejected || s == Denied || s == Expired || s == Cancelled
}

type Trigger int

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
	OnResume         // no forgotten send applied the write, or a guard makes a repeat harmless
	OnErrored        // the target answered with an error, and did not say whether it had done a part
)

// Facts is what the table needs to know beside the state.
type Facts struct {
	NeedsApproval   bool
	CancelRequested bool
	// InDoubt is set while an earlier attempt's outcome is unknown.
	InDoubt bool
	// HasRestoreRisk is set while a send that the database has forgotten may have applied the write.
	HasRestoreRisk bool
	// Deferred is what an earlier call of Next returned as deferred, once that risk has been ruled out.
	Deferred State
}

// Next is the state table. Every change of state goes through it. to is empty if the trigger cannot happen.
//
// A write with a restore risk cannot end with the claim that nothing happened. It goes to Unknown instead, and that
// ending is returned as deferred.
func Next(from State, on Trigger, f Facts) (to, deferred State) {
	switch {
	case on == OnApplied && from != "":
		return Succeeded, ""
	case on == OnForgotten && (from.Waiting() || from.Sent()):
		return Unknown, ""
	}
	to = f.transitionsFrom(from)[on]
	if f.HasRestoreRisk && to.meansNothingHappened() {
		return Unknown, to
	}
	return to, ""
}

func (f Facts) transitionsFrom(from State) map[Trigger]State {
	waiting := Queued
	if f.NeedsApproval {
		waiting = Pending
	}
	switch {
	case from == "":
		return map[Trigger]State{OnRevision: waiting}
	case from == Pending:
		return map[Trigger]State{
			OnRevision: waiting, OnResume: waiting, OnQuorum: Queued, OnRejection: Rejected,
			OnCancel: Cancelled, OnExpiry: Expired, OnCheckFailed: Denied, OnBudgetSpent: Failed,
		}
	case from == Queued:
		return map[Trigger]State{
			OnRevision: waiting, OnApprovalVoid: Pending, OnSend: Executing, OnLateAcceptance: Unknown,
			OnCancel: Cancelled, OnExpiry: Expired, OnCheckFailed: Denied, OnBudgetSpent: Failed,
			OnStaleUnchanged: Failed,
		}
	case from == Executing && f.InDoubt: // This attempt says nothing about the earlier one.
		return map[Trigger]State{OnRefused: Unknown, OnNotTaken: Unknown, OnUnclear: Unknown, OnErrored: Unknown}
	case from == Executing && f.CancelRequested: // A requested cancel wins once it is known that nothing happened.
		return map[Trigger]State{OnRefused: Cancelled, OnNotTaken: Cancelled, OnUnclear: Unknown, OnErrored: Errored}
	case from == Executing:
		return map[Trigger]State{OnRefused: Failed, OnNotTaken: Queued, OnUnclear: Unknown, OnErrored: Errored}
	case from == Unknown && f.CancelRequested:
		return map[Trigger]State{
			OnAbsenceProven: Cancelled, OnNotApplied: Cancelled, OnJobFailed: Cancelled, OnSendAgain: Cancelled,
			OnResume: cmp.Or(f.Deferred, Cancelled), OnAbandon: Abandoned,
		}
	case from == Unknown:
		return map[Trigger]State{
			OnAbsenceProven: waiting, OnNotApplied: Failed, OnJobFailed: Failed, OnSendAgain: Pending,
			OnResume: cmp.Or(f.Deferred, waiting), OnAbandon: Abandoned, OnSend: Executing,
		}
	case from == Errored:
		return map[Trigger]State{OnNotApplied: Failed}
	default:
		return nil
	}
}

package lifecycle

// Situation is an operation's state, refined by what its agent and its approvers must be told.
// The console and the agents' API each put it in their own words.
type Situation int

// The situations, by state. "At risk" means that a restored database may have forgotten an earlier send.
const (
	// Pending.
	AwaitingApproval Situation = iota
	AwaitingApprovalAtRisk
	AwaitingRelease // It was not sent before the restore, but its earlier approvals no longer count.

	// Queued and executing.
	AwaitingSend
	AwaitingSendAtRisk
	BeingSent

	// Unknown.
	HeldByRestore     // It goes on if it turns out not to have been applied.
	EndHeldByRestore  // It ends if it turns out not to have been applied.
	JobInProgress     // The target took it as a job, which is running.
	JobUnreported     // The job cannot be read, or has outrun its time.
	AnsweredWithError // The target's error does not say whether a part was done.
	AnswerLost

	// Succeeded.
	ReadSucceeded
	WriteApplied // Its tool has no confirmation.
	WriteConfirming
	WriteConfirmed
	WriteNotConfirmed
	WriteUnchecked

	// The other final states.
	EndedWithError
	EndedInDoubt
	EndedWithNoEffect
)

// Situation says how the operation stands, as it is stored.
func (o *Brief) Situation() Situation {
	switch o.State {
	case Pending:
		if o.RestoreRisk != nil {
			return AwaitingApprovalAtRisk
		}
		if o.AwaitsRelease() {
			return AwaitingRelease
		}
		return AwaitingApproval
	case Queued:
		if o.RestoreRisk != nil {
			return AwaitingSendAtRisk
		}
		return AwaitingSend
	case Executing:
		return BeingSent
	case Unknown:
		return o.unknownSituation()
	case Succeeded:
		return o.succeededSituation()
	case Errored:
		return EndedWithError
	case Abandoned:
		return EndedInDoubt
	default:
		return EndedWithNoEffect
	}
}

func (o *Brief) unknownSituation() Situation {
	switch {
	case o.IsHeldByIncident() && (o.RestoreRisk.DeferredState != "" || o.CancelRequested):
		return EndHeldByRestore
	case o.IsHeldByIncident():
		return HeldByRestore
	case o.InProgress():
		return JobInProgress
	case o.HasJob(): // Nothing is resent after a job is accepted, so any error is older news.
		return JobUnreported
	case o.HasTargetError():
		return AnsweredWithError
	default:
		return AnswerLost
	}
}

func (o *Brief) succeededSituation() Situation {
	switch {
	case o.IsRead:
		return ReadSucceeded
	case o.IsConfirming():
		return WriteConfirming
	case o.Confirmation.Status == Confirmed:
		return WriteConfirmed
	case o.Confirmation.Status == NotConfirmed:
		return WriteNotConfirmed
	case o.Confirmation.Status == Unchecked:
		return WriteUnchecked
	default:
		return WriteApplied
	}
}

// IsOverdue reports whether a waiting operation can no longer be sent, although no timer has ended it yet.
func (o *Brief) IsOverdue() bool {
	return o.State.Waiting() && !o.WithExpiryApplied().State.Waiting()
}

// CancelAwaitsOutcome reports whether a cancel came after a send whose outcome is not known yet.
func (o *Brief) CancelAwaitsOutcome() bool { return o.CancelRequested && o.State.Sent() }

// AppliedDespiteCancel reports whether a cancel came too late.
func (o *Brief) AppliedDespiteCancel() bool {
	return o.CancelRequested && o.Effect() == EffectApplied
}

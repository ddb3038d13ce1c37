package msg

import "strings"

// Kinds lists the kinds of event, in the order of their definition.
var Kinds []string

// The kinds of event, in the order of an operation's life, and then those of streams. The event log stores them.
var (
	KindSubmitted            = newKind("submitted")
	KindAmended              = newKind("amended")
	KindEdited               = newKind("edited")
	KindObjectChanged        = newKind("object_changed")
	KindRequestChanged       = newKind("request_changed")
	KindAccountChanged       = newKind("account_changed")
	KindRuleChanged          = newKind("rule_changed")
	KindRuleUpdated          = newKind("rule_updated")
	KindTwinInDoubt          = newKind("twin_in_doubt")
	KindCapExceeded          = newKind("cap_exceeded")
	KindHeldForEgress        = newKind("held_for_egress")
	KindMayBeReplay          = newKind("may_be_replay")
	KindEscalated            = newKind("escalated")
	KindApproved             = newKind("approved")
	KindGrantGiven           = newKind("grant_given")
	KindHostAllowed          = newKind("host_allowed")
	KindGrantUsed            = newKind("grant_used")
	KindApprovalVoided       = newKind("approval_voided")
	KindRejected             = newKind("rejected")
	KindDenied               = newKind("denied")
	KindExpired              = newKind("expired")
	KindCancelRequested      = newKind("cancel_requested")
	KindCancelled            = newKind("cancelled")
	KindBudgetSpent          = newKind("budget_spent")
	KindPredecessorSucceeded = newKind("predecessor_succeeded")
	KindSendPostponed        = newKind("send_postponed")
	KindAwaitsConnection     = newKind("awaits_connection")
	KindReconnected          = newKind("reconnected")
	KindAttemptStarted       = newKind("attempt_started")
	_                        = newKind("attempt_applied") // "attempt_" and a target.Outcome
	_                        = newKind("attempt_refused")
	_                        = newKind("attempt_not_sent")
	_                        = newKind("attempt_retry")
	_                        = newKind("attempt_stale")
	_                        = newKind("attempt_unknown")
	_                        = newKind("attempt_errored")
	KindConditionRefused     = newKind("condition_refused")
	KindLeaseLapsed          = newKind("lease_lapsed")
	KindLateAnswer           = newKind("late_answer")
	KindCorrected            = newKind("corrected")
	KindJobRunning           = newKind("job_running")
	KindJobUnreadable        = newKind("job_unreadable")
	KindJobDone              = newKind("job_done")
	KindJobFailed            = newKind("job_failed")
	KindLookupHit            = newKind("lookup_hit")
	_                        = newKind("lookup_miss") // "lookup_" and a target.Match
	_                        = newKind("lookup_inconclusive")
	KindAbsenceProven        = newKind("absence_proven")
	KindDuplicateFound       = newKind("duplicate_found")
	KindForgotten            = newKind("forgotten")
	KindWentOn               = newKind("went_on")
	KindNeedsOperator        = newKind("needs_operator")
	KindReconcileRequested   = newKind("reconcile_requested")
	KindSettled              = newKind("settled")
	KindSendAgain            = newKind("send_again")
	KindConfirmed            = newKind("confirmed")
	KindNotConfirmed         = newKind("not_confirmed")
	KindUnchecked            = newKind("unchecked")
	KindUndoAsked            = newKind("undo_asked")
	KindKeyFreed             = newKind("key_freed")
	KindErased               = newKind("erased")
	KindRunCancelled         = newKind("run_cancelled")
	KindPaused               = newKind("paused")
	KindResumed              = newKind("resumed")
	KindHoldLifted           = newKind("hold_lifted")
	KindGrantRevoked         = newKind("grant_revoked")
	KindGrantEnded           = newKind("grant_ended")
	KindCoverGiven           = newKind("cover_given")
	KindCoverConfirmed       = newKind("cover_confirmed")
	KindCoverEnded           = newKind("cover_ended")
	KindIncidentOpened       = newKind("incident_opened")
	KindIncidentClosed       = newKind("incident_closed")
	KindNothingLost          = newKind("nothing_lost")
	KindFailedOver           = newKind("failed_over")
	KindArchived             = newKind("archived")
	KindReloaded             = newKind("reloaded")
	KindTokensForgotten      = newKind("tokens_forgotten")
	KindRefused              = newKind("refused")
	KindRefusalsCounted      = newKind("refusals_counted")
	KindLinkCreated          = newKind("link_created")
	KindSignedIn             = newKind("signed_in")
	KindSignedOut            = newKind("signed_out")
	KindNotVouchedFor        = newKind("not_vouched_for")
	KindKeyCreated           = newKind("key_created")
	KindKeyRenewed           = newKind("key_renewed")
	KindKeyRevoked           = newKind("key_revoked")
	KindConnected            = newKind("connected")
	KindConnectionLapsed     = newKind("connection_lapsed")
	KindDisconnected         = newKind("disconnected")
)

// newKind also defines the label. In English that is the kind with spaces, so it can be typed into a filter.
func newKind(name string) string {
	Kinds = append(Kinds, name)
	english["kind_"+name] = strings.ToUpper(name[:1]) + strings.ReplaceAll(name[1:], "_", " ")
	return name
}

// KindLabel names a kind of event. One that is not defined keeps its stored name.
func KindLabel(name string) Message {
	if label := (Message{ID: "kind_" + name}); label.IsKnown() {
		return label
	}
	return Verbatim(name)
}

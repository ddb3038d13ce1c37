package msg

// These messages are stored with events, whose hash covers their English. `audit verify`
// checks one against the other, so never reword one: define another under a new ID. After
// adding one, pin it with `go test ./internal/msg -pin`.

// Revisions.
var (
	Submitted        = define("submitted", "Submitted.")
	Insisted         = define1[string]("insisted", "The agent knows of the equal operation %s, and insists on another.")
	Amended          = define("amended", "The agent amended the parameters.")
	Edited           = define("edited", "An approver edited the parameters.")
	ObjectChanged    = define("object_changed", "The object changed at the target.")
	RequestChanged   = define("request_changed", "The configuration changed the request.")
	RuleChanged      = define("rule_changed", "The approval rule changed, and the approvals given no longer meet it.")
	TwinInDoubt      = define("twin_in_doubt", "Another operation with the same content has had an unknown outcome, so a person must decide.")
	SendAgain        = define("send_again", "An operator found that nothing happened, and asked to send it again.")
	IsRevision       = define1[int]("is_revision", "This is revision %d.")
	ApprovalsVoid    = define("approvals_void", "Earlier approvals are void.")
	NeedsNoApproval  = define("needs_no_approval", "No approval is needed.")
	NeedsOneApproval = define("needs_one_approval", "It needs 1 approval.")
	NeedsApprovals   = define1[int]("needs_approvals", "It needs %d approvals.")
	RuleUpdated      = define("rule_updated", "The approval rule now in force differs, and applies from here on.")
)

// Decisions, and endings before a send.
var (
	Approved              = define2[int, int]("approved", "Approved (%d of %d).")
	Rejected              = define("rejected", "Rejected.")
	RejectedWithoutReason = define("rejected_without_reason", "An approver rejected this, and gave no reason.")
	Denied                = define1[string]("denied", "A check no longer passes (%s).")
	NobodyDecided         = define("nobody_decided", "Nobody decided in time.")
	ApprovalLapsed        = define("approval_lapsed", "The approval lapsed before the request could be sent.")
	AttemptsExhausted     = define1[int]("attempts_exhausted", "Every attempt (%d) was used, and none took effect.")
	DeadlinePassed        = define("deadline_passed", "The deadline passed, and no attempt took effect.")
	Cancelled             = define("cancelled", "Cancelled; nothing happened at the target.")
	CancelRequested       = define("cancel_requested", "A cancel was requested. Nothing more will be sent, but what was sent may have been applied.")
	WasCancelled          = define("was_cancelled", "The operation was cancelled, and nothing happened at the target.")
	ItsRunWasCancelled    = define("its_run_was_cancelled", "Its run was cancelled.")
	WaitsForChecks        = define("waits_for_checks", "The send waits until its checks can be made.")
	WaitsForObject        = define("waits_for_object", "The send waits until the object can be read.")
)

// Grants for a conversation.
var (
	ConversationGrantGiven = define3[string, int, string]("conversation_grant_given", "The grant %s approves up to %d later operations of this conversation, until that ends or %s.")
	GrantCoversTools       = define1[string]("grant_covers_tools", "It covers these tools: %s.")
	ConversationGrantEnded = define1[string]("conversation_grant_ended", "The grant %s ended with its conversation.")
)

// Caps, escalation, grants and covers.
var (
	CapNowExceeded      = define("cap_now_exceeded", "A cap is now exceeded that was not before.")
	ExceedsCap          = define1[string]("exceeds_cap", "It exceeds the cap %s.")
	Escalated           = define1[string]("escalated", "It has waited long enough, so these may now decide it too: %s.")
	InPlaceOf           = define2[string, string]("in_place_of", "In place of %s, under the cover %s.")
	GrantGiven          = define3[string, int, string]("grant_given", "The grant %s approves up to %d later operations like this one, until %s.")
	HostGrantGiven      = define2[string, string]("host_grant_given", "The grant %s lets later calls go to this one's host as their rules say, until %s.")
	HostGrantUsed       = define2[string, string]("host_grant_used", "Allowed to go to its host by the grant %s, which %s gave.")
	HostGrantVoided     = define("host_grant_voided", "The grant for its host no longer counts, so only a person can approve it.")
	NowExposed          = define("now_exposed", "Its agent has now read both outside text and private data.")
	CouldSendDataOut    = define("could_send_data_out", "It could send private data out.")
	OnlyFollowsLink     = define("only_follows_link", "It only follows a link that a reply gave before the first private one.")
	GrantUsed           = define2[string, string]("grant_used", "Approved by the grant %s, which %s gave.")
	GrantRevoked        = define2[string, string]("grant_revoked", "The grant %s, which %s gave, was revoked.")
	GrantOutdated       = define1[string]("grant_outdated", "The grant %s ended, because its tool's configuration changed.")
	GiverIsGone         = define2[string, string]("giver_is_gone", "The grant or cover %s ended, because the configuration no longer lets %s sign in.")
	CoverGiven          = define3[string, string, string]("cover_given", "Under the cover %s, %s may decide in this person's place until %s.")
	CoverRevoked        = define3[string, string, string]("cover_revoked", "The cover %s, by %s for %s, was ended.")
	ApprovalVoided      = define("approval_voided", "An approval is void, because the grant or cover behind it was revoked.")
	NoResendAfterRevoke = define("no_resend_after_revoke", "the grant or cover behind its approval has been revoked")
)

// Attempts.
var (
	AttemptBegan           = define2[int, int]("attempt_began", "Attempt %d of %d began.")
	RepeatsUnderKey        = define("repeats_under_key", "It repeats the same bytes under the same idempotency key.")
	AttemptEnded           = define2[int, Message]("attempt_ended", "Attempt %d %s.")
	AttemptEndedWithStatus = define3[int, Message, int]("attempt_ended_with_status", "Attempt %d %s (HTTP %d).")
	OutcomeNotSent         = define("outcome_not_sent", "was not sent")
	OutcomeApplied         = define("outcome_applied", "succeeded")
	OutcomeRefused         = define("outcome_refused", "was refused")
	OutcomeRetry           = define("outcome_retry", "was told to try again later")
	OutcomeStale           = define("outcome_stale", "found that the object had changed")
	OutcomeUnknown         = define("outcome_unknown", "got no clear answer")
	DoesNotCount           = define("does_not_count", "It does not count.")
	NextHasNewToken        = define("next_has_new_token", "The next has a new token.")
	SaysNothingOfEarlier   = define("says_nothing_of_earlier", "That says nothing about the earlier attempt.")
	LeaseRanOut            = define1[int]("lease_ran_out", "The lease of attempt %d ran out with no outcome recorded.")
	LateChangesNothing     = define("late_changes_nothing", "This came late, and changes nothing.")
	LateShowsAccepted      = define("late_shows_accepted", "This came late, and shows that the target accepted the request.")
	CheckTheTarget         = define("check_the_target", "Check the target: it may have been applied.")
	HadAlreadySucceeded    = define("had_already_succeeded", "The operation had already succeeded.")
	CorrectsState          = define1[Message]("corrects_state", "This corrects the state, which was %s.")
	AppliedDespiteCancel   = define("applied_despite_cancel", "It was applied despite the cancel.")
	RefusedByTarget        = define("refused_by_target", "The target refused the request.")
	RefusedWithStatus      = define1[int]("refused_with_status", "The target refused the request with status %d.")
	ReplyTooLarge          = define("reply_too_large", "The reply is larger than the target's max_response. Ask for less.")
	TargetReportedError    = define("target_reported_error", "The target answered with an error, and did not say whether it had done part of the write.")
	ConditionRefused       = define("condition_refused", "The target refused the write as out of date, but the object's version has not changed, so sending it again would not help.")
	CheckTheCondition      = define("check_the_condition", "Check that the tool's condition, such as If-Match, has the form that the target expects.")
)

// Finding out an unknown outcome.
var (
	FoundByMarker      = define("found_by_marker", "A lookup found the write by its marker.")
	ReceiptIsAnothers  = define("receipt_is_anothers", "A lookup found a receipt for this ID, and it does not show that these parameters were written.")
	IDWasUsedBefore    = define("id_was_used_before", "An earlier write used this ID, so nothing more can be written under it.")
	FoundByReceipt     = define("found_by_receipt", "A lookup found the receipt that was committed with the write.")
	NoReceipt          = define("no_receipt", "A lookup found no receipt.")
	FencedOut          = define("fenced_out", "The transaction did not commit, and is now fenced out so that it never can. Nothing happened.")
	FoundByState       = define("found_by_state", "A lookup observed the wanted state. It has no marker, so it does not show that this operation caused it.")
	DuplicateFound     = define1[int]("duplicate_found", "%d objects carry the marker, so there is a duplicate at the target.")
	LookupMissed       = define2[int, int]("lookup_missed", "A lookup found nothing (pages read: %d, items seen: %d).")
	LookupInconclusive = define("lookup_inconclusive", "A lookup was inconclusive.")
	CouldStillLand     = define("could_still_land", "The request could still land.")
	AbsenceProven      = define("absence_proven", "A complete lookup, begun after the quiet time, proves that nothing happened.")
	ReconcileRequested = define("reconcile_requested", "An operator asked to reconcile now.")
	SettledApplied     = define("settled_applied", "An operator found that it was applied.")
	SettledNotApplied  = define("settled_not_applied", "An operator found that it was not applied.")
	SettledAbandoned   = define("settled_abandoned", "An operator stopped looking. Whether it was applied stays unknown.")
)

// Why an operator is needed. Stuck joins a reason about the lookup to one about a resend.
var (
	OperatorNeeded          = define("operator_needed", "An operator is needed.")
	Overdue                 = define("overdue", "The deadline has passed, and no lookup has settled it.")
	StuckReconfigured       = define("stuck_reconfigured", "The tool or its target was reconfigured after the request was sent, so no miss and no resend can be trusted.")
	Stuck                   = define2[Message, Message]("stuck", "%s, and %s.")
	MissIsNoProof           = define("miss_is_no_proof", "The lookup still finds nothing, which for this tool is no proof")
	ToolHasNoLookup         = define("tool_has_no_lookup", "The tool has no lookup")
	RequestHadNoMarker      = define("request_had_no_marker", "The request carried no marker for the lookup to find")
	LookupsInconclusive     = define("lookups_inconclusive", "The lookups keep ending inconclusive")
	NoLookupAfterQuiet      = define("no_lookup_after_quiet", "No lookup could be made after the quiet time")
	MissButAccepted         = define("miss_but_accepted", "The lookup still finds nothing, but the target accepted the request and may yet carry it out")
	NoResendReconfigured    = define("no_resend_reconfigured", "the tool or its target was reconfigured after the request was sent")
	NoResendWithoutKey      = define("no_resend_without_key", "there is no idempotency key")
	NoResendAfterCancel     = define("no_resend_after_cancel", "a cancel was requested")
	NoResendWithoutAttempts = define("no_resend_without_attempts", "no attempts are left")
	NoResendPastDeadline    = define("no_resend_past_deadline", "the deadline has passed")
	NoResendPastRetention   = define("no_resend_past_retention", "the target may have forgotten the idempotency key")
	NoResendUnauthorized    = define("no_resend_unauthorized", "the caller is no longer authorized")
)

// Retention.
var (
	Erased        = define("erased", "The content was erased, as the tool's retention asks.")
	DetailsErased = define("details_erased", "The details were erased when the tool's retention ran out.")
)

// Events that belong to no operation.
var (
	TargetPaused    = define1[string]("target_paused", "The target %s was paused.")
	TargetResumed   = define1[string]("target_resumed", "The target %s was resumed.")
	AgentPaused     = define1[string]("agent_paused", "The agent %s was paused.")
	AgentResumed    = define1[string]("agent_resumed", "The agent %s was resumed.")
	HoldLifted      = define1[string]("hold_lifted", "The hold on the target %s was lifted.")
	RunCancelled    = define1[string]("run_cancelled", "The run %s was cancelled.")
	KeyCreated      = define1[string]("key_created", "Key %s was created.")
	KeyRevoked      = define1[string]("key_revoked", "Key %s was revoked.")
	KeyWasRevoked   = define1[string]("key_was_revoked", "Key %s, with which it was asked for, was revoked.")
	LinkCreated     = define1[string]("link_created", "A sign-in link was made for %s.")
	Reloaded        = define1[string]("reloaded", "A replica reloaded its configuration, whose hash is now %s.")
	SignedIn        = define("signed_in", "Signed in.")
	SignedOut       = define("signed_out", "Signed out.")
	RefusalsCounted = define1[int]("refusals_counted", "%d more refusals came too fast to record singly.")
)

// A refusal in the event log: what was attempted, and the code.
var (
	RefusedTo           = define2[Message, string]("refused_to", "Refused to %s: %s.")
	ToSubmitAny         = define("to_submit_any", "submit an operation")
	ToSubmitWithoutID   = define1[string]("to_submit_without_id", "submit a call of %s")
	ToSubmit            = define1[string]("to_submit", "submit %s")
	ToSubmitWithTool    = define2[string, string]("to_submit_with_tool", "submit %s (%s)")
	ToAmendAny          = define("to_amend_any", "amend an operation")
	ToAmend             = define1[string]("to_amend", "amend %s")
	ToCloseIncident     = define("to_close_incident", "close the incident")
	ToUndo              = define1[string]("to_undo", "undo %s")
	ToApprove           = define1[string]("to_approve", "approve %s")
	ToReject            = define1[string]("to_reject", "reject %s")
	ToEdit              = define1[string]("to_edit", "edit %s")
	ToCancel            = define1[string]("to_cancel", "cancel %s")
	ToSettle            = define1[string]("to_settle", "settle %s")
	ToReconcile         = define1[string]("to_reconcile", "reconcile %s")
	ToCancelRun         = define("to_cancel_run", "cancel a run")
	ToPause             = define("to_pause", "pause or resume")
	ToLiftHold          = define("to_lift_hold", "lift a hold")
	ToRevoke            = define1[string]("to_revoke", "end the grant or cover %s")
	ToNameCover         = define("to_name_cover", "name a cover")
	ToAcceptForm        = define("to_accept_form", "accept a form")
	ToSignIn            = define("to_sign_in", "sign in")
	ToAuthenticateAgent = define("to_authenticate_agent", "authenticate an agent")
	ToAcceptUserToken   = define("to_accept_user_token", "accept a user token")
)

// Jobs, confirmations and undos.
var (
	JobAccepted         = define("job_accepted", "The target accepted it as a job, which will be followed.")
	JobRunning          = define("job_running", "The target reports that the job is under way.")
	JobUnreadable       = define("job_unreadable", "A poll said nothing about the job.")
	JobDone             = define("job_done", "The target reports that the job is done.")
	JobFailed           = define("job_failed", "The target reports that the job failed, with no effect.")
	JobOverdue          = define("job_overdue", "The target has not reported the end of the job within the time that the tool allows.")
	NoResendOfJob       = define("no_resend_of_job", "the target has accepted it as a job")
	Confirmed           = define("confirmed", "A read of the target confirms that it did what was asked.")
	NotConfirmed        = define1[int]("not_confirmed", "The target took the write, but %d reads do not show what was asked.")
	NotChecked          = define("not_checked", "Whether it did what was asked could not be checked.")
	ConfirmReconfigured = define("confirm_reconfigured", "Its tool or its target has been reconfigured.")
	IsUndoOf            = define1[string]("is_undo_of", "It is an undo of the operation %s.")
	UndoAsked           = define1[string]("undo_asked", "An undo was asked for, as the operation %s.")
	UndoOfCopyAsked     = define2[int, string]("undo_of_copy_asked", "An undo of extra object %d was asked for, as the operation %s.")
)

// A database that has forgotten.
var (
	OnAnotherCluster        = define("on_another_cluster", "The database is on another PostgreSQL cluster, as after a restore or pg_upgrade.")
	OnAnotherTimeline       = define("on_another_timeline", "The database is on a new timeline, as after a failover or a point-in-time recovery.")
	TablesReloaded          = define("tables_reloaded", "The database's tables have been loaded anew, as from a dump.")
	RestoreStated           = define("restore_stated", "A replica was started with --restored.")
	FailedOverSynchronously = define("failed_over_synchronously", "The database is on a new timeline. By the configuration, that loses nothing.")
	IncidentOpened          = define2[string, string]("incident_opened", "It may have forgotten what happened from %s to %s.")
	IncidentClosed          = define("incident_closed", "The incident was closed.")
	Archived                = define2[int, string]("archived", "Operations moved to an archive: %d. Its digest is %s.")
	NothingWasLost          = define("nothing_was_lost", "An operator states that the database forgot nothing.")
	MayHaveBeenSent         = define("may_have_been_sent", "The database was restored or failed over, so this may have been sent in the time that it has forgotten.")
	MayBeReplay             = define("may_be_replay", "The database was restored or failed over, so this may be a replay of a write that it has forgotten.")
	AnswerMayBeForgotten    = define("answer_may_be_forgotten", "The answer to its attempt may be among what the database has forgotten.")
	AppliedWhileForgotten   = define("applied_while_forgotten", "No approval or edit from the forgotten time is on record.")
	GuardedByKey            = define("guarded_by_key", "It goes on under the same idempotency key, which keeps it from being applied twice.")
	GuardedByPerson         = define("guarded_by_person", "Nothing shows whether it was applied, so it needs a person's approval.")
	GoesOn                  = define("goes_on", "It goes on from where it was.")
	EndingWaits             = define("ending_waits", "It may have been applied in the forgotten time, so it does not end until that is known.")
	KeyNoLongerGuards       = define("key_no_longer_guards", "Its idempotency key no longer covers the forgotten time.")
	NoResendOfForgotten     = define("no_resend_of_forgotten", "nothing would keep a send in the forgotten time from being repeated")
)

// Conversations, order and errors.
var (
	AskedSecondTime      = define1[string]("asked_second_time", "The agent was given the outcome of the equal operation %s, made another write, and asks for it again.")
	FollowsOperation     = define1[string]("follows_operation", "It follows the operation %s.")
	PredecessorSucceeded = define1[string]("predecessor_succeeded", "The operation %s, which it follows, has succeeded.")
	FollowsOneThatEnded  = define2[string, Message]("follows_one_that_ended", "It was to follow the operation %s, which ended as %s.")
	FollowsUnconfirmed   = define1[string]("follows_unconfirmed", "It was to follow the operation %s, which was applied but not confirmed.")
	FollowsOneInDoubt    = define1[string]("follows_one_in_doubt", "It was to follow the operation %s, whose outcome is unknown and needs an operator.")
	OutcomeErrored       = define("outcome_errored", "was answered with an error")
)

// Tokens, covers and lost authority.
var (
	TokensForgotten   = define1[int]("tokens_forgotten", "The stored OAuth tokens were deleted: %d in all.")
	NotVouchedFor     = define1[string]("not_vouched_for", "The sign-in provider refused to vouch for %s again. Their grants and cover have stopped.")
	CoverConfirmed    = define3[string, string, string]("cover_confirmed", "The cover %s may go on with the groups of %s, until %s.")
	ToConfirmCover    = define1[string]("to_confirm_cover", "confirm the cover %s")
	MayNotConfirm     = define("may_not_confirm", "Only an operator who neither gave this cover nor holds it may confirm it.")
	CoverHasChanged   = define("cover_has_changed", "The cover has changed since that page was drawn. Nothing was done. This is how it stands now.")
	ApproverHasLost   = define("approver_has_lost", "An approval is void, because the person behind it has since lost the right to give it.")
	NoResendAfterLoss = define("no_resend_after_loss", "someone who approved it has since lost the right to")
)

// What shows that the database went back.
var (
	FolderIsACopy    = define("folder_is_a_copy", "The private server's folder is a copy, as after a restore or a move to another machine.")
	DatabaseWentBack = define("database_went_back", "The database lacks changes that a running replica had stored.")
)

// What follows from that, or from a revoked key.
var (
	NeedsRelease             = define("needs_release", "A cancel, a rejection or a revocation may have been forgotten, so only an approval from now on counts.")
	EndedByIncident          = define1[string]("ended_by_incident", "%s was ended, since the database may have forgotten that it was revoked.")
	KeyRevokedAsksAPerson    = define("key_revoked_asks_a_person", "The agent's key was revoked, and no person has approved this write, so one must.")
	NoResendOfRevokedKey     = define("no_resend_of_revoked_key", "the agent's key was revoked, and no person has approved it")
	AgentWasRemoved          = define("agent_was_removed", "The agent was removed from the configuration.")
	KeyFreedByUndo           = define("key_freed_by_undo", "It has been undone, so its business key is free again.")
	MayHaveBeenAppliedBefore = define("may_have_been_applied_before", "Countersign's database was restored, so if this call was made before, it may have been applied then.")
)

// Refusals.
var RejectionStands = define("rejection_stands", "A person rejected it, so it cannot be sent again.")

// The states' names, for use inside other messages.
var states = map[string]Message{
	"pending":   define("state_pending", "pending"),
	"queued":    define("state_queued", "queued"),
	"executing": define("state_executing", "executing"),
	"unknown":   define("state_unknown", "unknown"),
	"succeeded": define("state_succeeded", "succeeded"),
	"errored":   define("state_errored", "errored"),
	"failed":    define("state_failed", "failed"),
	"rejected":  define("state_rejected", "rejected"),
	"denied":    define("state_denied", "denied"),
	"expired":   define("state_expired", "expired"),
	"cancelled": define("state_cancelled", "cancelled"),
	"abandoned": define("state_abandoned", "abandoned"),
}

// State names a state. One that only a newer release knows keeps its stored name.
func State(name string) Message {
	if known, ok := states[name]; ok {
		return known
	}
	return Verbatim(name)
}

// Personal keys, and connections.
var (
	KeyCreatedFor  = define3[string, string, string]("key_created_for", "Key %s was created. It acts for %s, until %s.")
	KeyRenewed     = define2[string, string]("key_renewed", "Key %s now lasts until %s.")
	KeyHolderGone  = define1[string]("key_holder_gone", "The configuration no longer lets %s have it.")
	Connected      = define2[string, string]("connected", "The connection %s to %s was made.")
	ConnectedAs    = define1[string]("connected_as", "The provider calls the account %s.")
	Disconnected   = define3[string, string, string]("disconnected", "The connection %s to %s, which %s made, was ended.")
	ConnectionLost = define3[string, string, string]("connection_lost", "The connection %s to %s, which %s made, has lapsed: its token is no longer accepted.")
	TargetHasTwin  = define("target_has_twin", "Two targets now have its address, and each needs a connection of its own.")
	TargetIsGone   = define("target_is_gone", "Its target has not been in the configuration for 30 days.")
	OwnerIsGone    = define("owner_is_gone", "The configuration no longer lets them sign in.")

	AccountChanged     = define("account_changed", "It would now be done through another connection, which may be another account.")
	WaitsForConnection = define1[string]("waits_for_connection", "It waits until an account at %s is connected again.")
	ConnectionIsBack   = define("connection_is_back", "The same account is connected again.")
	StuckDisconnected  = define("stuck_disconnected", "The connection through which it was sent has ended, and a new one proves nothing about it.")

	ToConnect    = define1[string]("to_connect", "connect to %s")
	ToDisconnect = define1[string]("to_disconnect", "disconnect from %s")
	ToCreateKey  = define("to_create_key", "create a key")
	ToRevokeKey  = define("to_revoke_key", "revoke a key")
)

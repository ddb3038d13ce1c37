package ops_test

// theme narrows what a history draws from. A fault that takes ten particular
// steps is out of reach of histories in which anything can happen.
type theme struct {
	name string
	// These are drawn from evenly, so a repeated value is likelier.
	tools, titles []string
	needs         []int
	fates         []fate
	views         []view
	changes       []change
	// open is how many operations may be open at once.
	open int
	// These weigh the optional steps. For scale, an approval weighs 20.
	revise, stop, settle, waitInDoubt, trespass, changeObject, reconfigure, pause, runs, withoutID, team, cover, revoke, failJob, undo, restore, converse, read int
	// changeKind weighs the tries at turning a read into a write, or the reverse. With it, reads use mixedTool.
	changeKind int
	// connect weighs connecting and disconnecting. With it, the agent has a personal key.
	connect int
	// mustReach has the kinds of event and the situations without which the theme has not done its job.
	mustReach []string
	// atOnce lets some submissions begin the attempt in their own commit.
	atOnce bool
	// isEgress plays the steps of promises_egress_test.go in place of the usual ones.
	isEgress bool
}

// change is what one deploy alters.
type change int

const (
	ruleChange change = iota
	requestChange
	accountChange
	capChange
	escalationChange
)

// The situations that no one kind of event shows.
const (
	submissionBegan          = "a submission began the attempt"
	directBegin              = "a last approval began the attempt"
	countKept                = "the rule asked for fewer approvals than were needed before"
	sendAgainUnderLooserRule = "send again under a looser rule"
	resent                   = "a resend under the key"
	pauseHeldSend            = "a pause held a send"
	pauseDuringApproval      = "a pause came while a last approval waited"
	runCancelledWaiting      = "a run was cancelled before a send"
	runCancelledSent         = "a run was cancelled after a send"
	runClosed                = "a cancelled run refused a step"
	runFull                  = "a run had no steps left"
	twinHeld                 = "a twin was held"
	earlierTwinHeld          = "a twin that came first was held"
	twinOfSuccessHeld        = "a twin was held after the doubt ended in success"
	twinApproved             = "a twin was sent with an approval"
	serializedWait           = "a write waited for its resource"
	reconfigured             = "a deploy"
	oldReplicaWorked         = "a superseded replica finished its work"
	doubtAtOtherAccount      = "a tool had moved to another account than its doubt"
	claimedAtOtherTarget     = "a tool had moved back, and the target in between had claimed its doubt"
	multiPageProof           = "a miss of several pages proved absence"
	listShifted              = "a list shifted between pages"
	listLagged               = "a list lagged behind a write"
	shiftHidWrite            = "a shift hid a write after the quiet time"
	cacheReplayed            = "a cache replayed an old list after the quiet time"
	acceptedOutlastsQuiet    = "a write answered 202 was still to land after the quiet time"
	outageHeldSend           = "an outage held a send"
	probed                   = "a target that was down was probed"
	repeatOfUnknown          = "a call repeated a write whose outcome was unknown"
	repeatOfEarlierRevision  = "a call repeated an earlier revision"
	repeatOfOverwritten      = "a call repeated a write whose resource had been written again"
	pollAfterRestart         = "a restarted agent fetched an outcome by calling again"
	notSentAfterRestart      = "a restarted agent was told that its call was not sent again"
	notSentAfterLostReply    = "an agent that lost our reply was told that its call was not sent again"
	notSentWithoutWaiting    = "an agent asked for A, B and A without waiting, and was asked"
	insistedInTalk           = "an agent insisted when it was asked"
	secondTimeSent           = "A, B and A were all sent"
	secondTimeNotInBulk      = "a batch refused a second time"
	personAfterError         = "an error made a person decide where the rule did not"
	errorUnderKey            = "an error left a write with a business key unknown"
	errorWithLostLookup      = "an error left a write unknown, since its lookup was lost"
	followerSent             = "a write was sent after the one that it followed"
	followerCancelled        = "a write was cancelled for the one that it followed"
	followerOfDoubt          = "a write was cancelled because the one that it followed needed an operator"
	followerOfUnconfirmed    = "a write was cancelled because the one that it followed was not confirmed"
	repeatWindowPassed       = "an equal call came after the window"
	insistedTwice            = "a call with repeat_of was sent again"
	keyRefused               = "a business key refused a call"
	provenBeforeQuiet        = "a fence proved absence before the quiet time"
	lateWriteFenced          = "a fence stopped a write that was on its way"
	holdLifted               = "an operator lifted a hold"
	outageSpentNothing       = "an outage left room for more attempts than the budget"
	capAskedForPerson        = "a cap asked for a person where the rule did not"
	capFilledExactly         = "a total reached its cap exactly"
	capRefused               = "a cap refused a call"
	chargeRanOut             = "an applied write stopped counting"
	unknownCounted           = "an unknown outcome counted"
	forgottenSend            = "a restore showed an applied write as waiting"
	forgottenWhole           = "an applied write was forgotten whole, and replayed"
	personWasTold            = "a person was asked about what may be a replay"
	operatorReleased         = "an operator released a write after a restore"
	retryKeptTurn            = "a write that was to be retried kept its turn"
	undoRepeated             = "an undo was asked for again while it stood"
	undoAskedAnew            = "an undo was asked for after one had ended with no effect"
	undoOfUnknownRefused     = "an undo of an unknown outcome was refused"
	readStoredWithAnswer     = "a read was stored with its answer"
	readStoredInFlight       = "a slow read was stored before its answer"
	readLostInCrash          = "a read held a slot, and was never stored"
	readWaitedForSlot        = "a read waited for a slot"
	readTriedAgain           = "a read was tried again"
	pauseHeldRead            = "a pause held a read"
	sentUnderGrant           = "a write left under a grant"
	grantUsedUp              = "a grant's last use was taken"
	grantCoveredOtherTool    = "a grant approved a call of a tool that was ticked"
	grantAfterConversation   = "a grant was given after its conversation had ended"
	sentUnderCover           = "a write left with a deputy's approval"
	sentAfterEscalation      = "a write left with the approval of someone that it escalated to"
)

var (
	allTitles = []string{"a", "b", "c", "政策"}
	allFates  = []fate{answered, answered, answerLost, answerLost, requestLost, requestLost, landsLate, landsLate, accepted, refused, throttled, heldOff, unreachable}
	allViews  = []view{plain, plain, plain, plain, broken, slowly, growing, shrinking, churning, cached, stuck}
)

var themes = []theme{
	{
		name: "everything", atOnce: true, tools: toolsWithoutKey, titles: allTitles, needs: []int{0, 0, 0, 1, 1, 2}, fates: allFates, views: allViews,
		changes: []change{ruleChange, requestChange, accountChange}, open: 3,
		revise: 3, stop: 1, settle: 4, waitInDoubt: 2, trespass: 1, changeObject: 2, reconfigure: 1, pause: 1, runs: 1,
		mustReach: []string{"submitted", "amended", "approved", "rejected", "cancelled", "cancel_requested", "settled"},
	},
	{
		name: "recovery", tools: toolsWithoutKey, titles: allTitles, needs: []int{0}, fates: allFates, views: []view{plain, plain, plain, broken, slowly},
		open: 2, stop: 1, settle: 4, waitInDoubt: 4, changeObject: 2,
		mustReach: []string{
			"attempt_applied", "attempt_not_sent", "attempt_refused", "attempt_retry", "attempt_unknown", "lease_lapsed", "late_answer",
			"lookup_hit", "lookup_miss", "lookup_inconclusive", "needs_operator", resent,
		},
	},
	{
		name: "revisions", tools: []string{"bound", "bound", "keyed"}, titles: allTitles, needs: []int{0, 1, 2, 2}, fates: []fate{answered},
		views: []view{plain}, changes: []change{ruleChange, ruleChange, requestChange}, open: 2, revise: 4, changeObject: 8, reconfigure: 5,
		mustReach: []string{"edited", "object_changed", "request_changed", "rule_updated", reconfigured, countKept, directBegin},
	},
	{
		name: "send again", tools: []string{"bare"}, titles: allTitles, needs: []int{2}, fates: []fate{requestLost}, views: []view{plain},
		changes: []change{ruleChange}, open: 1, settle: 15, waitInDoubt: 15, reconfigure: 4,
		mustReach: []string{"send_again", sendAgainUnderLooserRule},
	},
	{
		name: "pauses and runs", atOnce: true, tools: []string{"keyed", "keyed", "bound"}, titles: allTitles, needs: []int{0, 1, 1},
		fates: []fate{answered, answered, requestLost, throttled}, views: []view{plain}, open: 3, pause: 4, runs: 3,
		mustReach: []string{pauseHeldSend, pauseDuringApproval, directBegin, submissionBegan, runCancelledWaiting, runCancelledSent, runClosed, runFull},
	},
	{
		name: "reads", atOnce: true, tools: []string{"keyed"}, titles: allTitles, needs: []int{0, 0, 1}, fates: []fate{answered, answered, requestLost},
		views: []view{plain}, changes: []change{requestChange}, open: 1, pause: 1, reconfigure: 1, read: 8,
		mustReach: []string{readStoredWithAnswer, readStoredInFlight, readLostInCrash, readWaitedForSlot, readTriedAgain, pauseHeldRead},
	},
	{
		name: "reads of a write tool", atOnce: true, tools: []string{mixedTool}, titles: allTitles, needs: []int{0, 1},
		fates: []fate{answered, answerLost, requestLost}, views: []view{plain}, changes: []change{requestChange},
		open: 2, pause: 1, reconfigure: 1, read: 7, changeKind: 6,
		mustReach: []string{readStoredWithAnswer, readTriedAgain, readStayedRead, writeStayedWrite, "lookup_hit"},
	},
	{
		name: "connections", atOnce: true, tools: []string{"keyed", "conclusive", "keyed_lookup", "bound"}, titles: allTitles, needs: []int{0, 0, 1, 1},
		fates: []fate{answered, answerLost, requestLost, landsLate, throttled}, views: []view{plain}, open: 3, settle: 2, waitInDoubt: 8, pause: 1, connect: 2,
		mustReach: []string{
			"account_changed", "awaits_connection", "reconnected", "approval_voided", "lookup_hit", "absence_proven", resent,
			refusedUnconnected, approvalKept, endedInFlight, doubtOutlivedIt, heldForRevokedKey,
		},
	},
	{
		name: "twins", tools: []string{"serial", "serial", "serial", "serial_bound", "conclusive"}, titles: []string{"a"}, needs: []int{0},
		fates: []fate{answerLost, answerLost, landsLate, requestLost, throttled}, views: []view{plain}, open: 3, settle: 2, waitInDoubt: 4,
		mustReach: []string{"twin_in_doubt", twinHeld, earlierTwinHeld, twinOfSuccessHeld, twinApproved, serializedWait, retryKeptTurn},
	},
	{
		name: "lists", tools: []string{"conclusive"}, titles: allTitles, needs: []int{0}, fates: []fate{answerLost, landsLate, landsLate, requestLost},
		views: []view{plain, plain, growing, shrinking, shrinking, churning, churning, cached, stuck}, open: 2, waitInDoubt: 10,
		mustReach: []string{"absence_proven", multiPageProof, listShifted, listLagged, shiftHidWrite, cacheReplayed},
	},
	{
		name: "accepted", tools: []string{"conclusive", "keyed_lookup"}, titles: allTitles, needs: []int{0},
		fates: []fate{accepted, accepted, requestLost, answered}, views: []view{plain}, open: 2, settle: 1, waitInDoubt: 8,
		mustReach: []string{acceptedOutlastsQuiet},
	},
	{
		name: "jobs", tools: []string{toolWithJobs}, titles: allTitles, needs: []int{0},
		fates: []fate{accepted, accepted, accepted, landsLate, landsLate, requestLost}, views: []view{plain, plain, plain, broken, slowly},
		changes: []change{accountChange}, open: 2, stop: 1, settle: 1, waitInDoubt: 3, reconfigure: 1, failJob: 8,
		mustReach: []string{"job_running", "job_unreadable", "job_done", "job_failed", "needs_operator", resent, doubtAtOtherAccount},
	},
	{
		name: "confirming and undoing", tools: []string{toolWithUndo}, titles: []string{"a", ignoredTitle}, needs: []int{0},
		fates: []fate{answered, answered, answered, answerLost, refused}, views: []view{plain, plain, plain, plain, broken},
		changes: []change{accountChange}, open: 1, revise: 1, stop: 3, reconfigure: 1, undo: 5,
		mustReach: []string{"confirmed", "not_confirmed", "unchecked", undoRepeated, undoAskedAnew, undoOfUnknownRefused},
	},
	{
		name: "restores", atOnce: true, tools: []string{"conclusive", "inconclusive", "keyed", "keyed", "keyed_lookup", "bare", toolWithReceipts}, titles: allTitles, needs: []int{0, 0, 1},
		fates: []fate{answered, answered, answered, answerLost, landsLate, refused, throttled}, views: []view{plain, plain, plain, plain, broken},
		open: 3, stop: 1, settle: 2, waitInDoubt: 2, restore: 4,
		mustReach: []string{forgottenSend, forgottenWhole, personWasTold, operatorReleased, "lookup_hit", "absence_proven", "went_on", "needs_operator"},
	},
	{
		name: "accounts", tools: []string{"keyed", "conclusive", "keyed_lookup", "serial", "serial"}, titles: allTitles, needs: []int{0},
		fates: []fate{answerLost, landsLate, requestLost}, views: []view{plain}, changes: []change{accountChange},
		open: 2, settle: 2, waitInDoubt: 4, reconfigure: 6,
		mustReach: []string{doubtAtOtherAccount, oldReplicaWorked},
	},
	{
		name: "rollbacks", tools: []string{"keyed_lookup"}, titles: allTitles, needs: []int{0}, fates: []fate{requestLost}, views: []view{plain},
		changes: []change{accountChange}, open: 2, waitInDoubt: 2, reconfigure: 8,
		mustReach: []string{claimedAtOtherTarget, resent},
	},
	{
		name: "outages", atOnce: true, tools: []string{"keyed", "conclusive", "bound"}, titles: allTitles, needs: []int{0, 0, 1},
		fates: []fate{unreachable, unreachable, unreachable, unreachable, heldOff, throttled, answerLost, answered}, views: []view{plain}, open: 2,
		mustReach: []string{outageHeldSend, probed, holdLifted, outageSpentNothing},
	},
	{
		name: "receipts", tools: []string{toolWithReceipts}, titles: allTitles, needs: []int{0},
		fates: []fate{answerLost, landsLate, landsLate, requestLost, answered}, views: []view{plain, plain, plain, broken, slowly},
		changes: []change{accountChange}, open: 2, stop: 1, settle: 1, waitInDoubt: 1, reconfigure: 1,
		mustReach: []string{"lookup_hit", "lease_lapsed", provenBeforeQuiet, lateWriteFenced, doubtAtOtherAccount},
	},
	{
		name: "repeats and business keys", atOnce: true, tools: []string{"conclusive", toolWithKey}, titles: []string{"a", "b"}, needs: []int{0, 1},
		fates: []fate{answered, answered, answerLost, requestLost, refused}, views: []view{plain}, open: 1,
		revise: 6, stop: 1, settle: 3, waitInDoubt: 3, withoutID: 14,
		mustReach: []string{repeatOfUnknown, repeatOfEarlierRevision, repeatOfOverwritten, repeatWindowPassed, insistedTwice, keyRefused},
	},
	{
		name: "equal calls in conversations", atOnce: true, tools: []string{"bare"}, titles: []string{"a", "b"}, needs: []int{1},
		fates: []fate{answered, answered, answered, answered, answered, refused}, views: []view{plain}, open: 2, revise: 1, stop: 1, converse: 20,
		mustReach: []string{
			pollAfterRestart, notSentAfterRestart, notSentAfterLostReply, notSentWithoutWaiting, insistedInTalk, secondTimeSent, secondTimeNotInBulk,
		},
	},
	{
		name: "errors", atOnce: true, tools: []string{"bare", "conclusive", toolWithKey}, titles: []string{"a"}, needs: []int{0},
		fates: []fate{errorFirst, errorAfter, answered}, views: []view{plain}, open: 2, settle: 1, waitInDoubt: 2, converse: 12,
		mustReach: []string{"attempt_errored", "settled", personAfterError, errorUnderKey, errorWithLostLookup},
	},
	{
		name: "order", atOnce: true, tools: []string{"bare", "keyed", toolWithUndo}, titles: allTitles, needs: []int{0, 0, 1},
		fates: []fate{answered, answered, answered, answered, errorAfter, requestLost, refused}, views: []view{plain}, open: 4, stop: 1, converse: 12,
		mustReach: []string{followerSent, followerCancelled, followerOfDoubt, followerOfUnconfirmed},
	},
	{
		name: "caps", atOnce: true, tools: []string{teamTool}, titles: []string{"a", "b", "c"}, needs: []int{0, 0, 0, 1},
		fates: []fate{answered, answered, answerLost, requestLost, refused}, views: []view{plain}, changes: []change{capChange},
		open: 4, revise: 4, stop: 1, settle: 3, waitInDoubt: 2, reconfigure: 4, team: 5,
		mustReach: []string{capAskedForPerson, capFilledExactly, capRefused, chargeRanOut, unknownCounted, "cap_exceeded", "amended", "edited"},
	},
	{
		name: "grants", tools: []string{teamTool}, titles: allTitles, needs: []int{1, 1, 1, 1, 2},
		fates: []fate{answered, refused, refused, answerLost, throttled}, views: []view{plain}, changes: []change{capChange, escalationChange},
		open: 3, revise: 2, stop: 1, reconfigure: 2, team: 1, revoke: 6,
		mustReach: []string{sentUnderGrant, grantUsedUp, "approval_voided"},
	},
	{
		name: "grants for a conversation", tools: stepTools, titles: allTitles, needs: []int{1},
		fates: []fate{answered, answered, answered, refused}, views: []view{plain}, changes: []change{ruleChange},
		open: 1, reconfigure: 1, revoke: 1, converse: 18,
		mustReach: []string{sentUnderGrant, grantCoveredOtherTool, grantAfterConversation},
	},
	{
		name: "cover and escalation", tools: []string{teamTool}, titles: allTitles, needs: []int{1, 2, 2},
		fates: []fate{answered, refused, throttled}, views: []view{plain}, changes: []change{escalationChange},
		open: 2, revise: 2, reconfigure: 2, team: 4, cover: 12, revoke: 4,
		mustReach: []string{sentUnderCover, sentAfterEscalation, "escalated", "approval_voided", "rule_updated"},
	},
	egressTheme,
}

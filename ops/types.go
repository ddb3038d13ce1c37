package ops

import (
	"github.com/countersign/countersign/ops/internal/checks"
	"github.com/countersign/countersign/ops/internal/lifecycle"
	"github.com/countersign/countersign/ops/internal/replay"
	"github.com/countersign/countersign/ops/internal/report"
)

// These are the values that handlers, pages and programs outside the module use.
// Each is defined and documented in the internal package that it names.

// An operation and its parts.
type (
	Operation    = lifecycle.Operation
	Intent       = lifecycle.Intent
	Record       = lifecycle.Record
	Revision     = lifecycle.Revision
	Cause        = lifecycle.Cause
	Attempt      = lifecycle.Attempt
	Budget       = lifecycle.Budget
	Doubt        = lifecycle.Doubt
	Failure      = lifecycle.Failure
	Effect       = lifecycle.Effect
	Evidence     = lifecycle.Evidence
	Pause        = lifecycle.Pause
	Scope        = lifecycle.Scope
	PauseReason  = lifecycle.PauseReason
	Milestone    = lifecycle.Milestone
	NotSentAgain = lifecycle.NotSentAgain
)

// What a person saw and decided, and what can still be done.
type (
	Seen       = lifecycle.Seen
	SeenScope  = lifecycle.SeenScope
	Prospect   = lifecycle.Prospect
	Verdict    = lifecycle.Verdict
	Settlement = lifecycle.Settlement
	Recovery   = lifecycle.Recovery
	GrantAsked = lifecycle.GrantAsked
	Step       = checks.Step
)

// State is where an operation stands.
type State = lifecycle.State

// The read models.
type (
	Filter           = report.Filter
	Page             = report.Page
	Counts           = report.Counts
	Inbox            = report.Inbox
	Detail           = report.Detail
	Twin             = report.Twin
	History          = report.History
	Comparison       = report.Comparison
	Run              = report.Run
	Stats            = report.Stats
	Backlog          = report.Backlog
	TargetStatus     = report.TargetStatus
	AgentStatus      = report.AgentStatus
	Hour             = report.Hour
	Log              = report.Log
	Trends           = report.Trends
	Span             = report.Span
	Wait             = report.Wait
	ToolDecisions    = report.ToolDecisions
	CapUse           = report.CapUse
	CapTotal         = report.CapTotal
	ChargeNow        = report.ChargeNow
	Delegations      = report.Delegations
	ToolReplay       = replay.Tool
	ReplayDifference = replay.Difference
)

// The states.
const (
	Pending   = lifecycle.Pending
	Queued    = lifecycle.Queued
	Executing = lifecycle.Executing
	Unknown   = lifecycle.Unknown
	Succeeded = lifecycle.Succeeded
	Errored   = lifecycle.Errored
	Failed    = lifecycle.Failed
	Rejected  = lifecycle.Rejected
	Denied    = lifecycle.Denied
	Expired   = lifecycle.Expired
	Cancelled = lifecycle.Cancelled
	Abandoned = lifecycle.Abandoned
)

// The effects.
const (
	EffectNone    = lifecycle.EffectNone
	EffectApplied = lifecycle.EffectApplied
	EffectUnknown = lifecycle.EffectUnknown
)

// The causes of a revision.
const (
	CauseSubmitted      = lifecycle.CauseSubmitted
	CauseAmended        = lifecycle.CauseAmended
	CauseEdited         = lifecycle.CauseEdited
	CauseObjectChanged  = lifecycle.CauseObjectChanged
	CauseRequestChanged = lifecycle.CauseRequestChanged
	CauseRuleChanged    = lifecycle.CauseRuleChanged
	CauseTwinInDoubt    = lifecycle.CauseTwinInDoubt
	CauseCapExceeded    = lifecycle.CauseCapExceeded
	CauseSendAgain      = lifecycle.CauseSendAgain
)

// An operator's verdicts.
const (
	VerdictApplied    = lifecycle.VerdictApplied
	VerdictNotApplied = lifecycle.VerdictNotApplied
	VerdictResend     = lifecycle.VerdictResend
	VerdictAbandon    = lifecycle.VerdictAbandon
)

// The milestones.
const (
	WasApproved     = lifecycle.WasApproved
	WasRejected     = lifecycle.WasRejected
	WasEdited       = lifecycle.WasEdited
	HadDuplicate    = lifecycle.HadDuplicate
	WasFound        = lifecycle.WasFound
	WasResent       = lifecycle.WasResent
	WasNotConfirmed = lifecycle.WasNotConfirmed
	WasNotDone      = lifecycle.WasNotDone
	WasForgotten    = lifecycle.WasForgotten
	WentOn          = lifecycle.WentOn
	WasPolled       = lifecycle.WasPolled
	WasAnsweredLate = lifecycle.WasAnsweredLate
	WasAbsent       = lifecycle.WasAbsent
	WasSettled      = lifecycle.WasSettled
	WasAbandoned    = lifecycle.WasAbandoned
)

// The kinds of event that logs and metrics single out.
const (
	KindApproved       = lifecycle.KindApproved
	KindAttemptStarted = lifecycle.KindAttemptStarted
	KindLeaseLapsed    = lifecycle.KindLeaseLapsed
	KindDuplicateFound = lifecycle.KindDuplicateFound
	KindCorrected      = lifecycle.KindCorrected
)

// The checks of intake.
const (
	StepTool     = checks.StepTool
	StepSchema   = checks.StepSchema
	StepAllow    = checks.StepAllow
	StepObject   = checks.StepObject
	StepOnce     = checks.StepOnce
	StepRequire  = checks.StepRequire
	StepApproval = checks.StepApproval
	StepCaps     = checks.StepCaps
	StepRequest  = checks.StepRequest
)

// The kinds of Scope, the form of an ID, and the sizes of lists.
const (
	ScopeTarget     = lifecycle.ScopeTarget
	ScopeAgent      = lifecycle.ScopeAgent
	IDPattern       = lifecycle.IDPattern
	DefaultPageSize = report.DefaultPageSize
	MaxPageSize     = report.MaxPageSize
	InboxSize       = report.InboxSize
	MaxCapTotals    = report.MaxCapTotals
	ChartHours      = report.ChartHours
	DuplicatesFor   = report.DuplicatesFor
)

// Every state, open ones first, and every verdict, milestone and range of waits.
var (
	States      = lifecycle.States
	Verdicts    = lifecycle.Verdicts
	Milestones  = lifecycle.Milestones
	Resolutions = lifecycle.Resolutions
	Waits       = report.Waits
)

// StateNames lists the states as text.
func StateNames() []string { return lifecycle.StateNames() }

// How far the check of an applied write has come.
const (
	Confirmed    = lifecycle.Confirmed
	NotConfirmed = lifecycle.NotConfirmed
	Unchecked    = lifecycle.Unchecked
)

// MilestoneNames lists Milestones as text.
func MilestoneNames() []string { return lifecycle.MilestoneNames() }

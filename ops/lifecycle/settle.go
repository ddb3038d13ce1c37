package lifecycle

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

type Verdict string

// The verdicts. VerdictResend is "send again": a new revision, with a new key and a new approval.
const (
	VerdictApplied    Verdict = "applied"
	VerdictNotApplied Verdict = "not_applied"
	VerdictResend     Verdict = "resend"
	VerdictAbandon    Verdict = "abandon"
)

var Verdicts = []Verdict{VerdictApplied, VerdictNotApplied, VerdictResend, VerdictAbandon}

type Settlement struct {
	Verdict  Verdict
	Evidence string
	// Result is optional JSON for the agent, for a write that was applied.
	Result string
}

func (in Settlement) Validate() error {
	switch {
	case !slices.Contains(Verdicts, in.Verdict):
		return fault.Invalid("/outcome", msg.ChooseVerdict)
	case strings.TrimSpace(in.Evidence) == "":
		return fault.Invalid("/evidence", msg.EvidenceRequired)
	case in.Result == "":
		return nil
	case in.Verdict != VerdictApplied:
		return fault.Invalid("/result", msg.ResultOnlyIfApplied)
	}
	if err := jsondata.CheckTyped(in.Result); err != nil {
		return fault.Invalid("/result", fault.From(err).Message)
	}
	return nil
}

// CheckVerdict says why a verdict is not safe from a page drawn at seenAt, or returns nil. tool may be nil.
func CheckVerdict(o *Operation, tool *target.Tool, verdict Verdict, seenAt time.Time) error {
	if o.State == Errored {
		return checkVerdictOnError(o, verdict, seenAt)
	}
	if o.State != Unknown {
		return o.wrongState(msg.CannotBeSettled)
	}
	if verdict != VerdictNotApplied && verdict != VerdictResend {
		return nil
	}
	r := RecoveryOf(o, tool, true)
	switch {
	case r.CanPoll && !o.NeedsOperator():
		return fault.New(fault.WrongState, msg.JobIsUnderWay)
	case o.Now.Before(r.QuietUntil):
		return fault.New(fault.WrongState, msg.TooEarlyToSettle)
	case seenAt.Before(r.QuietUntil) || seenAt.After(o.Now):
		return fault.New(fault.StaleDigest, msg.PageDrawnTooEarly)
	case verdict == VerdictResend && o.RestoreRisk != nil && o.RestoreRisk.DeferredState == Rejected:
		return fault.New(fault.WrongState, msg.RejectionStands)
	case verdict == VerdictResend && r.HasOtherWrite:
		return fault.New(fault.WrongState, msg.IDWasUsedBefore)
	case verdict == VerdictResend && o.CancelRequested:
		return fault.New(fault.WrongState, msg.CancelForbidsSending)
	case verdict == VerdictResend && o.AttemptsLeft() == 0:
		return fault.New(fault.WrongState, msg.NoAttemptsLeft)
	case verdict == VerdictResend:
		return cmp.Or(checkResendWouldLast(o), CheckRoomForRevision(o))
	}
	return nil
}

// checkVerdictOnError needs no quiet time, since the target has answered. The page must only have shown that answer.
func checkVerdictOnError(o *Operation, verdict Verdict, seenAt time.Time) error {
	switch {
	case verdict == VerdictResend || verdict == VerdictAbandon:
		return fault.New(fault.WrongState, msg.ErroredHasEnded)
	case verdict == VerdictNotApplied && seenAt.Before(earliest(o.Since, o.Now)):
		return fault.New(fault.StaleDigest, msg.ErrorCameSince)
	default:
		return nil
	}
}

func CheckSettle(o *Operation, tool *target.Tool, seen Seen, in Settlement) error {
	return cmp.Or(in.Validate(), o.checkAttempt(seen), CheckVerdict(o, tool, in.Verdict, seen.At))
}

// Settle applies an operator's verdict on a write that is unknown or errored. CheckSettle must have passed. again is
// needed only for VerdictResend: the same parameters, checked anew.
func Settle(o *Operation, actor string, in Settlement, again *Draft) (*Change, error) {
	c, e := newChange(o), event{kind: msg.KindSettled, actor: actor, evidence: Evidence{Comment: in.Evidence}}
	if c.State == Errored {
		c.clearTargetError()
	}
	if in.Verdict == VerdictNotApplied && c.IsHeldByIncident() {
		c.clearRisk(e.then(msg.SettledNotApplied))
		return c, nil
	}
	if in.Verdict != VerdictApplied {
		c.dropRisk()
	}
	switch in.Verdict {
	case VerdictApplied:
		var result jsontext.Value
		if in.Result != "" {
			result, _ = jsondata.Canonical([]byte(in.Result)) // Validate has checked it.
		}
		c.succeed(result, e.then(msg.SettledApplied), false)
	case VerdictNotApplied:
		c.fail(OnNotApplied, string(VerdictNotApplied), msg.SettledNotApplied, e.then(msg.SettledNotApplied))
	case VerdictAbandon:
		c.fail(OnAbandon, string(Abandoned), msg.SettledAbandoned, e.then(msg.SettledAbandoned))
	case VerdictResend:
		return c, c.revise(again, CauseSendAgain, e)
	}
	return c, nil
}

// MatchesEvent reports whether an event of that kind and state, and o's result, came from this settlement.
func (in Settlement) MatchesEvent(o *Operation, kind string, state State) bool {
	switch in.Verdict {
	case VerdictApplied:
		result, _ := jsondata.Canonical([]byte(in.Result)) // What is not JSON equals no result.
		return state == Succeeded && (in.Result == "" || result != nil && bytes.Equal(result, o.Result))
	case VerdictAbandon:
		return state == Abandoned
	case VerdictNotApplied:
		return kind == msg.KindSettled && state != Succeeded && state != Abandoned
	default:
		return in.Verdict == VerdictResend && kind == string(CauseSendAgain)
	}
}

func CheckReconcileNow(o *Operation, tool *target.Tool, isAuthorized func() bool) error {
	if o.State != Unknown {
		return o.wrongState(msg.CannotBeReconciled)
	}
	switch r := RecoveryOf(o, tool, isAuthorized()); {
	case r.CanPoll:
	case !r.CanLookUp && !r.CanResend:
		return fault.New(fault.WrongState, msg.NothingToTry.Then(r.whyStuck(o.Doubt)))
	case !r.CanLookUp && o.Paused():
		return fault.New(fault.WrongState, msg.NothingWhilePaused)
	}
	return nil
}

// ReconcileNow brings the next round of reconciliation forward. It lifts no limit. CheckReconcileNow must have passed.
func ReconcileNow(o *Operation, actor, comment string) *Change {
	c := newChange(o)
	c.Doubt.Asked = true
	if !c.IsLeased() {
		c.dueAfter(0)
	}
	e := event{kind: msg.KindReconcileRequested, actor: actor, evidence: Evidence{Comment: comment}}
	c.log(e.then(msg.ReconcileRequested))
	return c
}

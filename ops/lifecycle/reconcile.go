package lifecycle

import (
	"time"

	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/limits"
)

// loggedLookups is how many lookups each get an event. Later ones get one only
// if they say something new, so that a long wait does not bury the timeline.
const loggedLookups = 20

const kindLookupHit, kindAbsenceProven = "lookup_hit", "absence_proven"

// Round is what one round of reconciliation learned.
type Round struct {
	// Claimed is the operation as it was when the round began. Its Now is when the lookup began.
	Claimed *Operation
	// Report is nil if no job was polled, and Finding if there was no lookup.
	Report  *target.Answer
	Finding *target.Finding
	// IsAuthorized says whether the operation's caller may still ask for it.
	IsAuthorized bool
}

// WantsLookup reports whether a round should make one, after its poll. While a job is under way and in time, only its own end counts.
func (round Round) WantsLookup() bool {
	report := round.Report
	return report == nil || report.Outcome == target.Unknown && report.Outage == "" && report.Throttle == 0 && (!report.Accepted || round.Claimed.NeedsOperator())
}

// Reconcile applies a round to o as it stands now. A job's end or a hit settles it. Otherwise it
// takes the next way of recovery: a resend under the key, proof of absence, or an operator.
func Reconcile(o *Operation, g *limits.Gate, tool *Tool, round Round) *Change {
	c, f := newChange(o), round.Finding
	c.Now = g.Now
	// A finding is void once another attempt has been made, unless it shows the marker.
	isUnchanged := c.State == Unknown && len(c.Attempts) == len(round.Claimed.Attempts)
	switch {
	case round.Report != nil && round.Report.Outcome == target.Applied && c.State != Succeeded:
		c.jobDone(*round.Report)
	case f != nil && f.Match == target.Hit && (isUnchanged || (tool.ByMarker || f.ByReceipt) && c.State != Succeeded):
		c.found(*f, tool)
	case !isUnchanged || !HoldsLease(o, round.Claimed, g.Now):
		return nil
	case f != nil && f.Outage != "" && tool.Target == c.Target, round.Report != nil && round.Report.Outage != "":
		c.dueAfter(0) // The target was not asked. Its circuit breaker decides when it can be.
	case f != nil && f.IsOtherWrite:
		c.foundOtherWrite(*f, tool)
	case round.Report != nil && c.Doubt.Job.Attempt == round.Claimed.Doubt.Job.Attempt && c.applyPoll(*round.Report):
	default:
		c.notFound(g, tool, round)
	}
	return c
}

func (c *Change) found(f target.Finding, tool *Tool) {
	e := event{kind: kindLookupHit, message: msg.FoundByState, evidence: Evidence{Detail: f.Problem, Reply: f.Excerpt}}
	if f.ByReceipt {
		e.message = msg.FoundByReceipt
	} else if tool.ByMarker {
		e.message = msg.FoundByMarker
	}
	c.succeed(f.Result, e, !c.State.Sent())
	if f.Hits > 1 && tool.ByMarker {
		if c.Copies = f.Hits; !c.Erased {
			c.ExtraResults = f.ExtraResults
		}
		c.log(event{kind: KindDuplicateFound, message: msg.DuplicateFound(f.Hits)})
		c.reach(HadDuplicate, 0)
		c.notify(NoticeNeedsOperator)
	}
}

func (c *Change) notFound(g *limits.Gate, tool *Tool, round Round) {
	c.enforceLimits()
	r, d, f, begunAt := RecoveryOf(c.Operation, tool, round.IsAuthorized), c.Doubt, round.Finding, round.Claimed.Now
	if f != nil {
		c.noteLookup(*f, begunAt, r)
	}
	d.Rounds++
	d.Asked = false
	lookupHadItsTurn := f == nil || f.Match == target.Miss || d.Inconclusive >= maxInconclusive
	switch {
	case !r.CanResend:
	case !c.Ballot.Met() && lookupHadItsTurn && g.InCharge && !r.provesAbsence(f, begunAt):
		c.askBeforeResend()
		return
	case !c.Ballot.Met():
	case tool.Target == c.Target && lookupHadItsTurn:
		c.tryBegin(g, tool)
	case g.InCharge:
		c.Target = tool.Target // If its tool has moved away and back, g is another target's gate. The next round has the right one.
	}
	switch {
	case c.Began:
	case g.InCharge && r.provesAbsence(f, begunAt):
		e := event{kind: kindAbsenceProven, message: msg.AbsenceProven}
		if r.Fences {
			e.message = msg.FencedOut
		}
		if c.IsHeldByIncident() {
			c.clearForgotten(e)
			return
		}
		c.move(OnAbsenceProven, e)
		c.enforceLimits()
	case c.IsHeldByIncident() && g.InCharge && lookupHadItsTurn && c.resumeIfDeduplicated(tool, f == nil || !begunAt.Before(r.QuietUntil)):
	default:
		c.planRecovery(tool, round.IsAuthorized)
	}
}

func (c *Change) noteLookup(f target.Finding, begunAt time.Time, r Recovery) {
	d := c.Doubt
	isAfterQuiet := !begunAt.Before(r.QuietUntil)
	isNews := f.Match != d.LastLookup || isAfterQuiet && d.LastLookupAt.Before(r.QuietUntil)
	d.Lookups++
	d.LastLookup, d.LastLookupAt = f.Match, begunAt
	message := msg.LookupInconclusive
	switch {
	case f.Match == target.Inconclusive:
		d.Inconclusive++
	case r.Fences:
		d.Inconclusive, message = 0, msg.NoReceipt
	default:
		d.Inconclusive, message = 0, msg.LookupMissed(f.Pages, f.Items)
		if !isAfterQuiet || r.Accepted {
			message = message.Then(msg.CouldStillLand)
		}
	}
	if isNews || d.Asked || d.Lookups <= loggedLookups {
		c.log(event{kind: "lookup_" + string(f.Match), message: message, evidence: Evidence{Detail: f.Problem, Reply: f.Excerpt}})
	}
}

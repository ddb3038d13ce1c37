package lifecycle

import (
	"slices"

	"github.com/countersign/countersign/internal/msg"
)

// Milestone is a step that the overview counts, and that lists can filter by.
type Milestone string

const (
	WasApproved     Milestone = "approved" // by all who were needed
	WasRejected     Milestone = "rejected"
	WasEdited       Milestone = "edited"
	HadDuplicate    Milestone = "duplicate"
	WasNotConfirmed Milestone = "not_confirmed"
	WasNotDone      Milestone = "not_done"  // approved by someone, and then neither applied nor rejected
	WasForgotten    Milestone = "forgotten" // put in doubt by an incident

	// How an unknown outcome ended.
	WasFound        Milestone = "found"
	WasResent       Milestone = "resent"
	WasAnsweredLate Milestone = "answered_late"
	WasPolled       Milestone = "polled"
	WasAbsent       Milestone = "absent"
	WentOn          Milestone = "went_on" // under a guard, or because nothing was lost
	WasSettled      Milestone = "settled"
	WasAbandoned    Milestone = "abandoned"
)

// Resolutions lists the ways in which an unknown outcome ends, and Milestones lists all.
var (
	Resolutions = []Milestone{
		WasFound, WasResent, WasAnsweredLate, WasPolled, WasAbsent, WentOn, WasSettled, WasAbandoned,
	}
	Milestones = append([]Milestone{
		WasApproved, WasRejected, WasEdited, HadDuplicate, WasNotConfirmed, WasNotDone, WasForgotten,
	}, Resolutions...)
)

func MilestoneNames() []string { return namesOf(Milestones) }

// Progress is what an operation has been through.
type Progress struct {
	Milestones []Milestone
	// WaitedSeconds is how long it had been pending when it first reached WasApproved.
	WaitedSeconds int
}

func (p Progress) HasReached(m Milestone) bool { return slices.Contains(p.Milestones, m) }

// noteMilestone is called before the move is made.
func (c *Change) noteMilestone(on Trigger, to State, e event) {
	if to.Final() && to != Succeeded && to != Rejected && len(c.Ballot.Given) > 0 {
		c.reach(WasNotDone)
	}
	switch {
	case on == OnQuorum && !c.HasReached(WasApproved):
		c.reach(WasApproved)
		c.WaitedSeconds = int(max(c.Now.Sub(c.Since), 0).Seconds())
	case on == OnRejection:
		c.reach(WasRejected)
	case e.kind == string(CauseEdited):
		c.reach(WasEdited)
	case c.Doubt != nil && !to.Sent():
		c.reach(resolution(on, e))
	}
}

func resolution(on Trigger, e event) Milestone {
	switch {
	case on == OnAbandon:
		return WasAbandoned
	case e.kind == msg.KindAbsenceProven:
		return WasAbsent
	case on == OnSendAgain || e.kind == msg.KindSettled:
		return WasSettled
	case on == OnResume:
		return WentOn
	case on == OnJobFailed || e.kind == msg.KindJobDone:
		return WasPolled
	case e.kind == msg.KindLookupHit:
		return WasFound
	case e.kind == msg.KindCorrected:
		return WasAnsweredLate
	default:
		return WasResent
	}
}

func (c *Change) reach(m Milestone) {
	if !c.HasReached(m) {
		c.Milestones = append(slices.Clip(c.Milestones), m)
	}
}

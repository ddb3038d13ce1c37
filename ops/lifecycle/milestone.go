package lifecycle

import (
	"slices"
	"time"

	"github.com/countersign/countersign/internal/msg"
)

// Milestone is a step that the overview counts, and that lists can filter by.
type Milestone string

// What people decided, and what a read of the target can find wrong.
const (
	WasApproved     Milestone = "approved" // by all who were needed
	WasRejected     Milestone = "rejected"
	WasEdited       Milestone = "edited"
	HadDuplicate    Milestone = "duplicate"
	WasNotConfirmed Milestone = "not_confirmed"
)

// WasNotDone is reached by a write that someone approved, and that ends without success for another reason than a rejection.
const WasNotDone Milestone = "not_done"

// WasForgotten is reached by a write that an incident puts in doubt.
const WasForgotten Milestone = "forgotten"

// How an unknown outcome ended.
const (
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
	Resolutions = []Milestone{WasFound, WasResent, WasAnsweredLate, WasPolled, WasAbsent, WentOn, WasSettled, WasAbandoned}
	Milestones  = append([]Milestone{WasApproved, WasRejected, WasEdited, HadDuplicate, WasNotConfirmed, WasNotDone, WasForgotten}, Resolutions...)
)

// MilestoneNames lists Milestones as text.
func MilestoneNames() (names []string) {
	for _, m := range Milestones {
		names = append(names, string(m))
	}
	return names
}

// Progress is what an operation has been through.
type Progress struct {
	Milestones []Milestone
	// WaitedSeconds is how long it had been pending when it first reached WasApproved.
	WaitedSeconds int
}

// HasReached reports whether the milestone is among p's.
func (p Progress) HasReached(m Milestone) bool { return slices.Contains(p.Milestones, m) }

// Reached is a milestone that a change reaches. For a decision, Waited is how long the revision had been pending.
type Reached struct {
	Milestone Milestone
	Waited    time.Duration
}

// noteMilestone is told of a move before it is made.
func (c *Change) noteMilestone(on Trigger, to State, e event) {
	if to.Final() && to != Succeeded && to != Rejected && len(c.Ballot.Given) > 0 {
		c.reach(WasNotDone, 0)
	}
	switch {
	case on == OnQuorum:
		c.reach(WasApproved, c.Now.Sub(c.Since))
	case on == OnRejection:
		c.reach(WasRejected, c.Now.Sub(c.Since))
	case e.kind == string(CauseEdited):
		c.reach(WasEdited, 0)
	case c.Doubt != nil && !to.Sent():
		c.reach(resolution(on, e), 0)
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

func (c *Change) reach(m Milestone, waited time.Duration) {
	c.Reached = append(c.Reached, Reached{m, max(waited, 0)})
	if slices.Contains(c.Milestones, m) {
		return
	}
	c.Milestones = append(slices.Clip(c.Milestones), m)
	if m == WasApproved {
		c.WaitedSeconds = int(max(waited, 0).Seconds())
	}
}

package lifecycle

import (
	"time"

	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/limits"
)

const (
	// confirmReads is how many reads must disagree before a write is not confirmed, since a target may show it late.
	confirmReads = 3
	// maxConfirmFailures is how many reads may say nothing, outages apart, before the check is given up.
	maxConfirmFailures = 10
)

// ConfirmStatus is how far the check of an applied write has come. It is empty if the tool has no `confirm`.
type ConfirmStatus string

// The statuses. A write is Unchecked if the target could not be asked, so that nothing is known either way.
const (
	ToConfirm    ConfirmStatus = "to_confirm"
	Confirmed    ConfirmStatus = "confirmed"
	NotConfirmed ConfirmStatus = "not_confirmed"
	Unchecked    ConfirmStatus = "unchecked"
)

// Confirmation is the check that an applied write did what was asked.
type Confirmation struct {
	Status ConfirmStatus `json:"status"`
	// Disagreed counts the reads that contradicted the write, and Failures those that said nothing.
	Disagreed int `json:"disagreed,omitzero"`
	Failures  int `json:"failures,omitzero"`
	// Message is the tool's own, if it is NotConfirmed.
	Message string `json:"message,omitzero"`
}

// IsConfirming reports whether the write has been applied, and its check is still to come.
func (o *Brief) IsConfirming() bool {
	return o.State == Succeeded && o.Confirmation.Status == ToConfirm
}

// IsDone reports whether the operation has ended, and no check of it is to come.
func (o *Brief) IsDone() bool { return o.State.Final() && !o.IsConfirming() }

// Confirmed is nil until a check has shown whether the write did what was asked.
func (o *Brief) Confirmed() *bool {
	if status := o.Confirmation.Status; status == Confirmed || status == NotConfirmed {
		return new(status == Confirmed)
	}
	return nil
}

// confirmBy is when the check is given up although no read could be made, as in a long outage.
func (o *Brief) confirmBy() time.Time { return o.Since.Add(o.Budget.allowed()) }

func (c *Change) planConfirmation(wait time.Duration) {
	if !c.IsConfirming() {
		return
	}
	if c.Erased {
		c.endConfirmation(Unchecked)
		return
	}
	c.dueAfter(wait)
	if c.SerialKey != nil && c.Confirmation.Failures < confirmReads {
		// The next write could contradict the check. An expired lease holds the resource, and takes no slot.
		c.LeaseUntil = c.Now
	}
}

func (c *Change) endConfirmation(status ConfirmStatus) {
	c.Confirmation.Status = status
	c.unschedule()
}

// CanConfirm reports whether tool, which may be nil, still has a `confirm`, and asks the account that got the write.
func CanConfirm(o *Operation, tool *target.Tool) bool {
	return tool != nil && tool.Confirm != nil && o.Revision != nil && o.WasSentTo(tool)
}

// Confirm applies one read to o. claimed is o as it was when the read began. reading is nil if none could be made.
func Confirm(o, claimed *Operation, g *limits.Gate, tool *target.Tool, reading *target.Reading) *Change {
	if !o.IsConfirming() || !HoldsLease(o, claimed, g.Now) {
		return nil
	}
	c := newChange(o)
	c.Now = g.Now
	if reading == nil {
		c.endConfirmation(Unchecked)
		c.log(event{kind: msg.KindUnchecked, message: msg.NotChecked.Then(msg.ConfirmReconfigured)})
		return c
	}
	check, e := &c.Confirmation, event{evidence: Evidence{Detail: reading.Problem, Reply: reading.Excerpt}}
	if reading.IsAnswered && !reading.Holds {
		check.Disagreed++
	} else if !reading.IsAnswered && reading.Outage == "" {
		check.Failures++
	}
	switch {
	case reading.Holds:
		c.endConfirmation(Confirmed)
		c.log(event{kind: msg.KindConfirmed, message: msg.Confirmed})
	case check.Disagreed >= confirmReads:
		c.endConfirmation(NotConfirmed)
		check.Message = reading.Message
		c.log(e.as(msg.KindNotConfirmed).then(msg.NotConfirmed(check.Disagreed)))
		c.reach(WasNotConfirmed)
		c.notify(NoticeNeedsOperator)
		c.notify(NoticeFinal) // An agent that waits by webhook was told only that it succeeded.
	case reading.IsHopeless || check.Failures >= maxConfirmFailures:
		c.endConfirmation(Unchecked)
		c.log(e.as(msg.KindUnchecked).then(msg.NotChecked))
	default:
		c.planConfirmation(backoffCeiling(tool.Budget.Backoff, check.Disagreed+check.Failures-1))
	}
	return c
}

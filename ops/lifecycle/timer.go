package lifecycle

import (
	"strings"
	"time"

	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

// pausedTimer is the least time between looks at a paused operation, whose deadline keeps moving.
const pausedTimer = 5 * time.Second

// TimerAt is when time alone next changes the operation, or zero if it never will.
func TimerAt(o *Operation) time.Time {
	switch {
	case o.State == Executing:
		return o.LeaseUntil
	case o.State == Unknown && !o.Doubt.NeedsOperator:
		return o.unlessPaused(o.overdueAt())
	case o.IsConfirming():
		return o.confirmBy()
	case o.State.Waiting():
		return earliest(o.unlessPaused(o.Deadline()), o.Ballot.ExpiresAt, o.reminderAt(), o.escalationAt())
	default:
		return time.Time{}
	}
}

func (o *Brief) unlessPaused(deadline time.Time) time.Time {
	if o.Paused() && !deadline.IsZero() {
		return latest(deadline, o.Now.Add(pausedTimer))
	}
	return deadline
}

func (o *Brief) reminderAt() time.Time {
	if o.State != Pending || o.Reminded {
		return time.Time{}
	}
	return o.Ballot.RemindAt()
}

func (o *Brief) escalationAt() time.Time {
	if o.State != Pending {
		return time.Time{}
	}
	return o.Ballot.EscalatesAt()
}

// FireTimer does what time alone causes: a lapsed lease, expiry, a deadline, an
// escalation or a reminder. It always gives a change, since at the least the timer moves.
func FireTimer(o *Operation, tool *target.Tool) *Change {
	c := newChange(o)
	if c.State == Executing && c.hasReached(c.LeaseUntil) {
		c.endAttemptUnanswered(tool, msg.LeaseRanOut(c.AttemptsUsed()))
	}
	c.enforceLimits()
	if c.IsConfirming() && c.hasReached(c.confirmBy()) {
		c.endConfirmation(Unchecked)
		c.log(event{kind: msg.KindUnchecked, message: msg.NotChecked})
	}
	if isOverdue := c.State == Unknown && c.hasReached(c.overdueAt()); isOverdue && c.HasJob() {
		c.callOperator(msg.JobOverdue)
	} else if isOverdue {
		c.callOperator(msg.Overdue)
	}
	if c.hasReached(c.escalationAt()) {
		c.Ballot.Escalation.IsDone = true
		c.log(event{kind: msg.KindEscalated, message: msg.Escalated(strings.Join(c.Ballot.Escalation.To, ", "))})
		c.notify(NoticeEscalated)
	}
	if c.hasReached(c.reminderAt()) {
		c.Reminded = true
		c.notify(NoticeExpiring)
	}
	return c
}

// hasReached is false for the zero time, which stands for never.
func (o *Brief) hasReached(t time.Time) bool { return !t.IsZero() && !o.Now.Before(t) }

package limits

import (
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
)

type Agent struct {
	Pending, RunSteps int
	RunDeadline       time.Duration
}

// Run is what the limits need to know of an agent's task.
type Run struct {
	Name      string
	Steps     int
	StartedAt time.Time
	Cancelled bool
}

func (r Run) Deadline(limits Agent) time.Time { return r.StartedAt.Add(limits.RunDeadline).UTC() }

func (r Run) CheckStep(limits Agent, now time.Time) error {
	switch {
	case r.Cancelled:
		return fault.New(fault.RunClosed, msg.RunIsCancelled(r.Name))
	case !now.Before(r.Deadline(limits)):
		return fault.New(fault.RunClosed, msg.RunIsPastDeadline(r.Name))
	case r.Steps >= limits.RunSteps:
		return fault.New(fault.StepBudgetExhausted, msg.RunHasNoSteps(r.Name, r.Steps))
	}
	return nil
}

func (a Agent) CheckRoomForPending(pending int) error {
	if pending >= a.Pending {
		return fault.New(fault.TooManyPending, msg.TooManyPending(pending)).After(30 * time.Second)
	}
	return nil
}

package lifecycle

import (
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
)

type Cancellation struct {
	CancelRequested bool `json:"cancel_requested,omitzero"`
	// CancelledByPerson is set if the request was neither the agent's nor ours.
	CancelledByPerson bool `json:"cancelled_by_person,omitzero"`
}

func CheckCancel(o *Brief) error {
	switch {
	case o.State.Final():
		return o.wrongState(msg.CannotBeCancelled)
	case o.CancelRequested:
		return fault.New(fault.WrongState, msg.AlreadyCancelRequested)
	}
	return nil
}

// Cancel is final before any send. After one it is only a request, which stops
// further sends. Repeating it, or cancelling what has ended, changes nothing.
func Cancel(o *Operation, actor, comment string) *Change {
	return CancelBecause(o, msg.Message{}, actor, comment)
}

// CancelBecause is Cancel, for a cause beyond the operation itself, such as its run's cancel.
func CancelBecause(o *Operation, cause msg.Message, actor, comment string) *Change {
	c := newChange(o)
	c.cancel(event{actor: actor, message: cause, evidence: Evidence{Comment: comment}})
	return c.ifLogged()
}

func (c *Change) cancel(e event) {
	if CheckCancel(&c.Brief) != nil {
		return
	}
	c.CancelRequested = true
	c.CancelledByPerson = e.actor != "" && e.actor != identity.AgentActor(c.Agent)
	if c.State.Waiting() {
		c.move(OnCancel, e.as(msg.KindCancelled).then(msg.Cancelled))
	} else {
		c.log(e.as(msg.KindCancelRequested).then(msg.CancelRequested))
	}
}

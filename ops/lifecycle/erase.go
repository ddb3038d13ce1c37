package lifecycle

import (
	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/msg"
)

// Erase removes what a finished operation's record holds of its content. What
// stays is enough to tell a replay from a conflict, and to verify the event log.
func Erase(o *Operation) *Change {
	c := newChange(o)
	c.Erased, c.Summary, c.Result, c.SerialKey, c.BusinessKey.Text = true, "", nil, nil, ""
	c.ObjectKey, c.ExtraResults, c.Confirmation.Message = nil, nil, ""
	c.planConfirmation(0)
	c.Charges = withoutLabels(c.Charges)
	if c.Error != nil {
		c.setError(c.Error.Code, msg.DetailsErased, "")
	}
	c.log(event{kind: chain.Erased, message: msg.Erased})
	return c
}

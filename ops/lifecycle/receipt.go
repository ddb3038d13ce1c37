package lifecycle

import (
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

// foundOtherWrite takes a lookup which found that the operation's ID was used for another write, as can happen after a restore.
// No wait and no further lookup would change that, so an operator is asked at once.
func (c *Change) foundOtherWrite(f target.Finding, tool *Tool) {
	d := c.Doubt
	d.Lookups++
	d.LastLookup, d.LastLookupAt, d.Asked, d.HasOtherWrite = f.Match, c.Now, false, true
	if c.IsHeldByIncident() && c.RestoreRisk.Ending == "" { // If it was not applied, it cannot go on.
		c.RestoreRisk.Ending = Failed
		c.setError(string(target.Refused), msg.IDWasUsedBefore, "")
	}
	c.log(event{kind: "lookup_" + string(f.Match), message: msg.ReceiptIsAnothers, evidence: Evidence{Detail: f.Problem}})
	c.planRecovery(tool, true)
}

// recoveryAfterOtherWrite leaves nothing to try. It needs no quiet time, since the other write's receipt stops every attempt.
func recoveryAfterOtherWrite(d *Doubt) Recovery {
	return Recovery{HasOtherWrite: true, QuietUntil: d.LastLookupAt}
}

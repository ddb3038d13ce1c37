package lifecycle

import (
	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/msg"
)

// restore.go asks whether a write has been applied already. This file asks whether it is still wanted: the forgotten
// time may have held a cancel, a rejection, a pause, a revocation, or writes that used up a cap or a business key.
// Nothing can prove that it did not, so every write of an incident waits for an approval that is given after it was
// noticed.

// Release is set on a write that an incident has sent back for approval.
type Release struct {
	// Incident is 0 once an operator has stated that it lost nothing.
	Incident int `json:"incident"`
	// Ballot is that of the revision with that number, as the incident found it.
	Revision int              `json:"revision"`
	Ballot   approvals.Ballot `json:"ballot"`
}

// NeedsRelease reports whether an incident has made the write need a person, whatever its rule says. Writes of older
// incidents have only the guard.
func (o *Brief) NeedsRelease() bool { return o.Release != nil || o.IsGuardedBy(ByPerson) }

// AwaitsRelease reports whether the approvals that the write waits for are asked on account of an incident.
func (o *Brief) AwaitsRelease() bool {
	return o.State == Pending && o.Release != nil && o.Release.Incident != 0
}

// setApprovalsAside leaves the state as it is. The caller must take a queued write out of the queue.
func (c *Change) setApprovalsAside(in Incident) {
	if c.Release == nil || c.Release.Incident != in.Number {
		c.Release = &Release{Incident: in.Number, Revision: c.RevisionNumber, Ballot: c.Ballot}
	}
	c.Ballot = c.Ballot.ForRelease(in.Operators, c.Now)
}

// putApprovalsBack undoes setApprovalsAside, unless the write has been revised or approved since.
func (c *Change) putApprovalsBack() {
	was := *c.Release
	if was.Revision == c.RevisionNumber && len(c.Ballot.Given) == 0 {
		c.Ballot = was.Ballot
	}
	c.Release = &Release{}
	if c.Ballot.Need == 0 {
		c.Release = nil
	}
}

// askBeforeResend asks for approval of a resend under the key, for a write whose answer was lost before an incident.
// That doubt is not the incident's, so "nothing was lost" does not end it.
func (c *Change) askBeforeResend() {
	if c.RestoreRisk == nil {
		c.RestoreRisk = &RestoreRisk{From: c.firstSentAt()}
	}
	c.RestoreRisk.Incident, c.RestoreRisk.StandIn = 0, len(c.Attempts)
	c.resumeUnder(ByKey)
}

// NothingWasLost applies an operator's word that the incident with that number forgot nothing.
func NothingWasLost(o *Operation, incident int, actor string) *Change {
	isInDoubt := o.RestoreRisk != nil && o.RestoreRisk.Incident == incident
	isSetAside := o.Release != nil && o.Release.Incident == incident
	if !isInDoubt && !isSetAside {
		return nil
	}
	c, e := newChange(o), event{kind: msg.KindNothingLost, actor: actor, message: msg.NothingWasLost}
	if isSetAside {
		c.putApprovalsBack()
	}
	if isInDoubt && c.IsHeldByIncident() {
		c.clearRisk(e)
		return c
	}
	if isInDoubt {
		c.dropRisk()
	}
	if c.State == Pending && c.Ballot.Met() {
		c.resume(e.then(msg.GoesOn))
	} else {
		c.log(e)
	}
	return c
}

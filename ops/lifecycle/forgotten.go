package lifecycle

import (
	"time"

	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

// When our own database is restored, or fails over to a standby that was behind, it forgets sends. A write
// that was open then, or is submitted before the incident is closed, may have been applied in the forgotten time.
//
// Such a write gets a stand-in attempt whose outcome is unknown, so that it is looked up like any other lost
// answer. If it was not applied it goes on, to the approval that release.go asks for. If that cannot be shown, it may go on under a Guard.

const kindForgotten, kindWentOn = "forgotten", "went_on"

// What shows that the database may have forgotten something. They are stored.
const (
	IncidentCluster  = "cluster"
	IncidentTables   = "tables"
	IncidentTimeline = "timeline"
	IncidentFolder   = "folder"
	IncidentWentBack = "went_back"
	IncidentStated   = "stated"
)

// Incident is a time that the database may have forgotten.
type Incident struct {
	Number int `db:"incident"`
	// Cause says how the loss was noticed.
	Cause string `db:"cause"`
	// From is the last sign of life that the database holds. NoticedAt is zero if no incident is open.
	From      time.Time `db:"forgotten_from"`
	NoticedAt time.Time `db:"noticed_at"`
	// LostSecret is set if forgotten operations may have had other markers and keys than their replays get.
	LostSecret bool `db:"lost_secret"`
	// Operators may release the writes whose rule needs nobody. They come from the configuration.
	Operators []string `db:"-"`
}

// IsOpen reports whether new writes may still be replays of forgotten ones.
func (in Incident) IsOpen() bool { return !in.NoticedAt.IsZero() }

// Guard is what keeps a write that may have been applied from being applied again.
type Guard string

// The guards. A write that has neither is held, with its outcome unknown.
const (
	// ByKey sends it under the idempotency key that a forgotten send would have had.
	ByKey Guard = "key"
	// ByPerson has someone approve it who is told that it may be a repeat.
	ByPerson Guard = "person"
)

func (g Guard) message() msg.Message {
	if g == ByPerson {
		return msg.GuardedByPerson
	}
	return msg.GuardedByKey
}

// RestoreRisk is set on a write that may have been applied in a forgotten time. Its JSON is stored.
type RestoreRisk struct {
	Incident int `json:"incident"`
	// From is the earliest that it can have been sent, and StandIn the number of the attempt that stands for that.
	From    time.Time `json:"from"`
	StandIn int       `json:"stand_in"`
	// IsNew is set if it was submitted after the incident was noticed. It is then most likely no replay at all.
	IsNew bool `json:"new,omitzero"`
	// OtherKey is set if a forgotten send had another marker and key. Unprovable is set if a lookup could miss one for any reason.
	OtherKey   bool  `json:"other_key,omitzero"`
	Unprovable bool  `json:"unprovable,omitzero"`
	Guard      Guard `json:"guard,omitzero"`
	// Ending is the state in which it would have ended with no effect, had that been known.
	Ending State `json:"ending,omitzero"`
}

// IsHeldByIncident reports whether the outcome is unknown only because of what the database may have forgotten.
func (o *Operation) IsHeldByIncident() bool { return o.RestoreRisk != nil && o.RestoreRisk.Guard == "" }

// IsGuardedBy reports whether the operation goes on under that guard.
func (o *Operation) IsGuardedBy(guard Guard) bool {
	return o.RestoreRisk != nil && o.RestoreRisk.Guard == guard
}

// LookUpFrom is the earliest that the write can have been sent.
func (o *Operation) LookUpFrom() time.Time {
	if o.RestoreRisk != nil {
		return earliest(o.CreatedAt, o.RestoreRisk.From)
	}
	return o.CreatedAt
}

// FlagAfterRestore puts in doubt an operation that was open when the incident was noticed. It has its content loaded. tool may be nil.
func FlagAfterRestore(o *Operation, in Incident, tool *Tool) *Change {
	if o.IsRead {
		return nil
	}
	c, e := newChange(o), event{kind: kindForgotten, message: msg.MayHaveBeenSent}
	if c.State == Executing {
		c.endAttempt(target.Answer{Outcome: target.Unknown}, tool, event{kind: KindLeaseLapsed, message: msg.AnswerMayBeForgotten})
	}
	if c.State != Unknown || c.IsHeldByIncident() {
		c.suspect(in, tool, false, e)
		return c
	}
	c.setApprovalsAside(in)
	// It is in doubt already, over an attempt of its own. It may have been sent again since, and so needs a new quiet time.
	standIn := c.addStandIn(in, tool)
	standIn.Accepted = tool != nil && tool.PollFor > 0
	c.Doubt.Deadline, c.Doubt.QuietUntil = standIn.Deadline, latest(c.Doubt.QuietUntil, standIn.QuietUntil)
	if c.RestoreRisk != nil {
		c.RestoreRisk.IsNew = false
	}
	c.log(e.then(msg.NeedsRelease))
	c.planRecovery(tool, true)
	return c
}

// suspectReplay is Suspect for a new operation.
func (c *Change) suspectReplay(in Incident, tool *Tool) {
	c.suspect(in, tool, true, event{kind: kindForgotten, message: msg.MayBeReplay})
	if c.State == Unknown {
		c.Notices = nil // Nobody is asked to approve it yet.
	}
}

// hasRandomID reports whether a replay of o's call would get another ID. Only the API derives one from `repeat_of`.
func (o *Operation) hasRandomID() bool { return o.HasOurID && !o.HasInsistedID }

func (c *Change) suspect(in Incident, tool *Tool, isNew bool, e event) {
	c.setApprovalsAside(in)
	c.addStandIn(in, tool)
	if c.RestoreRisk == nil {
		c.RestoreRisk = &RestoreRisk{Incident: in.Number, From: in.From, OtherKey: isNew && (in.LostSecret || c.hasRandomID())}
	}
	f := c.RestoreRisk
	f.StandIn, f.IsNew, f.Guard = len(c.Attempts), isNew, ""
	// A job may be carried out at any time. A replay has a new UUID, and is bound to the object as it is after its own write.
	f.Unprovable = f.Unprovable || f.OtherKey || tool == nil || tool.PollFor > 0 || isNew && tool.LookupDiffersOnReplay
	if canLookUp := tool != nil && (tool.HasLookup || tool.HasReceipts) && !f.OtherKey; !canLookUp && c.State != Unknown {
		f.Guard = c.bestGuard(tool)
	}
	e = e.then(msg.NeedsRelease)
	switch {
	case f.Guard == "":
		c.move(OnForgotten, e)
	case c.State == Queued:
		c.move(OnApprovalVoid, e.then(f.Guard.message()))
	default:
		c.log(e.then(f.Guard.message()))
	}
}

// addStandIn records an attempt that stands for any that were forgotten. It spends nothing of the budget.
func (c *Change) addStandIn(in Incident, tool *Tool) *Attempt {
	a := Attempt{
		Revision: c.RevisionNumber, StartedAt: in.From, Deadline: in.NoticedAt, QuietUntil: in.NoticedAt, Target: c.Target,
		Outcome: target.Unknown, Answered: true, Free: true, IsStandIn: true,
	}
	if tool != nil {
		a.Deadline = in.NoticedAt.Add(tool.Timeout)
		a.QuietUntil = a.Deadline.Add(tool.Quiet)
	}
	if tool != nil && tool.Target == c.Target && c.isAddressedTo(tool) { // Otherwise it counts as reconfigured.
		a.Contract, a.Account, a.BaseLength = tool.Contract, tool.Account, len(tool.URL)
	}
	// A receipt's fence stops attempts up to a number. The clock gives one above those of all that were forgotten.
	c.AttemptBase = max(c.AttemptBase, int(in.NoticedAt.Sub(attemptEpoch).Seconds()))
	c.Attempts = append(c.Attempts, a)
	c.reach(WasForgotten, 0)
	return &c.Attempts[len(c.Attempts)-1]
}

// attemptEpoch keeps those numbers within a receipt's 32 bits until 2093.
var attemptEpoch = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)

// bestGuard returns the guard under which the write can go on now, or "". tool may be nil.
func (o *Operation) bestGuard(tool *Tool) Guard {
	switch {
	case tool == nil || o.RestoreRisk.Ending != "" || o.CancelRequested:
		return ""
	case o.keyCoversForgotten(tool):
		return ByKey
	case o.RestoreRisk.IsNew:
		return ByPerson
	default:
		return "" // It was open when the backup was made, so it was most likely sent. An operator must look.
	}
}

// keyCoversForgotten reports whether the target would still take a send for a repeat of a forgotten one.
func (o *Operation) keyCoversForgotten(tool *Tool) bool {
	f := o.RestoreRisk
	standIn := o.Attempts[f.StandIn-1]
	isSamePlace := standIn.Contract == tool.Contract && standIn.Target == tool.Target && standIn.Account == tool.Account
	return tool.HasKey && !f.OtherKey && isSamePlace && o.Now.Before(earliest(f.From, o.firstSentAt()).Add(tool.ResendWindow))
}

// holdForIncident follows a move to Unknown for the forgotten time alone. The next round of reconciliation decides what can be done.
func (c *Change) holdForIncident() {
	c.RestoreRisk.Guard, c.Doubt = "", nil
	c.markInDoubt(&c.Attempts[c.RestoreRisk.StandIn-1])
	c.dueAfter(0)
}

// resumeIfDeduplicated lets a held write go on after a round that did not find it, if a guard allows that. It reports whether one did.
func (c *Change) resumeIfDeduplicated(tool *Tool, lookedAfterQuiet bool) bool {
	guard := c.bestGuard(tool)
	if guard == "" || guard == ByPerson && !lookedAfterQuiet {
		return false
	}
	c.RestoreRisk.Guard = guard
	c.goOn(event{kind: kindWentOn, message: guard.message()})
	return true
}

// clearForgotten notes that nothing was applied in the forgotten time. A held write goes on from where it was.
func (c *Change) clearForgotten(e event) {
	f, wasHeld := c.RestoreRisk, c.IsHeldByIncident()
	c.dropForgotten()
	switch {
	case !wasHeld:
		c.log(e)
	case f.Ending != "":
		c.moveTo(f.Ending, OnResume, e)
	case c.CancelRequested:
		c.move(OnResume, e.then(msg.Cancelled))
	default:
		c.goOn(e.then(msg.GoesOn))
	}
}

func (c *Change) dropForgotten() {
	if c.RestoreRisk == nil {
		return
	}
	for i := range c.Attempts {
		if c.Attempts[i].IsStandIn {
			c.Attempts[i].Outcome = target.NotSent
		}
	}
	c.RestoreRisk = nil
}

// goOn gives the write a new deadline, since it could not be sent while it was held.
func (c *Change) goOn(e event) {
	c.Budget.QueuedAt = time.Time{}
	c.move(OnResume, e)
	c.enforceLimits()
}

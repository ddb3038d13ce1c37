package lifecycle

import (
	"bytes"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/msg"
)

// A write can follow others. It is approved by itself, and sent only once they have all succeeded.
// If one of them ends any other way, or comes to need an operator, it is cancelled.

// ImpliedFor is how long a conversation's new writes follow one that it was told is still waiting.
const ImpliedFor = 10 * time.Minute

type Ordering struct {
	After []Predecessor `json:"after,omitempty"`
	// StoppedBy is the agent's ID of the predecessor because of which the write was cancelled.
	StoppedBy string `json:"stopped_by,omitzero"`
}

// Predecessor is an operation that another follows.
type Predecessor struct {
	ID           uuid.UUID `json:"id"`
	OperationID  string    `json:"operation_id"`
	HasSucceeded bool      `json:"succeeded,omitzero"`
}

func (o *Brief) Awaited() (ids []uuid.UUID) {
	for _, p := range o.After {
		if !p.HasSucceeded && o.State.Waiting() {
			ids = append(ids, p.ID)
		}
	}
	return ids
}

func (o *Brief) AwaitsTurn() bool { return len(o.Awaited()) > 0 }

func (o *Brief) Follows(id uuid.UUID) bool {
	return slices.ContainsFunc(o.After, func(p Predecessor) bool { return p.ID == id })
}

func (o *Brief) IsFollowedByAny(others []*Brief) bool {
	return slices.ContainsFunc(others, func(other *Brief) bool { return other.Follows(o.ID) })
}

// MayFollow reports whether o could come from a call with that `after`, which may be empty.
func (o *Brief) MayFollow(after string) bool {
	isNamed := func(p Predecessor) bool { return p.OperationID == after }
	return after == "" || o.Stub != nil || slices.ContainsFunc(o.After, isNamed)
}

// ImpliedPredecessors returns the writes that a conversation's next one follows, given those that it was lately told
// are waiting. It leaves out any that another of them follows, since to wait for the later one is enough.
func ImpliedPredecessors(waiting []*Brief) []*Brief {
	return slices.DeleteFunc(slices.Clone(waiting), func(o *Brief) bool { return o.IsFollowedByAny(waiting) })
}

func (o *Brief) unblocksFollowers() bool {
	return o.State == Succeeded && (o.Confirmation.Status == "" || o.Confirmation.Status == Confirmed)
}

// whyFollowersStop says why nothing may follow o. isCancelled is false while something still may.
func (o *Brief) whyFollowersStop(name string) (why msg.Message, isCancelled bool) {
	switch {
	case o.NeedsOperator() && !o.IsHeldByIncident(): // After a restore it may never have been sent, and can still go.
		return msg.FollowsOneInDoubt(name), true
	case !o.IsDone() || o.unblocksFollowers():
		return why, false
	case o.State == Succeeded:
		return msg.FollowsUnconfirmed(name), true
	default:
		return msg.FollowsOneThatEnded(name, o.State.message()), true
	}
}

// Follow lets o go once all that it awaits have succeeded, or cancels it if one of them cannot.
func Follow(o *Operation, predecessors []*Brief) *Change {
	c := newChange(o)
	c.cancelIfChainBroke(predecessors)
	c.After = slices.Clone(c.After)
	for _, p := range predecessors {
		if link := c.awaitedLink(p.ID); link != nil && p.unblocksFollowers() {
			link.HasSucceeded = true
			c.log(event{kind: msg.KindPredecessorSucceeded, message: msg.PredecessorSucceeded(link.OperationID)})
		}
	}
	if c.State == Queued && o.AwaitsTurn() {
		c.becomeDue()
	}
	return c.ifLogged()
}

func (c *Change) placeAfter(predecessors []*Brief) {
	for _, p := range predecessors {
		c.After = append(c.After, Predecessor{p.ID, p.OperationID, p.unblocksFollowers()})
	}
}

func (c *Change) cancelIfChainBroke(predecessors []*Brief) {
	for _, p := range predecessors {
		link := c.awaitedLink(p.ID)
		if link == nil {
			continue
		}
		if why, isCancelled := p.whyFollowersStop(link.OperationID); isCancelled {
			c.StoppedBy = link.OperationID
			c.cancel(event{message: why})
			c.setError(string(Cancelled), why.Then(msg.WasCancelled), "")
		}
	}
}

func (c *Change) awaitedLink(id uuid.UUID) *Predecessor {
	if !slices.Contains(c.Awaited(), id) {
		return nil
	}
	return &c.After[slices.IndexFunc(c.After, func(p Predecessor) bool { return p.ID == id })]
}

// becomeDue lets a queued operation be sent, and starts its deadline, unless it awaits its turn.
func (c *Change) becomeDue() {
	if c.AwaitsTurn() {
		return
	}
	c.DueAt = c.Now
	if c.Budget.QueuedAt.IsZero() {
		c.Budget.QueuedAt = c.Now
	}
}

// Chains splits operations into those that stand alone, and groups in which each follows or is followed by another.
// A group is in the order of submission. Otherwise the order is kept.
func Chains(operations []*Brief) (alone []*Brief, chains [][]*Brief) {
	leaders := map[uuid.UUID]uuid.UUID{}
	leaderOf := func(id uuid.UUID) uuid.UUID {
		for leaders[id] != uuid.Nil {
			id = leaders[id]
		}
		return id
	}
	for _, o := range operations {
		for _, awaited := range o.Awaited() {
			if own, theirs := leaderOf(o.ID), leaderOf(awaited); own != theirs {
				leaders[own] = theirs
			}
		}
	}
	groups := map[uuid.UUID][]*Brief{}
	for _, o := range operations {
		groups[leaderOf(o.ID)] = append(groups[leaderOf(o.ID)], o)
	}
	for _, o := range operations {
		switch group := groups[leaderOf(o.ID)]; {
		case len(group) == 1:
			alone = append(alone, o)
		case group[0] == o:
			chains = append(chains, slices.SortedFunc(slices.Values(group), BySubmission))
		}
	}
	return alone, chains
}

func BySubmission(a, b *Brief) int { return bytes.Compare(a.ID[:], b.ID[:]) }

package ops_test

import (
	"slices"
	"time"

	"github.com/countersign/countersign/internal/identity"
)

// sender is an agent, and the person for whom it acts, if any.
type sender struct{ agent, user string }

// source is where a call comes from. Its conversation and its run may be empty.
type source struct {
	sender
	conversation, run string
}

func (s source) caller() identity.Caller {
	caller := identity.Caller{Agent: s.agent, IsMCP: s.conversation != "", Conversation: s.conversation}
	if s.user != "" {
		caller.User = &identity.User{Person: identity.Person{Issuer: "https://id.example.com", Subject: s.user}, Claims: []byte(`{}`)}
	}
	return caller
}

// memoryOf is how long a reply that went to other stays in the trail of a call from s.
func (s source) memoryOf(other source) time.Duration {
	switch {
	case s.agent == other.agent && s.run != "" && s.run == other.run:
		return runMemory
	case s.sender != other.sender:
		return 0
	case s.conversation != "" && s.conversation == other.conversation:
		return conversationMemory
	default:
		return callerMemory
	}
}

// kinds says which of the two kinds of reply there are.
type kinds struct{ untrusted, private bool }

func (k kinds) with(other kinds) kinds {
	return kinds{untrusted: k.untrusted || other.untrusted, private: k.private || other.private}
}

func (tool labelledTool) isExposedBy(trail kinds) bool {
	return tool.isEgress && trail.untrusted && (trail.private || tool.brings.private)
}

// trailReply is a reply as it was stored, or as it was given to an agent. The product must count those that were
// given, and may count the others.
type trailReply struct {
	of *egressCall
	to source
	at time.Time
	// links are those of a reply as it was stored.
	links linkPage
	// sentAt is when its request left. A sender dates an answer by its own clock, which does not follow the model's.
	sentAt  time.Time
	isGiven bool
	// isOld is set if it was given long after it was stored.
	isOld bool
	// mayEndEarlyBy is for one that was given within the slack: the product may count from when it was stored.
	mayEndEarlyBy time.Duration
	// lostAt is when a restore forgot it. It must then count for an hour more, at most.
	lostAt time.Time
	// storedBy is the replica that stored it.
	storedBy *replica
}

// surelyRead returns the replies that must be in the trail of a call from s.
func (e *egressWorld) surelyRead(s source) []*trailReply {
	return slices.DeleteFunc(slices.Clone(e.replies), func(r *trailReply) bool {
		isLongLost := !r.lostAt.IsZero() && e.now().Sub(r.lostAt) >= callerMemory
		return !r.isGiven || isLongLost || e.now().Sub(r.at) >= s.memoryOf(r.to)-r.mayEndEarlyBy
	})
}

// possiblyRead returns those that may be.
func (e *egressWorld) possiblyRead(s source) []*trailReply {
	return slices.DeleteFunc(slices.Clone(e.replies), func(r *trailReply) bool {
		memory := s.memoryOf(r.to)
		return memory == 0 || e.now().Sub(r.at) > memory+memorySlack
	})
}

func kindsIn(replies []*trailReply) (all kinds) {
	for _, r := range replies {
		all = all.with(r.of.tool.brings)
	}
	return all
}

// hasGap reports whether the product cannot know what agents have read.
func (e *egressWorld) hasGap() bool {
	return e.incident.IsOpen() || e.now().Sub(e.restoredAt) <= callerMemory
}

func (e *egressWorld) possibleKinds(s source) kinds {
	if e.hasGap() {
		return kinds{untrusted: true, private: true}
	}
	return kindsIn(e.possiblyRead(s))
}

// widenTrails gives each open call all that a check of it could find now.
func (e *egressWorld) widenTrails() {
	for _, c := range e.calls {
		if !c.op.State.Final() {
			c.possibly = c.possibly.with(e.possibleKinds(c.from))
		}
	}
}

// storedReplyOf returns the last reply that the target gave to c, or nil.
func (e *egressWorld) storedReplyOf(c *egressCall) (last *trailReply) {
	for _, r := range e.replies {
		if r.of == c && !r.isGiven {
			last = r
		}
	}
	return last
}

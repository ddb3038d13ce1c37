package lifecycle

import (
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/target"
)

// A conversation is what one MCP client does while it is connected. It belongs to one agent and user.
// Their calls that name no conversation share an unnamed one, in which nothing follows from the order of calls.

type Origin struct {
	// Conversation is zero unless it is a named one.
	Conversation uuid.UUID `json:"conversation,omitzero"`
	// IsTracked is set if we note what the agent is told: when the write came over MCP, or its rule allows a grant.
	IsTracked bool `json:"tracked,omitzero"`
}

func ConversationOf(caller identity.Caller) uuid.UUID {
	return conversationID(caller.Agent, caller.Person(), caller.Conversation)
}

// conversationID is a hash, so that nobody can join another's conversation by giving its name.
func conversationID(agent string, user *identity.Person, name string) uuid.UUID {
	return uuid.UUID(Fingerprint(agent, []byte(userKey(user)+"\x00"+name))[:len(uuid.Nil)])
}

func (o *Brief) ConversationID() uuid.UUID {
	if o.Conversation != uuid.Nil {
		return o.Conversation
	}
	return conversationID(o.Agent, o.User, "")
}

// ListedConversation is the one under which pages list o, or zero. An agent's unnamed calls for nobody have none,
// since they need have nothing to do with each other.
func (o *Brief) ListedConversation() uuid.UUID {
	if o.Conversation == uuid.Nil && (o.User == nil || o.UndoOf.ByPerson) {
		return uuid.Nil
	}
	return o.ConversationID()
}

// Session names the state that o uses at a target which keeps any.
func (o *Brief) Session() target.Session {
	if o.UndoOf.Session.ID != "" {
		return o.UndoOf.Session
	}
	return target.Session{ID: o.ConversationID().String(), Owner: conversationID(o.Agent, o.User, "").String()}
}

func (o *Brief) SessionID() uuid.UUID {
	if id, err := uuid.Parse(o.UndoOf.Session.ID); err == nil {
		return id
	}
	return o.ConversationID()
}

// Told is what an answer tells an agent about a write.
type Told int

const (
	// ToldWaiting says that the write still waits. The conversation's next writes then follow it.
	ToldWaiting Told = iota
	// ToldTrouble says that it is open, and got an error or needs an operator. The agent goes on in view of that.
	ToldTrouble
	// ToldOutcome says how it ended.
	ToldOutcome
)

func WhatAnswerTells(o *Operation) Told {
	switch {
	case o.IsDone():
		return ToldOutcome
	case o.HasTargetError() || o.NeedsOperator():
		return ToldTrouble
	default:
		return ToldWaiting
	}
}

const (
	// sessionIdleLimit is how long a session outlasts its last call, if its client never says goodbye.
	sessionIdleLimit = 30 * time.Minute
	// crowdedIdleLimit takes its place for the longest idle one, when another conversation would find no room.
	crowdedIdleLimit = 10 * time.Second
)

// SessionUse is what is known of a session that this replica has with a target.
type SessionUse struct {
	// IdleFor is 0 during a call.
	IdleFor time.Duration
	// IsLost is set if another replica has taken it over, and HasEnded if its conversation is over.
	IsLost, HasEnded, HasOpenWork bool
}

// ShouldEnd reports whether the session should be closed. needsRoom is set while there is no room for another.
func (s SessionUse) ShouldEnd(needsRoom bool) bool {
	switch {
	case s.IdleFor == 0:
		return false
	case s.IsLost:
		return true
	case s.HasOpenWork:
		return false
	default:
		return s.HasEnded || s.IdleFor >= sessionIdleLimit || needsRoom && s.IdleFor >= crowdedIdleLimit
	}
}

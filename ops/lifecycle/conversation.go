package lifecycle

import (
	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/target"
)

// A conversation is what one MCP client does while it is connected. It belongs to one agent and user.
// Their calls that name no conversation share an unnamed one, in which nothing follows from the order of calls.

// ConversationOf identifies the caller's conversation, named or not.
func ConversationOf(caller identity.Caller) uuid.UUID {
	return conversationID(caller.Agent, caller.Person(), caller.Conversation)
}

// conversationID is a hash, so that nobody can join another's conversation by giving its name.
func conversationID(agent string, user *identity.Person, name string) uuid.UUID {
	userKey := ""
	if user != nil {
		userKey = user.Key()
	}
	return uuid.UUID(Fingerprint(agent, []byte(userKey+"\x00"+name))[:len(uuid.Nil)])
}

// ConversationID identifies the conversation in which o was made, named or not.
func (o *Operation) ConversationID() uuid.UUID {
	if o.Conversation != uuid.Nil {
		return o.Conversation
	}
	return conversationID(o.Agent, o.User, "")
}

// Session names the state that o uses at a target which keeps any.
func (o *Operation) Session() target.Session {
	if o.UndoOf.Session.ID != "" {
		return o.UndoOf.Session
	}
	return target.Session{ID: o.ConversationID().String(), Owner: conversationID(o.Agent, o.User, "").String()}
}

// SessionID is the ID of o's Session.
func (o *Operation) SessionID() uuid.UUID {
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

// TellingOf returns what an answer that shows o tells the agent.
func TellingOf(o *Operation) Told {
	switch {
	case o.IsDone():
		return ToldOutcome
	case o.HasTargetError() || o.NeedsOperator():
		return ToldTrouble
	default:
		return ToldWaiting
	}
}

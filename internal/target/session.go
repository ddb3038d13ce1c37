package target

import "time"

// Session says whose state at the target a call uses. A server such as a browser remembers earlier calls,
// so each conversation gets a child process or a remote session of its own.
type Session struct {
	// ID is the conversation's. Calls that have no conversation share one for each agent and user.
	ID string `json:"id"`
	// Owner is equal for all sessions of one agent and user. Both are UUIDs, or empty outside an operation.
	Owner string `json:"owner"`
}

// Stateful is a Client whose target may keep state between calls.
type Stateful interface {
	// Sessions is nil if all calls share one session.
	Sessions() SessionPool
	// MayBeWriting reports whether a server that this process runs may still be working on a write that timed out.
	MayBeWriting() bool
}

// SessionPool is the sessions that this process has with one target. It ends none by itself, since
// only the database knows whether one still has open work. It is safe for concurrent use.
type SessionPool interface {
	// Reserve adds the session if there is room, and counts it as used now. It starts nothing.
	// It reports whether the pool has the session. A call reserves its own session too.
	Reserve(Session) bool
	// IsFull reports whether there is no room for another session.
	IsFull() bool
	// IdleTimes has each session's ID, and how long ago it was last used. That is 0 during a call.
	IdleTimes() map[string]time.Duration
	// End closes a session and frees its room, unless a call is using it. It may take a few seconds.
	End(id string)
}

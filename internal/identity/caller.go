package identity

import "github.com/go-json-experiment/json/jsontext"

// Caller is an authenticated agent.
type Caller struct {
	Agent string
	// KeyID names the agent's key. It is empty if the credential is a token.
	KeyID string
	// User is nil when the agent acts for nobody.
	User *User
	// IsMCP is set for a call over MCP. Conversation is then the name that its client gave, or empty.
	IsMCP        bool
	Conversation string
}

// Actor names the caller in the event log.
func (c Caller) Actor() string { return AgentActor(c.Agent) }

// Person is whom the agent acts for, or nil.
func (c Caller) Person() *Person {
	if c.User == nil {
		return nil
	}
	return &c.User.Person
}

// User is a person for whom an agent acts, with the claims of their token.
type User struct {
	Person
	Claims jsontext.Value `json:"claims"`
}

package stdio

import (
	"sync"

	"github.com/countersign/countersign/internal/mcpwire"
)

// conversation holds the ID that ties a relay's requests together.
// The relay makes that ID itself, since the gateway may be down at the handshake.
type conversation struct {
	mu sync.Mutex
	id string
	// isFixed is set once the ID carries the client's name, or a tool has been called under it.
	isFixed bool
}

// join returns the ID for a request. A client may ping or probe before it gives its name.
func (c *conversation) join(q *request) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	name := q.clientName()
	if c.id == "" || !c.isFixed && name != "" {
		c.id = mcpwire.NewSessionID(name)
	}
	if name != "" || q.Method == methodCall {
		c.isFixed = true
	}
	return c.id
}

// sessionID is empty until the first request.
func (c *conversation) sessionID() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.id
}

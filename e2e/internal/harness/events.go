package harness

import (
	"encoding/json"
	"strings"

	"github.com/lib/pq"
)

// Event is a line of `countersign audit export`.
type Event struct {
	Chain, Kind, Actor, State, Note string
	Evidence                        json.RawMessage
}

// AuditLog exports the whole event log, oldest first.
func (s *System) AuditLog() (events []Event) {
	s.t.Helper()
	for line := range strings.Lines(s.Command("audit", "export").Succeeds()) {
		var event Event
		must(s.t, json.Unmarshal([]byte(line), &event))
		if event.Kind != "" { // The last line is no event.
			events = append(events, event)
		}
	}
	return events
}

// Events returns the kinds of an operation's events, oldest first. Unlike AuditLog, it is cheap enough to poll.
func (s *System) Events(op Operation) []string {
	s.t.Helper()
	var kinds []string
	must(s.t, s.DB().Select(&kinds, `SELECT kind FROM events WHERE chain = $1 ORDER BY seq`, op.ID))
	return kinds
}

// CountEvents counts the events of these kinds, or all if none is given.
func (s *System) CountEvents(kinds ...string) int {
	s.t.Helper()
	return s.Count(`SELECT count(*) FROM events WHERE coalesce(kind = ANY($1), true)`, pq.Array(kinds))
}

package audit

import (
	"regexp"
	"strings"

	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
)

// An approval by a grant, and a deputy's decision, are made in the name of someone who is not the event's actor.
// The event's note names that person and the grant or cover, in words that never change.

const (
	// Go and PostgreSQL read these alike. A grant has "Approved" an operation, or "Allowed" it to go to its host.
	giverOfGrant = `^A[a-z ]+ by the grant [0-9a-f-]{36}, which (.*) gave\.$`
	giverOfCover = `^In place of (.*), under the cover [0-9a-f-]{36}\.`
	delegationID = `.* the [a-z]{5} ([0-9a-f-]{36})` // "the cover" or "the grant"

	giverSQL = `coalesce(substring(note FROM '` + giverOfGrant + `'), substring(note FROM '` + giverOfCover + `'))`
)

var (
	giverPattern      = regexp.MustCompile(`(?s)` + giverOfGrant + `|` + giverOfCover)
	delegationPattern = regexp.MustCompile(`(?s)` + delegationID)
)

// OperationsUnder is a query for the operations on which something was decided under a grant or a cover.
// placeholder stands for its ID, as text.
func OperationsUnder(placeholder string) string {
	return `SELECT operation FROM operation_events
		WHERE note IS NOT NULL AND substring(note FROM '` + delegationID + `') = ` + placeholder
}

// listedNote is e's note if that names a grant or a cover, and otherwise empty.
func listedNote(e Event) string {
	if e.Kind == msg.KindGrantUsed || strings.HasPrefix(e.Note, "In place of ") {
		return e.Note
	}
	return ""
}

// inNameOf returns the person in whose name e was done, if that is not its actor, and the ID of their grant or cover.
func inNameOf(e Event) (giver, delegation string) {
	names := giverPattern.FindStringSubmatch(e.Note)
	if names == nil {
		return "", ""
	}
	return names[1] + names[2], delegationPattern.FindStringSubmatch(e.Note)[1]
}

// labelIn returns what a note would call the person whom a filter names, even by a whole actor copied from the CSV.
func labelIn(filter string) string {
	if strings.HasPrefix(filter, "user:") {
		return identity.ActorLabel(filter)
	}
	return filter
}

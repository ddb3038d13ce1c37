package history

import (
	"context"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// actorID is the part of a person's actor that never changes. The rest is their name.
func (v Reader) actorID() string {
	id, _, _ := strings.Cut(v.Actor(), " ")
	return id
}

// OwnEvent is something that a person did.
type OwnEvent struct {
	Kind     string          `db:"kind"`
	State    lifecycle.State `db:"state"`
	Digest   string          `db:"digest"`
	At       time.Time       `db:"at"`
	Evidence []byte          `db:"evidence"`
}

// Says reports whether the event has all that comment says.
func (e OwnEvent) Says(comment string) bool {
	var evidence lifecycle.Evidence
	_ = json.Unmarshal(e.Evidence, &evidence) // Only nil fails to decode.
	return comment == "" || comment == evidence.Comment
}

// LastOwnEvent returns the latest event of these kinds in a chain that is v's, or nil.
func (r *Reports) LastOwnEvent(ctx context.Context, v Reader, chain string, kinds ...string) (*OwnEvent, error) {
	var found []*OwnEvent
	err := r.db.Select(ctx, &found, `
		SELECT kind, state, digest, at, evidence FROM events
		WHERE chain = $1 AND kind = ANY($2::text[]) AND split_part(actor, ' ', 1) = $3 ORDER BY seq DESC LIMIT 1`, chain, pg.Array(kinds), v.actorID())
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

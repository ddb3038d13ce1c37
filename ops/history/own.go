package history

import (
	"context"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/ops/lifecycle"
)

// actorID is the part of a person's actor that never changes. The rest is their name.
func (v Viewer) actorID() string {
	id, _, _ := strings.Cut(v.Actor(), " ")
	return id
}

// did reports whether e is v's, and of one of these kinds.
func (v Viewer) did(e audit.Event, kinds ...string) bool {
	actorID, _, _ := strings.Cut(e.Actor, " ")
	return actorID == v.actorID() && slices.Contains(kinds, e.Kind)
}

// LastOwnEvent returns the latest of o's events of these kinds that is v's, or nil.
func (v Viewer) LastOwnEvent(o *lifecycle.Operation, kinds ...string) (*audit.Event, error) {
	events, err := audit.Unpack(o.ID, o.Row.Events)
	for _, e := range slices.Backward(events) {
		if v.did(e, kinds...) {
			return &e, nil
		}
	}
	return nil, err
}

// LastOwnInStream is LastOwnEvent for a stream.
func (r *Reader) LastOwnInStream(ctx context.Context, v Viewer, stream, kind string) (*audit.Event, error) {
	return audit.LastInStream(ctx, r.db, stream, `kind = $2 AND split_part(actor, ' ', 1) = $3`, kind, v.actorID())
}

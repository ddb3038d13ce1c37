package store

import (
	"log/slog"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/testing/pgtest/migrated"
	"github.com/countersign/countersign/ops/lifecycle"
)

func movedTo(o *lifecycle.Operation, state lifecycle.State) *lifecycle.Change {
	c := &lifecycle.Change{Operation: new(*o), Revised: o.Row.Version == 0}
	c.State = state
	c.Events = []chain.Event{c.Head.Append(chain.Event{Chain: o.ID.String(), At: o.Now, Kind: string(state)})}
	return c
}

func TestABadChangeLeavesThoseOnOtherRoutesStoredOnce(t *testing.T) {
	ctx, db := t.Context(), migrated.Open(t)
	config := Config{Outbox: func(*lifecycle.Change) []Notification { return nil }, OnSaved: func(*lifecycle.Change) {}}
	s := New(db, config, slog.New(slog.DiscardHandler))
	queued := func() *lifecycle.Operation {
		o := &lifecycle.Operation{Revision: &lifecycle.Revision{}}
		o.Now = time.Now().UTC()
		o.ID, o.OperationID, o.CreatedAt, o.Since = lifecycle.NewID(o.Now), lifecycle.NewOperationID(), o.Now, o.Now
		o.Digest, o.Fingerprint = "sha256:00", []byte("content")
		c := movedTo(o, lifecycle.Queued)
		if err := s.Save(c); err != nil {
			t.Fatal(err)
		}
		return c.Operation
	}

	const rounds = 10 // The routes are taken in a random order.
	for range rounds {
		neverExpires := movedTo(queued(), lifecycle.Pending)
		if err := s.SaveAll(ctx, []*lifecycle.Change{movedTo(queued(), lifecycle.Expired), neverExpires}); err != nil {
			t.Fatal(err)
		}
	}

	report, err := audit.Verify(ctx, db)
	if err != nil || report.Err() != nil || report.Events != 3*rounds {
		t.Errorf("%d events are stored: %v; %v", report.Events, err, report.Err())
	}
}

package store

import (
	"log/slog"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/testing/pgtest/migrated"
)

func TestDatabaseThatLacksAHeartbeatOrAnEventHasGoneBack(t *testing.T) {
	ctx, db := t.Context(), migrated.Open(t)
	s := New(db, Config{}, slog.New(slog.DiscardHandler))
	want := func(hasMoved bool, after string) {
		t.Helper()
		if err := db.Exec(ctx, after); err != nil {
			t.Fatal(err)
		}
		if err := s.NoteAlive(ctx); err != nil {
			t.Fatal(err)
		}
		if due, err := s.Poll(ctx); err != nil || due.HasMoved != hasMoved {
			t.Fatalf("after %s, it has moved: %t; %v", after, due.HasMoved, err)
		}
	}
	const noticed = `UPDATE lineage SET last_noticed_at = now()`

	want(false, `SELECT 'nothing'`)
	want(true, `UPDATE lineage SET beats = beats - 1`)
	want(false, noticed)
	s.witness.noteEvents([]chain.Event{{Chain: uuid.NewString(), Seq: 1, At: time.Now()}})
	want(true, `SELECT 'an event that is not stored'`)
	want(false, noticed)
}

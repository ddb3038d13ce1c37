package store

import (
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/pg"
)

// idHold is how long a read that is not stored yet keeps its ID from others: about a second. A replay of it goes on
// trying for longer, so it either finds the read or takes its place.
const idHold = conflictPauses * 4 / 5

// TakeReadSlot makes the checks that Commit would, and stores only that the read holds one of its target's slots.
// A Write with HasReadSlot then stores the read, or FreeReadSlot gives it up.
func (s *Store) TakeReadSlot(begun *Write) error {
	onlySlot := *begun
	onlySlot.takesOnlySlot = true
	err := s.executeInBatch(&onlySlot)
	if err != nil && !errors.Is(err, ErrConflict) {
		s.FreeReadSlot(begun.ID) // It may have been taken all the same.
	}
	return err
}

// FreeReadSlot is for a read that will not be stored. If it fails, the slot is free when its lease ends.
func (s *Store) FreeReadSlot(id uuid.UUID) {
	_ = s.db.Exec(context.Background(), `DELETE FROM read_slots WHERE operation = $1`, id)
}

var slotShape = pg.Shape{
	"operation uuid", "session uuid", "id_held_until timestamptz", "lease_until timestamptz",
	"target text", "agent text", "operation_id text",
}

// takeReadSlots is a whole statement. Its commit does not wait for the disk.
func takeReadSlots(q *statement) string {
	rows := q.rows(slotShape, func(rows *pg.Columns, w *Write) {
		rows.Add(w.ID, w.SessionID(), w.Now.Add(idHold), w.LeaseUntil, w.Target, w.Agent, w.OperationID)
	})
	return around(`INSERT INTO read_slots SELECT * FROM`, rows,
		`WHERE set_config('synchronous_commit', 'off', true) = 'off' AND `+q.guard()+` RETURNING operation`)
}

// freeReadSlots also clears away the slots of replicas that have died.
func freeReadSlots(q *statement) string {
	if !slices.ContainsFunc(q.writes, func(w *Write) bool { return w.HasReadSlot }) {
		return ""
	}
	return `DELETE FROM read_slots` + ifStored + ` OR lease_until < statement_timestamp()`
}

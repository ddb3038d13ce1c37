package store

import (
	"cmp"
	"context"

	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// InsertUndo stores a new undo together with its note on the first operation, or returns ErrConflict.
func (s *Store) InsertUndo(ctx context.Context, undo *Write, first *lifecycle.Change) error {
	var noted []*Write
	err := s.db.Locked(ctx, agentLock(undo.Agent), func(tx pg.DB) (err error) {
		noted, err = s.write(ctx, tx, first)
		if len(noted) == 0 {
			return cmp.Or(err, ErrConflict)
		}
		if err := undo.seal(); err != nil {
			return err
		}
		if stored, err := s.execute(ctx, tx, []*Write{undo}); len(stored) == 0 {
			return cmp.Or(err, ErrConflict)
		}
		return nil
	})
	if err == nil {
		s.saved(noted[0], undo)
	} else if len(noted) > 0 {
		return s.explain(undo, err)
	}
	return err
}

// WorkedUndos returns those of o's undos that have worked: they succeeded, no check doubts that or is still to come,
// and they are not being undone in turn.
func (s *Store) WorkedUndos(o *lifecycle.Brief) (worked []lifecycle.UndoLink, err error) {
	for _, link := range o.Undos {
		undo, err := s.LoadOrStub(link.ID)
		if err != nil {
			return nil, err
		}
		isRedone, err := s.IsBeingUndone(undo)
		if err != nil {
			return nil, err
		}
		isApplied := undo.State == lifecycle.Succeeded && undo.IsDone()
		if isApplied && undo.Confirmation.Status != lifecycle.NotConfirmed && !isRedone {
			worked = append(worked, link)
		}
	}
	return worked, nil
}

// IsBeingUndone reports whether o has an undo that was or may yet be applied, and that has not been taken back itself.
func (s *Store) IsBeingUndone(o *lifecycle.Operation) (bool, error) {
	for _, link := range o.Undos {
		undo, err := s.LoadOrStub(link.ID)
		if err != nil {
			return false, err
		}
		takenBack, err := s.WorkedUndos(&undo.Brief)
		if err != nil || undo.BlocksAnotherUndo() && len(takenBack) == 0 {
			return err == nil, err
		}
	}
	return false, nil
}

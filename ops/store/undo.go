package store

import (
	"context"

	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// InsertUndo stores a new undo together with its note on the first operation. It returns ErrConflict if that
// has changed meanwhile, and where Insert would. An undo that a person asks for is outside the agent's limits.
func (s *Store) InsertUndo(ctx context.Context, undo, first *lifecycle.Change) error {
	err := s.db.Locked(ctx, agentLock(undo.Agent), func(tx pg.DB) error {
		admission, takenIDs, err := s.readAdmission(ctx, tx, []InsertRequest{{Change: undo}})
		if err != nil {
			return err
		}
		if noted, err := s.write(ctx, tx, []*lifecycle.Change{first}); err != nil {
			return err
		} else if len(noted) == 0 || len(takenIDs) > 0 || admission.MissedIncident(undo) {
			return ErrConflict
		}
		if !undo.UndoOf.ByPerson {
			if err := admission.Admit(undo); err != nil {
				return err
			}
		}
		_, err = s.write(ctx, tx, []*lifecycle.Change{undo})
		return err
	})
	if err == nil {
		s.saved(first)
		s.saved(undo)
	}
	return err
}

// WorkedUndos returns those of o's undos that have worked: they succeeded, no check doubts that or is still to come, and they are not being undone in turn.
func (s *Store) WorkedUndos(o *lifecycle.Operation) (worked []lifecycle.UndoLink, err error) {
	for _, link := range o.Undos {
		undo, err := s.Load(link.ID)
		if err != nil {
			return nil, err
		}
		isRedone, err := s.IsBeingUndone(undo)
		if err != nil {
			return nil, err
		}
		if undo.State == lifecycle.Succeeded && undo.IsDone() && undo.Confirmation.Status != lifecycle.NotConfirmed && !isRedone {
			worked = append(worked, link)
		}
	}
	return worked, nil
}

// IsBeingUndone reports whether o has an undo that was or may yet be applied, and that has not been taken back itself.
func (s *Store) IsBeingUndone(o *lifecycle.Operation) (bool, error) {
	for _, link := range o.Undos {
		undo, err := s.Load(link.ID)
		if err != nil {
			return false, err
		}
		takenBack, err := s.WorkedUndos(undo)
		if err != nil || undo.StandsAsUndo() && len(takenBack) == 0 {
			return err == nil, err
		}
	}
	return false, nil
}

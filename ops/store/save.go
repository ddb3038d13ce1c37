package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/batch"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// maxConflicts is far more than the people and replicas that can race for one operation.
const maxConflicts = 50

// conflictPauses is the sum of RetryOnConflict's pauses.
const conflictPauses = maxConflicts * (maxConflicts - 1) / 2 * time.Millisecond

// ErrConflict says that a change was not stored, because something that it relied on changed first.
var ErrConflict = errors.New("the operation changed meanwhile")

// Save commits a change, or returns ErrConflict. A nil change is nothing to do.
func (s *Store) Save(c *lifecycle.Change) error {
	if c == nil {
		return nil
	}
	return s.Commit(&Write{Change: c})
}

// Commit stores a write, or returns ErrConflict.
func (s *Store) Commit(w *Write) error {
	if err := w.seal(); err != nil {
		return err
	}
	if err := s.executeInBatch(w); err != nil {
		return s.explain(w, err)
	}
	s.saved(w)
	return nil
}

// explain returns the agent's refusal if a conflict was for its limit on pending operations, and otherwise err.
// The caller finds every other cause by starting over.
func (s *Store) explain(w *Write, err error) error {
	if !errors.Is(err, ErrConflict) || w.Admission == nil || !w.Admission.AddsPending {
		return err
	}
	var pending int
	countErr := s.db.Get(context.Background(), &pending, `SELECT count(*) FROM open_operations
		WHERE state = 'pending' AND agent = $1`, w.Agent)
	return cmp.Or(countErr, s.config.Agents[w.Agent].CheckRoomForPending(pending), err)
}

// Update loads an operation, and saves what step makes of it. It starts over if
// someone else got there first, and returns the operation as it then stands.
func (s *Store) Update(
	id uuid.UUID, step func(*lifecycle.Operation) (*lifecycle.Change, error),
) (o *lifecycle.Operation, err error) {
	err = RetryOnConflict(func() (err error) {
		o, err = s.LoadForChange(id)
		if err != nil {
			return err
		}
		c, err := step(o)
		if err != nil || c == nil {
			return err
		}
		o = c.Operation
		return s.Save(c)
	})
	return o, err
}

// RetryOnConflict calls try until it returns anything but ErrConflict. A panic in it becomes an error.
func RetryOnConflict(try func() error) error {
	for conflicts := range maxConflicts {
		if err := fault.Catch(try); !errors.Is(err, ErrConflict) {
			return err
		}
		time.Sleep(time.Duration(conflicts) * time.Millisecond)
	}
	return fault.New(fault.Unavailable, msg.ChangingTooFast).After(time.Second)
}

// saved follows every successful commit.
func (s *Store) saved(writes ...*Write) {
	for _, w := range writes {
		w.Row = w.sealed.row
		s.writesSinceVacuum.Add(1)
		s.witness.noteEvents(w.Events)
		s.config.OnSaved(w.Change)
	}
}

// batchKey is what the writes of one statement have in common, and so all that its guard may take from the first.
type batchKey struct {
	route
	// agent is set if they have an Admission, and target if they begin attempts.
	agent, target string
	hasSlot       bool
}

func (s *Store) executeInBatch(w *Write) error {
	ownErr, batchErr := s.batcherOf(w).Do(w)
	return cmp.Or(batchErr, ownErr)
}

func (s *Store) batcherOf(w *Write) *batch.Batcher[*Write, error] {
	key := batchKey{route: w.route(), hasSlot: w.Slot != nil}
	if w.Admission != nil {
		key.agent = w.Agent
	}
	if w.Began {
		key.target = w.Target
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writes[key] == nil {
		s.writes[key] = batch.NewSized(s.commitBatch, (*Write).size)
	}
	return s.writes[key]
}

func (s *Store) commitBatch(ctx context.Context, writes []*Write) ([]error, error) {
	stored, err := s.execute(ctx, s.db, writes)
	errs := make([]error, len(writes))
	// One bad row, or one that the guard refuses, fails the whole statement. Each must then be tried alone,
	// unless it has a Slot: its caller goes on without that.
	isRefused := IsBadRow(err) || err == nil && len(stored) == 0 && writes[0].Admission != nil
	for i, w := range writes {
		switch {
		case isRefused && len(writes) > 1 && w.Slot == nil:
			ownErrs, err := s.commitBatch(ctx, writes[i:i+1])
			errs[i] = cmp.Or(err, ownErrs[0])
		case err != nil && !(isRefused && w.Slot != nil):
			errs[i] = err
		case !slices.Contains(stored, w):
			errs[i] = ErrConflict
		}
	}
	return errs, nil
}

// write stores changes in a transaction, with one statement for each route. It returns those that did not conflict.
func (s *Store) write(ctx context.Context, tx pg.DB, changes ...*lifecycle.Change) (stored []*Write, err error) {
	byRoute := map[route][]*Write{}
	var ids []uuid.UUID
	for _, c := range changes {
		w := &Write{Change: c}
		if err := w.seal(); err != nil {
			return nil, err
		}
		byRoute[w.route()] = append(byRoute[w.route()], w)
		ids = append(ids, c.ID)
	}
	if len(byRoute) > 1 { // Each statement would lock only its own rows in order.
		const lockAll = `SELECT FROM open_operations WHERE id = ANY($1::uuid[]) ORDER BY id FOR UPDATE`
		if err := tx.Exec(ctx, lockAll, pg.Array(ids)); err != nil {
			return nil, err
		}
	}
	for _, writes := range byRoute {
		some, err := s.execute(ctx, tx, writes)
		if err != nil {
			return nil, err
		}
		stored = append(stored, some...)
	}
	return stored, nil
}

// execute runs the statement for sealed writes that have one batchKey, and returns those that it stored.
func (s *Store) execute(ctx context.Context, db pg.DB, writes []*Write) ([]*Write, error) {
	var independent []*Write
	for _, w := range writes {
		if !slices.ContainsFunc(independent, w.dependsOn) {
			independent = append(independent, w)
		}
	}
	// All replicas lock rows in one order, so that they cannot deadlock.
	slices.SortFunc(independent, func(a, b *Write) int { return bytes.Compare(a.ID[:], b.ID[:]) })
	var ids []uuid.UUID
	err := fault.Catch(func() error {
		sql, args := s.statementFor(independent)
		return db.Select(ctx, &ids, sql, args...)
	})
	if len(independent) == 1 && (pg.Violates(err, keyConstraint) || pg.Violates(err, capConstraint)) {
		return nil, ErrConflict // The key or the cap's room was taken after the review. The next review will see that.
	} else if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(independent, func(w *Write) bool { return !slices.Contains(ids, w.ID) }), nil
}

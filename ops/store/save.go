package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// maxConflicts is far more than the people and replicas that can race for one operation.
const maxConflicts = 50

// ErrConflict says that a change was not stored, because another came first.
var ErrConflict = errors.New("the operation changed meanwhile")

// Save commits a change, or returns ErrConflict. A nil change is nothing to do.
func (s *Store) Save(c *lifecycle.Change) error {
	if c == nil {
		return nil
	}
	ownErr, batchErr := s.saves.Do(c)
	return s.afterBatch(c, cmp.Or(batchErr, ownErr))
}

// Update loads an operation, and saves what step makes of it. It starts over if
// someone else got there first, and returns the operation as it then stands.
func (s *Store) Update(id uuid.UUID, step func(*lifecycle.Operation) (*lifecycle.Change, error)) (o *lifecycle.Operation, err error) {
	err = RetryOnConflict(func() (err error) {
		if o, err = s.LoadForChange(id); err != nil {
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
	for range maxConflicts {
		if err := fault.Catch(try); !errors.Is(err, ErrConflict) {
			return err
		}
	}
	return fault.New(fault.Unavailable, msg.ChangingTooFast).After(time.Second)
}

// afterBatch takes the outcome of c's share in a batch.
func (s *Store) afterBatch(c *lifecycle.Change, err error) error {
	if err == nil {
		s.saved(c)
	}
	return err
}

// saved follows every successful commit.
func (s *Store) saved(c *lifecycle.Change) {
	c.Row.Version++
	s.witness.noteEvents(c.Events)
	s.config.OnSaved(c)
}

func (s *Store) saveBatch(ctx context.Context, changes []*lifecycle.Change) ([]error, error) {
	stored, err := s.write(ctx, s.db, changes)
	if IsBadRow(err) && len(changes) > 1 {
		return oneByOne(ctx, changes, s.saveBatch), nil
	}
	errs := make([]error, len(changes))
	for i, c := range changes {
		if !slices.Contains(stored, c) {
			errs[i] = ErrConflict
		}
	}
	return errs, err
}

// oneByOne repeats a batch that the server refused, so that one bad row fails alone.
func oneByOne[T any](ctx context.Context, changes []T, run func(context.Context, []T) ([]error, error)) []error {
	errs := make([]error, len(changes))
	for i := range changes {
		ownErrs, err := run(ctx, changes[i:i+1])
		if errs[i] = err; err == nil {
			errs[i] = ownErrs[0]
		}
	}
	return errs
}

// write runs the statement for changes, which are all of new operations or all not, and returns those that it stored.
func (s *Store) write(ctx context.Context, db pg.DB, changes []*lifecycle.Change) ([]*lifecycle.Change, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	// Sorting makes all replicas lock rows in one order, so that they cannot deadlock. Of two changes to one operation, the first goes.
	changes = slices.SortedStableFunc(slices.Values(changes), func(a, b *lifecycle.Change) int { return bytes.Compare(a.ID[:], b.ID[:]) })
	changes = slices.CompactFunc(changes, func(a, b *lifecycle.Change) bool { return a.ID == b.ID })
	var ids []uuid.UUID
	err := fault.Catch(func() error {
		statement, arguments := s.statementFor(changes)
		return db.Select(ctx, &ids, statement, arguments...)
	})
	if len(changes) == 1 && (pg.Violates(err, keyConstraint) || pg.Violates(err, capConstraint)) {
		return nil, ErrConflict // At the review, the key was free and the cap had room. The next one will find otherwise.
	} else if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(changes, func(c *lifecycle.Change) bool { return !slices.Contains(ids, c.ID) }), nil
}

// sizeOf is about how many bytes storing a change takes.
func sizeOf(c *lifecycle.Change) int {
	size := len(c.Result)
	if r := c.Revision; c.Revised {
		size += len(r.Params) + len(r.Reason) + len(r.Request.URL) + len(r.Request.Body) + len(r.Request.Bytes) + len(r.Request.Call.Arguments)
		if r.Object != nil {
			size += len(r.Object.JSON) + len(r.Object.Version)
		}
	}
	return size
}

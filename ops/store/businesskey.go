package store

import (
	"context"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// keyConstraint is broken by a change that takes a business key which another operation holds.
const keyConstraint = "one_holder_for_each_business_key"

// KeyHolder returns the operation that holds a business key, or nil. The one with the ID except does not count, and nor
// does one that has been undone.
func (s *Store) KeyHolder(ctx context.Context, hash []byte, except uuid.UUID) (*lifecycle.Operation, error) {
	for {
		holder, err := s.storedKeyHolder(ctx, hash, except)
		if holder == nil || len(holder.Undos) == 0 {
			return holder, err
		}
		holder, err = s.freeKeyIfUndone(holder.ID)
		if err != nil || !holder.BusinessKey.IsFreed {
			return holder, err
		}
	}
}

// FreeUndoneKeys frees the business keys of all the operations that have been undone.
func (s *Store) FreeUndoneKeys(ctx context.Context) error {
	var ids []uuid.UUID
	err := s.db.AdHoc().Select(pg.WithStatementTimeout(ctx, archiveTimeout), &ids,
		`SELECT id FROM history WHERE business_key IS NOT NULL AND id IN (SELECT undo_of FROM history)`)
	for _, id := range ids {
		if _, err := s.freeKeyIfUndone(id); err != nil {
			return err
		}
	}
	return err
}

// freeKeyIfUndone frees an operation's business key if the operation has been undone, and returns it as it then stands.
func (s *Store) freeKeyIfUndone(id uuid.UUID) (*lifecycle.Operation, error) {
	return s.Update(id, func(o *lifecycle.Operation) (*lifecycle.Change, error) {
		worked, err := s.WorkedUndos(&o.Brief)
		if err != nil {
			return nil, err
		}
		return lifecycle.FreeKeyIfUndone(o, worked), nil
	})
}

func (s *Store) storedKeyHolder(ctx context.Context, hash []byte, except uuid.UUID) (*lifecycle.Operation, error) {
	found, err := Select(ctx, s.db, SelectWhole+`
		WHERE o.business_key = $1 AND coalesce(o.key_held_until, 'infinity') > statement_timestamp() AND o.id <> $2
			LIMIT 1`, hash, except)
	if err != nil {
		return nil, err
	} else if len(found) == 0 {
		return findStub(ctx, s.db, `business_key = first_64_bits($1)
			AND coalesce(key_held_until, 'infinity') > statement_timestamp()`, hash)
	}
	return found[0], nil
}

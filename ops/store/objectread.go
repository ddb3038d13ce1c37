package store

import (
	"context"

	"github.com/google/uuid"
)

// ObjectRead is a read of a bound object that one replica asks of another. Replicas share nothing but the database, so
// it goes through a table.
type ObjectRead struct {
	ID      uuid.UUID
	Request []byte
}

// AskForObject leaves a request for that process.
func (s *Store) AskForObject(ctx context.Context, process uuid.UUID, read ObjectRead) error {
	return s.db.Exec(ctx, `INSERT INTO object_reads (id, process, asked_at, request)
		VALUES ($1, $2, statement_timestamp(), $3)`, read.ID, process, read.Request)
}

// TakeObjectReads returns each request for this process once.
func (s *Store) TakeObjectReads(ctx context.Context) (reads []ObjectRead, err error) {
	err = s.db.Select(ctx, &reads, `
		WITH asked AS (SELECT id, request FROM object_reads
			WHERE process = $1 AND request IS NOT NULL FOR UPDATE SKIP LOCKED)
		UPDATE object_reads r SET request = NULL FROM asked WHERE r.id = asked.id
			RETURNING asked.id, asked.request`, Process)
	return reads, err
}

// ReplyWithObject answers a request.
func (s *Store) ReplyWithObject(ctx context.Context, id uuid.UUID, reply []byte) error {
	return s.db.Exec(ctx, `UPDATE object_reads SET reply = $2 WHERE id = $1`, id, reply)
}

// CollectObject removes a request that has been answered, and returns the reply. It is nil until then.
func (s *Store) CollectObject(ctx context.Context, id uuid.UUID) ([]byte, error) {
	var replies [][]byte
	err := s.db.Select(ctx, &replies, `DELETE FROM object_reads WHERE id = $1 AND reply IS NOT NULL
		RETURNING reply`, id)
	if len(replies) == 0 {
		return nil, err
	}
	return replies[0], nil
}

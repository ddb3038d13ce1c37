package audit

import (
	"cmp"
	"context"
	"database/sql"
	"errors"

	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/pg"
)

var appendToStream = `
	WITH added AS (INSERT INTO stream_events (` + Columns + `) SELECT * FROM ` + shape.Unnest(1) + ` AS e
		RETURNING chain, seq, at, hash)
	INSERT INTO streams SELECT * FROM added
	ON CONFLICT (chain) DO UPDATE SET seq = excluded.seq, at = excluded.at, hash = excluded.hash`

// Write appends e to the stream e.Chain, in the transaction that makes the change.
func Write(ctx context.Context, tx pg.DB, e Event) (err error) {
	e.Chain = chain.Storable(e.Chain)
	if err := tx.Lock(ctx, "stream "+e.Chain); err != nil {
		return err
	}
	var head chain.Head
	err = tx.Get(ctx, &head, `SELECT seq, at, hash FROM streams WHERE chain = $1`, e.Chain)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	e.At, err = tx.Now(ctx)
	if err != nil {
		return err
	}
	e = head.Append(e)
	rows := pg.NewColumns(len(shape))
	rows.Add(e.Chain, e.Seq, e.At, e.Kind, e.Actor, e.State, e.Digest, e.Note,
		e.Evidence, e.EvidenceHash, e.Prev, e.Hash, e.StoredMessage)
	return tx.Exec(ctx, appendToStream, pg.Args(rows)...)
}

// LastInStream returns a stream's latest event that meets a condition, or nil. The condition's arguments start at $2.
func LastInStream(ctx context.Context, db pg.DB, stream, condition string, args ...any) (*Event, error) {
	var found []*Event
	query := `SELECT ` + Columns + ` FROM stream_events WHERE chain = $1 AND ` + condition + `
		ORDER BY seq DESC LIMIT 1`
	err := db.Select(ctx, &found, query, append([]any{stream}, args...)...)
	return cmp.Or(found...), err
}

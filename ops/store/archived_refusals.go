package store

import (
	"context"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// A stub is found only by its ID, so archived_refusals keeps the hash of each write whose equal no grant may cover.

var refusalShape = pg.Shape{"fingerprint bytea", "requester bigint", "operation uuid"}

// insertRefusals must run before the operations' revisions are deleted.
func insertRefusals(ctx context.Context, tx pg.DB, operations []*lifecycle.Brief) error {
	var ids []uuid.UUID
	byID := map[uuid.UUID]*lifecycle.Brief{}
	for _, o := range operations {
		ids = append(ids, o.ID)
		byID[o.ID] = o
	}
	var revisions []struct {
		Operation   uuid.UUID
		Fingerprint []byte
		lifecycle.Aftermath
	}
	err := tx.Select(ctx, &revisions, `SELECT operation, fingerprint,
			EXISTS (SELECT FROM conversation_writes w
				WHERE w.operation = r.operation AND w.outcome_given) AS was_fetched
		FROM (SELECT operation, fingerprint FROM revisions UNION ALL SELECT id, fingerprint FROM history) AS r
		WHERE operation = ANY($1::uuid[])`, pg.Array(ids))
	rows := pg.NewColumns(len(refusalShape))
	for _, r := range revisions {
		earlier := lifecycle.EarlierWrite{Brief: byID[r.Operation], Aftermath: r.Aftermath}
		if earlier.BarsGrantOnceArchived(r.Fingerprint) {
			rows.Add(r.Fingerprint, int(lifecycle.RequesterHash(earlier.User)), r.Operation)
		}
	}
	if err != nil || rows.Empty() {
		return err
	}
	return tx.Exec(ctx, `INSERT INTO archived_refusals SELECT first_64_bits(fingerprint), requester, operation
		FROM `+refusalShape.Unnest(1)+` AS r ON CONFLICT DO NOTHING`, pg.Args(rows)...)
}

// HasArchivedRefusal reports whether an archived equal write bars a grant. One counts only if it came after latest,
// the latest equal write that is not archived, which may be nil.
func (s *Store) HasArchivedRefusal(
	ctx context.Context, search *EqualSearch, latest *lifecycle.Brief,
) (has bool, err error) {
	after := uuid.Nil
	if latest != nil {
		after = latest.ID
	}
	err = s.db.Get(ctx, &has, `SELECT EXISTS (SELECT FROM archived_refusals
		WHERE content = first_64_bits($1) AND requester = $2 AND operation > $3)`,
		search.Fingerprint, lifecycle.RequesterHash(search.User), after)
	return has, err
}

package store

import (
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/internal/lifecycle"
	"github.com/countersign/countersign/ops/internal/replicas"
)

// configuredRetention is a table of the configured tools' `retain`, from retentionArgs.
const configuredRetention = `SELECT tool COLLATE "C", millis / 1000.0::float8 AS seconds FROM unnest($1::text[], $2::bigint[]) AS t(tool, millis)`

// retentionArgs gives $1 and $2, and the configuration's hash as $3.
func (s *Store) retentionArgs() []any {
	tools := pg.NewColumns(2)
	for _, name := range slices.Sorted(maps.Keys(s.config.Retain)) {
		tools.Add(name, int(s.config.Retain[name].Milliseconds()))
	}
	return append(pg.Args(tools), s.config.Hash)
}

// SaveRetention remembers each tool's `retain`, so that renaming or removing a tool does not end it.
func (s *Store) SaveRetention(ctx context.Context) error {
	_, err := s.db.Exec(ctx, `INSERT INTO retention `+configuredRetention+` WHERE `+replicas.InChargeSQL("$3")+`
		ON CONFLICT (tool) DO UPDATE SET seconds = excluded.seconds`, s.retentionArgs()...)
	return err
}

// DueForErasure returns operations that ended longer ago than their tool's `retain`, without their content.
func (s *Store) DueForErasure(ctx context.Context, limit int) ([]*lifecycle.Operation, error) {
	return Select(ctx, s.db, SelectBrief+` WHERE o.id = ANY(ARRAY(
		SELECT due.id FROM (`+configuredRetention+` UNION ALL SELECT * FROM retention WHERE tool <> ALL(coalesce($1::text[], '{}'))) AS r, LATERAL (
			SELECT id FROM operations o WHERE o.tool = r.tool AND NOT o.erased AND `+isFinal+`
				AND o.since < statement_timestamp() - make_interval(secs => r.seconds) AND `+notSetAside+` ORDER BY o.since LIMIT $4) AS due
		WHERE r.seconds > 0 AND `+replicas.InChargeSQL("$3")+` LIMIT $4))`, append(s.retentionArgs(), limit)...)
}

// SaveErased commits changes from lifecycle.Erase, and empties those operations' revisions and evidence, and the summaries in their notices.
func (s *Store) SaveErased(ctx context.Context, changes []*lifecycle.Change) error {
	return s.saveOrSetAside(ctx, changes, func(changes []*lifecycle.Change) error {
		return s.db.Tx(ctx, func(tx pg.DB) error {
			stored, err := s.write(ctx, tx, changes)
			if err != nil {
				return err
			}
			var ids []uuid.UUID
			for _, c := range stored {
				ids = append(ids, c.ID)
			}
			_, err = tx.Exec(ctx, `
				WITH emptied AS (UPDATE revisions SET content = NULL, resource_hash = NULL, object_hash = NULL WHERE operation = ANY($1::uuid[])),
				unsent AS (UPDATE outbox SET summary = NULL WHERE operation = ANY($1::uuid[]) AND summary IS NOT NULL)
				UPDATE events SET evidence = NULL WHERE chain = ANY($1::uuid[]::text[]) AND evidence IS NOT NULL`, pg.Array(ids))
			return err
		})
	})
}

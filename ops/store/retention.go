package store

import (
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// configuredRetention is a table of the configured tools' `retain`, from retentionArgs.
const configuredRetention = `SELECT tool COLLATE "C", millis / 1000.0::float8 AS seconds
	FROM unnest($1::text[], $2::bigint[]) AS t(tool, millis)`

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
	return s.db.Exec(ctx, `INSERT INTO retention `+configuredRetention+` WHERE `+InChargeSQL("$3")+`
		ON CONFLICT (tool) DO UPDATE SET seconds = excluded.seconds`, s.retentionArgs()...)
}

// DueForErasure returns a batch of the operations that ended longer ago than their tool's `retain`, and of the undos of
// erased ones. Their content is not loaded, so one whose content is damaged is erased too.
func (s *Store) DueForErasure(ctx context.Context, limit int) ([]*lifecycle.Operation, error) {
	const isOverdue = `o.tool = r.tool AND o.since < statement_timestamp() - make_interval(secs => r.seconds)
		AND ` + mayBeErased
	return Select(ctx, s.db, `SELECT `+briefColumns+` FROM operations o WHERE o.id = ANY(ARRAY(SELECT id FROM (
		SELECT o.id FROM undos_to_erase u, LATERAL (
			SELECT id FROM operations o WHERE o.id = u.operation AND NOT o.`+IsOpen+` AND `+mayBeErased+` LIMIT 1) AS o
		UNION ALL
		SELECT due.id FROM (`+configuredRetention+` UNION ALL SELECT * FROM retention
			WHERE tool <> ALL(coalesce($1::text[], '{}'))) AS r, LATERAL (
				SELECT id FROM open_operations o WHERE o.state = 'succeeded' AND `+isOverdue+`
				UNION ALL (SELECT id FROM history o WHERE `+isOverdue+` ORDER BY o.since LIMIT $4)) AS due
		WHERE r.seconds > 0) AS due WHERE `+InChargeSQL("$3")+` LIMIT $4))`, append(s.retentionArgs(), limit)...)
}

const mayBeErased = `NOT o.erased AND ` + notSetAside

// eraseCopiesSQL erases the copies (see docs/retention.md) of the operations $1, and marks their undos $2.
const eraseCopiesSQL = `
	WITH emptied AS (UPDATE revisions SET content = NULL WHERE operation = ANY($1::uuid[])),
		unsent AS (UPDATE outbox SET summary = NULL WHERE operation = ANY($1::uuid[]) AND summary IS NOT NULL),
		failures AS (DELETE FROM set_aside WHERE operation = ANY($1::uuid[])),
		unmarked AS (DELETE FROM undos_to_erase WHERE operation = ANY($1::uuid[]))
	INSERT INTO undos_to_erase SELECT id FROM operations WHERE id = ANY($2::uuid[]) AND NOT erased
		ON CONFLICT DO NOTHING`

// SaveErased commits changes from lifecycle.Erase. In the same commit it erases the copies in other tables, and notes
// those that must wait: in the operations' undos, and in the receipts that receiptsOf names.
func (s *Store) SaveErased(
	ctx context.Context, changes []*lifecycle.Change, receiptsOf func(*lifecycle.Operation) []Receipt,
) error {
	return s.saveOrSetAside(ctx, changes, func(changes []*lifecycle.Change) error {
		return s.db.Tx(ctx, func(tx pg.DB) error {
			stored, err := s.write(ctx, tx, changes...)
			if err != nil {
				return err
			}
			return eraseCopies(ctx, tx, stored, receiptsOf)
		})
	})
}

func eraseCopies(
	ctx context.Context, tx pg.DB, erased []*Write, receiptsOf func(*lifecycle.Operation) []Receipt,
) error {
	var ids, undos []uuid.UUID
	var receipts []Receipt
	for _, w := range erased {
		ids = append(ids, w.ID)
		receipts = append(receipts, receiptsOf(w.Operation)...)
		for _, link := range w.Undos {
			undos = append(undos, link.ID)
		}
	}
	if err := tx.Exec(ctx, eraseCopiesSQL, pg.Array(ids), pg.Array(undos)); err != nil {
		return err
	}
	return noteReceiptsToErase(ctx, tx, receipts)
}

// awaitsErasure is true of the operation o if retention is going to erase it: by its own tool's `retain`, or by that
// of a write that it undoes. The parameter names the tools that have one in the caller's configuration.
func awaitsErasure(tools string) string {
	return `(NOT o.erased AND EXISTS (
		WITH RECURSIVE source AS (
			SELECT o.id, o.tool, o.undo_of
			UNION ALL
			SELECT u.id, u.tool, u.undo_of FROM source JOIN operations u ON u.id = source.undo_of)
		SELECT FROM source WHERE tool = ANY(` + tools + `::text[])
			OR EXISTS (SELECT FROM retention r WHERE r.tool = source.tool AND r.seconds > 0)
			OR EXISTS (SELECT FROM undos_to_erase WHERE operation = source.id)))`
}

package history

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// A stored summary or error can be megabytes long, so a list never reads all its
// records in one statement. It finds the rows first, then loads them a few
// megabytes at a time, and keeps only the start of each long text.
const (
	selectListed = `SELECT o.id, pg_column_size(o.record) AS size FROM operations o`
	// briefBytes is how much of the records one statement reads.
	briefBytes = 8 << 20
	// compression is about the most by which PostgreSQL shrinks a record that it stores.
	compression = 100
)

// listed is a row that selectListed found.
type listed struct {
	ID uuid.UUID `db:"id"`
	// Size is the record's as stored, which is known without reading it.
	Size int `db:"size"`
}

// findBrief runs a query that begins with selectListed, and loads the operations without their content.
func (r *Reports) findBrief(ctx context.Context, query string, args ...any) ([]*lifecycle.Operation, error) {
	var rows []listed
	if err := r.db.Select(ctx, &rows, query, args...); err != nil {
		return nil, err
	}
	return r.loadBrief(ctx, rows)
}

// loadBrief keeps the order of rows. What it returns is only for showing, and must never be stored.
func (r *Reports) loadBrief(ctx context.Context, rows []listed) (found []*lifecycle.Operation, err error) {
	for len(rows) > 0 {
		n := countWithin(rows, briefBytes, func(row listed) int { return row.Size * compression })
		chunk, err := store.Select(ctx, r.db, store.SelectBrief+` WHERE o.id = ANY($1::uuid[]) ORDER BY array_position($1::uuid[], o.id)`, pg.Array(idsOf(rows[:n])))
		if err != nil {
			return nil, err
		}
		for _, o := range chunk {
			shortenTexts(o)
		}
		found, rows = append(found, chunk...), rows[n:]
	}
	return found, r.markUndone(found...)
}

func shortenTexts(o *lifecycle.Operation) {
	o.Summary = human.Shorten(o.Summary, catalog.MaxSummary)
	if o.Error != nil {
		o.Error.Message, o.Error.Reply = human.Shorten(o.Error.Message, catalog.MaxSummary), human.Shorten(o.Error.Reply, catalog.MaxSummary)
	}
}

// Briefs returns those of the operations that v may see, without their content.
func (r *Reports) Briefs(ctx context.Context, v Reader, ids []uuid.UUID) (map[uuid.UUID]*lifecycle.Operation, error) {
	found, err := r.findBrief(ctx, selectListed+` WHERE o.id = ANY($1::uuid[])`, pg.Array(ids))
	visible := map[uuid.UUID]*lifecycle.Operation{}
	for _, o := range found {
		if v.Sees(o) {
			visible[o.ID] = o
		}
	}
	return visible, err
}

// Sizes returns the most bytes that loading each operation takes: its record,
// its result, its content, and two earlier revisions to compare that with.
func (r *Reports) Sizes(ctx context.Context, ids []uuid.UUID) (map[uuid.UUID]int, error) {
	const perStatement = 100 // Measuring a compressed record unpacks it, which takes time.
	sizes := map[uuid.UUID]int{}
	for chunk := range slices.Chunk(ids, perStatement) {
		var rows []listed
		err := r.db.Select(ctx, &rows, `
			SELECT o.id, octet_length(o.record::text) + coalesce(octet_length(o.result), 0) + (
				SELECT coalesce(sum(size), 0) FROM (SELECT octet_length(content) AS size FROM revisions
					WHERE operation = o.id ORDER BY size DESC NULLS LAST LIMIT 3) AS largest) AS size
			FROM operations o WHERE o.id = ANY($1::uuid[])`, pg.Array(chunk))
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			sizes[row.ID] = row.Size
		}
	}
	return sizes, nil
}

// countWithin returns how many of the first items fit in limit. The very first always does.
func countWithin[T any](items []T, limit int, size func(T) int) int {
	for i, item := range items {
		if limit -= size(item); limit < 0 && i > 0 {
			return i
		}
	}
	return len(items)
}

func idsOf(rows []listed) []uuid.UUID {
	ids := make([]uuid.UUID, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
	}
	return ids
}

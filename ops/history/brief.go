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
	selectListed     = `SELECT o.id, o.size FROM operations o`
	selectOpenListed = `SELECT o.id, o.size FROM open_operations o`
	// briefBytes is how much one statement reads at most.
	briefBytes = 8 << 20
)

// listed is a row that selectListed found. Size is the bytes of the whole operation.
type listed struct {
	ID   uuid.UUID
	Size int
}

// findBrief runs a query that begins with selectListed, and loads the operations without their content.
func (r *Reader) findBrief(ctx context.Context, query string, args ...any) ([]*lifecycle.Brief, error) {
	var rows []listed
	if err := r.db.Select(ctx, &rows, query, args...); err != nil {
		return nil, err
	}
	return r.loadBrief(ctx, rows)
}

// loadBrief keeps the order of rows. It sorts them itself, so that PostgreSQL can send each as soon as it has it.
func (r *Reader) loadBrief(ctx context.Context, rows []listed) (found []*lifecycle.Brief, err error) {
	position := map[uuid.UUID]int{}
	for i, row := range rows {
		position[row.ID] = i
	}
	for len(rows) > 0 {
		n := countWithin(rows, briefBytes)
		chunk, err := store.SelectBriefs(ctx, r.db, `WHERE o.id = ANY($1::uuid[])`, pg.Array(idsOf(rows[:n])))
		if err != nil {
			return nil, err
		}
		for _, o := range chunk {
			shortenTexts(o)
		}
		found = append(found, chunk...)
		rows = rows[n:]
	}
	slices.SortFunc(found, func(a, b *lifecycle.Brief) int { return position[a.ID] - position[b.ID] })
	return found, r.markUndone(found...)
}

func shortenTexts(o *lifecycle.Brief) {
	o.Row.Events = nil
	o.Summary = human.Shorten(o.Summary, catalog.MaxSummary)
	if o.Error != nil {
		o.Error.Message = human.Shorten(o.Error.Message, catalog.MaxSummary)
		o.Error.Reply = human.Shorten(o.Error.Reply, catalog.MaxSummary)
	}
}

// Briefs returns those of the operations that v may see, without their content.
func (r *Reader) Briefs(ctx context.Context, v Viewer, ids []uuid.UUID) (map[uuid.UUID]*lifecycle.Brief, error) {
	found, err := r.findBrief(ctx, selectListed+` WHERE o.id = ANY($1::uuid[])`, pg.Array(ids))
	visible := map[uuid.UUID]*lifecycle.Brief{}
	for _, o := range found {
		if v.Sees(o) {
			visible[o.ID] = o
		}
	}
	return visible, err
}

// Sizes returns the most bytes that loading each operation takes: its record,
// its result, its content, and two earlier revisions to compare that with.
func (r *Reader) Sizes(ctx context.Context, ids []uuid.UUID) (map[uuid.UUID]int, error) {
	var rows []listed
	err := r.db.Select(ctx, &rows, `
		SELECT o.id, o.size + (SELECT coalesce(sum(size), 0) FROM (
			SELECT size FROM revisions WHERE operation = o.id ORDER BY size DESC LIMIT 2) AS largest) AS size
		FROM operations o WHERE o.id = ANY($1::uuid[])`, pg.Array(ids))
	sizes := map[uuid.UUID]int{}
	for _, row := range rows {
		sizes[row.ID] = row.Size
	}
	return sizes, err
}

// countWithin returns how many of the first rows fit in limit bytes. The very first always does.
func countWithin(rows []listed, limit int) int {
	for i, row := range rows {
		limit -= row.Size
		if limit < 0 && i > 0 {
			return i
		}
	}
	return len(rows)
}

func idsOf(rows []listed) []uuid.UUID {
	ids := make([]uuid.UUID, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
	}
	return ids
}

// markUndone says of each undo of these operations whether it has worked.
func (r *Reader) markUndone(operations ...*lifecycle.Brief) error {
	for _, o := range operations {
		worked, err := r.store.WorkedUndos(o)
		if err != nil {
			return err
		}
		o.Undos = slices.Clone(o.Undos)
		for i, link := range o.Undos {
			isThis := func(w lifecycle.UndoLink) bool { return w.ID == link.ID }
			o.Undos[i].HasWorked = slices.ContainsFunc(worked, isThis)
		}
	}
	return nil
}

package store

import (
	"context"
	"strconv"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/history/search"
	"github.com/countersign/countersign/ops/lifecycle"
)

var entryShape = pg.Shape{"operation uuid", "text bytea", "grams text"}

func addEntry(entries *pg.Columns, o *lifecycle.Operation) {
	entry := search.EntryOf(o)
	entries.Add(o.ID, []byte(entry.Text), GramArray(entry.Grams))
}

// GramArray writes n-grams as a smallint[].
func GramArray(grams []int16) string {
	array := []byte{'{'}
	for i, gram := range grams {
		if i > 0 {
			array = append(array, ',')
		}
		array = strconv.AppendInt(array, int64(gram), 10)
	}
	return string(append(array, '}'))
}

// FillSearchEntries makes the operations that an earlier release stored searchable, newest first and in batches.
// Most batches start where the last one ended, since one that starts at the newest reads past all that were filled since the last vacuum.
func (s *Store) FillSearchEntries(ctx context.Context, batchSize int) error {
	var before uuid.UUID
	for batches := 0; ; batches++ {
		if batches%100 == 0 {
			before = uuid.Max // A replica of that release may still be adding some.
		}
		unfilled, err := Select(ctx, s.db, SelectBrief+` WHERE o.id = ANY(ARRAY(
			SELECT operation FROM search_entries WHERE text IS NULL AND operation < $1 ORDER BY operation DESC LIMIT $2)) ORDER BY o.id`, before, batchSize)
		if err != nil || len(unfilled) == 0 {
			return err
		}
		if err := s.fillEntries(ctx, unfilled); err != nil {
			return err
		}
		before = unfilled[0].ID
	}
}

func (s *Store) fillEntries(ctx context.Context, unfilled []*lifecycle.Operation) error {
	entries := pg.NewColumns(len(entryShape))
	for _, o := range unfilled {
		addEntry(entries, o)
	}
	// An entry that a revision or an erasure has filled meanwhile is newer than ours.
	_, err := s.db.Exec(ctx, `UPDATE search_entries s SET text = e.text, grams = e.grams::smallint[]
		FROM `+entryShape.Unnest(1)+` AS e WHERE s.operation = ANY($1::uuid[]) AND s.operation = e.operation AND s.text IS NULL`, pg.Args(entries)...)
	return err
}

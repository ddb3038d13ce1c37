package report

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/internal/lifecycle"
)

// markUndone says of each undo of these operations whether it has worked: it succeeded, and no check doubts that or is still to come.
func (r *Reports) markUndone(ctx context.Context, operations ...*lifecycle.Operation) error {
	var asked, worked []uuid.UUID
	for _, o := range operations {
		for _, link := range o.Undos {
			asked = append(asked, link.ID)
		}
	}
	if len(asked) == 0 {
		return nil
	}
	err := r.db.Select(ctx, &worked, `
		SELECT id FROM operations o WHERE id = ANY($1::uuid[]) AND state = 'succeeded' AND due_at IS NULL
			AND NOT EXISTS (SELECT FROM milestones WHERE milestone = $2 AND operation = o.id)`,
		pg.Array(asked), string(lifecycle.WasNotConfirmed))
	for _, o := range operations {
		o.Undos = slices.Clone(o.Undos)
		for i, link := range o.Undos {
			o.Undos[i].HasWorked = slices.Contains(worked, link.ID)
		}
	}
	return err
}

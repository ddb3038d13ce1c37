package worker

import (
	"context"

	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/limits"
	"github.com/countersign/countersign/ops/spans"
)

// Confirm reads back what an applied write should have changed, once.
func (d *Dispatcher) Confirm(ctx context.Context, w *Work) error {
	o := w.Op
	tool := d.checker.Tool(o)
	var reading *target.Reading
	if lifecycle.CanConfirm(o, tool) {
		within, cancel := context.WithDeadline(ctx, w.deadline)
		span := spans.Read(o, "confirm")
		reading = new(d.checker.StoredCall(o).ReadBack(within, o.Result))
		span.EndConfirm(reading)
		cancel()
		d.saveSignalOrLog(ctx, tool.Target, reading.Signal, w.isTrial)
	}
	_, err := d.afterRead(ctx, w, func(o *lifecycle.Operation, g *limits.Gate) *lifecycle.Change {
		return lifecycle.Confirm(o, w.Op, g, tool, reading)
	})
	return err
}

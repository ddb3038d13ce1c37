package history

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// maxRelated bounds each list of an Order.
const maxRelated = 10

// Order is where an operation stands among the other writes of its task.
type Order struct {
	// Predecessors are those that it follows, and Followers those that still wait for it.
	Predecessors, Followers []Twin
	// Ahead are the writes to the same object that must end before it can be sent.
	Ahead []Twin
	// Stopped are those that were cancelled because of it.
	Stopped []Twin
	// First is the earlier, equal write, if this one is a second time. It is nil if that has been archived.
	First *Twin
	// SinceFirst has the latest writes of its conversation between the two, oldest first.
	SinceFirst []Twin
}

func (r *Reader) order(ctx context.Context, v Viewer, o *lifecycle.Brief) (order Order, err error) {
	var predecessors []uuid.UUID
	for _, p := range o.After[max(len(o.After)-maxRelated, 0):] {
		predecessors = append(predecessors, p.ID)
	}
	if predecessors != nil {
		order.Predecessors, err = r.related(ctx, v, `o.id = ANY($1::uuid[])`, pg.Array(predecessors))
	}
	if err == nil && !o.State.Final() {
		order.Followers, err = r.related(ctx, v, `o.id = ANY(ARRAY(SELECT id FROM open_operations
			WHERE awaited IS NOT NULL AND $1 = ANY(awaited) AND id > $1 ORDER BY id LIMIT $2))`, o.ID, maxRelated)
	}
	if err == nil && o.State.Waiting() && len(o.TurnKeys()) > 0 {
		order.Ahead, err = r.related(ctx, v, `o.id = ANY(ARRAY(SELECT id FROM open_operations
			WHERE state <> 'pending' AND (serial_key = $2 OR object_key = $3)
				AND (state IN ('executing', 'unknown') OR state = 'queued' AND id < $1) ORDER BY id LIMIT $4))`,
			o.ID, o.SerialKey, o.ObjectKey, maxRelated)
	}
	if err == nil {
		order.Stopped, err = r.stoppedBy(ctx, v, o)
	}
	if err != nil || !o.IsSecondTime() {
		return order, err
	}
	writes, err := r.related(ctx, v, `o.id = ANY($1::uuid || ARRAY(
		SELECT operation FROM conversation_writes WHERE is_own AND conversation = $2 AND met_at < $3
			AND met_at > (SELECT met_at FROM conversation_writes WHERE operation = $1 AND conversation = $2)
		ORDER BY met_at DESC LIMIT $4))`, o.SecondTimeOf.ID, o.ConversationID(), o.CreatedAt, maxRelated)
	if i := slices.IndexFunc(writes, func(w Twin) bool { return w.ID == o.SecondTimeOf.ID }); i >= 0 {
		order.First = new(writes[i])
		writes = slices.Delete(writes, i, i+1)
	}
	order.SinceFirst = writes
	return order, err
}

// stoppedBy looks among the cancelled operations that were submitted while o was open.
func (r *Reader) stoppedBy(ctx context.Context, v Viewer, o *lifecycle.Brief) ([]Twin, error) {
	if !o.MayHaveStoppedOthers() {
		return nil, nil
	}
	until := o.Now
	if o.State.Final() {
		until = o.Head.At
	}
	return r.related(ctx, v, `o.id = ANY(ARRAY(SELECT id FROM history
		WHERE state = 'cancelled' AND id > $1 AND id < $2 AND agent = $3 AND stopped_by = $4 ORDER BY id LIMIT $5))`,
		o.ID, lifecycle.FirstIDAt(until.Add(time.Minute)), o.Agent, o.OperationID, maxRelated)
}

// related returns the operations that meet a condition, in the order of submission.
func (r *Reader) related(ctx context.Context, v Viewer, condition string, args ...any) (related []Twin, err error) {
	found, err := r.findBrief(ctx, selectListed+` WHERE `+condition+` ORDER BY o.id`, args...)
	for _, o := range found {
		related = append(related, Twin{o, v.Sees(o)})
	}
	return related, err
}

package worker

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/checks"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/limits"
	"github.com/countersign/countersign/ops/store"
)

// Sources answers the checks for a caller that holds no slot, such as a submission.
func (d *Dispatcher) Sources(ctx context.Context) checks.Sources {
	return d.sources(ctx, d.readObjectInTurn)
}

func (d *Dispatcher) sources(
	ctx context.Context, read func(context.Context, *catalog.Call) (*target.Object, error),
) checks.Sources {
	return checks.Sources{
		ReadObject: func(call *catalog.Call) (*target.Object, error) { return read(ctx, call) },
		Connection: d.checker.StoredConnections(ctx),
		KeyHolder: func(hash []byte, except uuid.UUID) (*lifecycle.Operation, error) {
			return d.store.KeyHolder(ctx, hash, except)
		},
		CapTotal: func(charge approvals.Charge, except uuid.UUID) (decimal.Decimal, error) {
			return d.store.CapTotal(ctx, charge, except)
		},
		Trail: func(o *lifecycle.Brief) (approvals.Trail, error) { return d.store.Trail(ctx, o) },
	}
}

// readObjectInTurn lets a replica make `concurrency` reads at once.
func (d *Dispatcher) readObjectInTurn(ctx context.Context, call *catalog.Call) (*target.Object, error) {
	lane := d.lanes[call.Target.Name]
	waiting, cancel := context.WithTimeout(ctx, lane.readTimeout())
	defer cancel()
	if lane.objectReads.Acquire(waiting, 1) != nil {
		return nil, fault.New(fault.Unavailable, msg.TooManyObjectReads(lane.Name)).After(time.Second)
	}
	defer lane.objectReads.Release(1)
	reading, cancel := context.WithTimeout(ctx, lifecycle.LongestLease)
	defer cancel()
	return d.readObjectInSession(reading, lane, call)
}

// readObject asks the target, unless it is throttled or unreachable.
func (d *Dispatcher) readObject(ctx context.Context, call *catalog.Call) (*target.Object, error) {
	name := call.Target.Name
	health, now, err := d.store.At(name).Health(ctx)
	switch {
	case err != nil:
		return nil, err
	case health.Throttled(now):
		return nil, fault.New(fault.Unavailable, msg.ObjectThrottled(name)).After(health.HeldUntil.Sub(now))
	case health.Unreachable():
		wait := min(max(health.ProbeAt.Sub(now), time.Second), limits.MaxProbeInterval)
		return nil, fault.New(fault.Unavailable, msg.ObjectUnreadable(name, health.OutageReason)).After(wait)
	}
	object, signal, err := call.ReadObject(ctx)
	d.saveSignalOrLog(ctx, name, signal, health.Recovering())
	if object != nil {
		object.ReadAt = now
	}
	return object, err
}

// Verify reads a queued operation's object, and makes every check again. It returns a send, if it has begun one.
func (d *Dispatcher) Verify(ctx context.Context, w *Work) (send *Work, err error) {
	// A conflict here says that another operation has taken a business key, or room under a cap, since the review.
	err = store.RetryOnConflict(func() (err error) {
		send, err = d.reviewAndBegin(ctx, w)
		return err
	})
	return send, err
}

func (d *Dispatcher) reviewAndBegin(ctx context.Context, w *Work) (*Work, error) {
	reading, cancel := context.WithTimeout(ctx, lifecycle.LongestLease)
	defer cancel()
	review := d.checker.Review(w.Op, w.Op.Revision.Params, d.sources(reading, d.readObject))
	return d.afterRead(ctx, w, func(o *lifecycle.Operation, g *limits.Gate) *lifecycle.Change {
		if !lifecycle.HoldsLease(o, w.Op, g.Now) {
			return nil
		}
		return lifecycle.BeginAfterReview(o, g, d.checker.Tool(o), review)
	})
}

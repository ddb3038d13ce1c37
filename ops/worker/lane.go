package worker

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// lane is this replica's queue for one target, so that a slow target holds up no other.
type lane struct {
	*catalog.Target
	wakeups chan struct{}
	// sessions is nil unless conversations have sessions of their own at the target.
	sessions target.SessionPool
	// objectReads limits the reads for submissions and approvals, which hold no slot.
	objectReads *semaphore.Weighted
	// recoveryIsNext breaks the tie when sends and recoveries hold as many slots.
	recoveryIsNext atomic.Bool

	// mu keeps onLeased from being removed between a commit and the call.
	mu       sync.RWMutex
	onLeased func(*Work)
}

// readTimeout bounds the wait for a read that comes before or after a send.
func (l *lane) readTimeout() time.Duration { return min(l.Timeout, lifecycle.LongestLease) }

// Wake signals that a target may have work due. Signals coalesce.
func (d *Dispatcher) Wake(target string) {
	if l := d.lanes[target]; l != nil {
		select {
		case l.wakeups <- struct{}{}:
		default:
		}
	}
}

// OnLeased sets who does the sends that submissions and last approvals begin. While it is nil, they begin none.
func (d *Dispatcher) OnLeased(target string, do func(*Work)) {
	l := d.lanes[target]
	l.mu.Lock()
	defer l.mu.Unlock()
	l.onLeased = do
}

// Run claims each target's work until claiming ends, and returns once what it claimed is done.
// The end of ctx cuts lookups and object reads short, but no attempt.
func (d *Dispatcher) Run(claiming, ctx context.Context) {
	var lanes sync.WaitGroup
	for _, l := range d.lanes {
		lanes.Go(func() { d.runLane(claiming, ctx, l) })
	}
	lanes.Wait()
}

func (d *Dispatcher) runLane(claiming, ctx context.Context, l *lane) {
	var working sync.WaitGroup
	// isFull is set while work may be waiting for a slot, so that each finish is worth a claim.
	var isFull atomic.Bool
	start := func(w *Work) {
		working.Go(func() {
			if err := fault.Catch(func() error { return d.do(ctx, w) }); err != nil {
				d.reportFailure(ctx, w, err)
			}
			if endsTurn := l.WritesInTurn && !w.Op.IsRead; endsTurn || isFull.Load() {
				d.Wake(l.Name)
			}
		})
	}
	defer working.Wait()
	d.OnLeased(l.Name, start)
	defer d.OnLeased(l.Name, nil)
	for l.awaitWakeup(claiming) {
		work, full := d.claimOrLog(ctx, l.Name)
		isFull.Store(full)
		if full && len(work) > 0 {
			d.Wake(l.Name)
		}
		for _, w := range work {
			start(w)
		}
	}
}

func (l *lane) awaitWakeup(ctx context.Context) bool {
	select {
	case <-ctx.Done():
	case <-l.wakeups:
	}
	return ctx.Err() == nil
}

func (d *Dispatcher) claimOrLog(ctx context.Context, target string) (work []*Work, full bool) {
	err := fault.Catch(func() (err error) {
		// Shutdown must not interrupt a claim, or it could be committed and never sent.
		work, full, err = d.Claim(context.WithoutCancel(ctx), target)
		return err
	})
	if err != nil {
		d.log.Warn("work could not be claimed", "target", target, "error", err)
	}
	return work, full
}

// reportFailure sets the operation aside if the cause lies in it, and otherwise leaves it to its lease.
func (d *Dispatcher) reportFailure(ctx context.Context, w *Work, err error) {
	switch {
	case store.IsBadRow(err):
		d.store.SetAside(ctx, w.Op, err)
	case ctx.Err() == nil:
		d.log.Warn("a step was not stored; its lease will run out", "id", w.Op.ID, "error", err)
	case w.Op.State != lifecycle.Executing:
		d.giveUpLease(w)
	}
}

// giveUpLease lets another replica, or this one after its restart, make at once a read that the stop has cut short.
func (d *Dispatcher) giveUpLease(w *Work) {
	_, err := d.store.Update(w.Op.ID, func(o *lifecycle.Operation) (*lifecycle.Change, error) {
		return lifecycle.GiveUpLease(o, w.Op), nil
	})
	if err != nil {
		d.log.Warn("a read was cut short; its lease will run out", "id", w.Op.ID, "error", err)
	}
}

// loadDue shares the free slots between sends and recoveries, so that neither starves the other.
func (l *lane) loadDue(ctx context.Context, locked *store.Locked, room int) ([]*lifecycle.Operation, error) {
	g := locked.Gate
	sessions := l.room()
	sends, err := locked.DueSends(ctx, room, sessions)
	if err != nil || !g.RecoveryDue {
		return sends, err
	}
	// Slow lookups must leave a slot for a write that arrives later.
	allowed := min(room, max(g.Concurrency-1, 1)-g.Recoveries)
	recoveries, err := locked.DueRecoveries(ctx, max(allowed, 0), sessions)
	var due []*lifecycle.Operation
	lead := g.Leased - 2*g.Recoveries // how many more slots sends hold than recoveries do
	for len(due) < room && len(sends)+len(recoveries) > 0 {
		takeRecovery := len(sends) == 0 || len(recoveries) > 0 && (lead > 0 || lead == 0 && l.recoveryIsNext.Load())
		if takeRecovery {
			due = append(due, recoveries[0])
			recoveries = recoveries[1:]
			lead--
		} else {
			due = append(due, sends[0])
			sends = sends[1:]
			lead++
		}
		l.recoveryIsNext.Store(!takeRecovery)
	}
	return due, err
}

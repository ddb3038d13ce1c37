package worker

import (
	"errors"
	"time"

	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/limits"
	"github.com/countersign/countersign/ops/store"
)

// maxSlack bounds how much of a first attempt's timeout may pass before its commit has the target's lock.
const maxSlack = time.Second

// CommitAndSend stores a submission or an approval. If that needs no more approvals and the
// target has room, the same commit begins the first attempt, and this replica sends it. Otherwise a later Claim will.
// It returns the operation as it was queued, or a quick read with its answer.
func (d *Dispatcher) CommitAndSend(queuing *store.Write) (*lifecycle.Operation, error) {
	tool := d.checker.Tool(queuing.Operation)
	if lifecycle.CanBeginAtOnce(queuing.Change, tool) {
		w, err := d.beginAtOnce(queuing, tool)
		if err == nil && w.unstored != nil {
			return w.unstored.await()
		} else if !errors.Is(err, store.ErrConflict) {
			return queuing.Operation, err
		}
	}
	return queuing.Operation, d.store.Commit(queuing)
}

// beginAtOnce assumes an open gate, which the commit checks. It returns store.ErrConflict if it has stored nothing.
func (d *Dispatcher) beginAtOnce(queuing *store.Write, tool *target.Tool) (*Work, error) {
	lane := d.lanes[queuing.Target]
	lane.mu.RLock()
	defer lane.mu.RUnlock()
	if lane.onLeased == nil || !lane.hasSessionOf(queuing.Operation) {
		return nil, store.ErrConflict
	}
	gate := &limits.Gate{InCharge: true, TargetLimits: limits.TargetLimits{Concurrency: 1}}
	openedAt := time.Now()
	gate.Now = queuing.Now.Add(openedAt.Sub(queuing.Row.ReadAt)).Truncate(time.Microsecond)
	begun := &store.Write{
		Change: lifecycle.BeginAtOnce(queuing.Change, gate, tool), Admission: queuing.Admission,
		Slot: &store.Slot{Slack: min(maxSlack, tool.Timeout/4), NeedsSession: lane.sessions != nil},
	}
	if !begun.Began {
		return nil, store.ErrConflict
	}
	w := newWork(begun.Operation, gate, openedAt)
	err := d.commitAttempt(begun, w)
	if err == nil {
		lane.onLeased(w)
	}
	return w, err
}

// commitAttempt stores what must be stored before w is sent.
func (d *Dispatcher) commitAttempt(begun *store.Write, w *Work) error {
	if lifecycle.MayBeStoredWithAnswer(begun.Operation) {
		w.unstored = newUnstoredRead(d.store, begun.Change)
		return d.store.TakeReadSlot(begun)
	}
	err := d.store.Commit(begun)
	if err != nil && !errors.Is(err, store.ErrConflict) {
		d.markNotSent(begun)
	}
	return err
}

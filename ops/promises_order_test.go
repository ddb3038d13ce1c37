package ops_test

import (
	"slices"
	"time"

	"github.com/countersign/countersign/ops/lifecycle"
)

const impliedFor = 10 * time.Minute

// predecessorsOf lists the writes that a call must follow: the one that it names, and those that its conversation was lately told still wait.
func (h *world) predecessorsOf(t *talk, asked lifecycle.Intent) (all []*intent) {
	for _, in := range h.intents {
		toldAt, wasTold := t.waiting[in]
		if in.op.OperationID == asked.After || wasTold && h.now().Sub(toldAt) < impliedFor {
			all = append(all, in)
		}
	}
	return all
}

// letsNextGo goes by the target, and not only by what we say of it.
func (h *world) letsNextGo(in *intent) bool {
	o := h.current(in)
	isConfirmed := o.Tool != toolWithUndo || o.Confirmed() != nil && in.content.title != ignoredTitle
	return o.State == lifecycle.Succeeded && h.target.look(o.Marker).effects == 1 && isConfirmed
}

func (h *world) breaksChain(in *intent) bool {
	o := h.current(in)
	return o.NeedsOperator() || o.IsDone() && !h.letsNextGo(in)
}

// checkTurn runs when an attempt has been committed.
func (h *world) checkTurn(in *intent, o *lifecycle.Operation) {
	for _, before := range in.follows {
		h.require(h.letsNextGo(before), 1, in, "it is sent, and %s, which it follows, is %s", before.op.OperationID, h.current(before).State)
		h.reach(followerSent)
	}
	h.require(!in.needsPerson || len(in.approvals[o.Digest]) > 0, 3, in, "it may repeat an earlier write, and no person has seen it")
	h.reachIf(o.IsSecondTime(), secondTimeSent)
}

// checkStopped requires a reason for cancelling a write on account of another.
func (h *world) checkStopped(in *intent, o *lifecycle.Operation) {
	if o.StoppedBy == "" || in.cancelled {
		return
	}
	i := slices.IndexFunc(in.follows, func(before *intent) bool { return before.op.OperationID == o.StoppedBy })
	h.require(i >= 0 && h.breaksChain(in.follows[i]), 5, in, "it was cancelled on account of %s", o.StoppedBy)
	in.cancelled = true
	before := h.current(in.follows[i])
	h.reach(followerCancelled)
	h.reachIf(before.NeedsOperator(), followerOfDoubt)
	h.reachIf(before.State == lifecycle.Succeeded, followerOfUnconfirmed)
}

// processFollowers requires that none is left waiting in vain.
func (h *world) processFollowers() {
	for more := true; more; {
		var err error
		more, err = h.executor.Upkeep.ProcessFollowers(h.ctx)
		h.must(err)
	}
	for _, in := range h.intents {
		if o := h.current(in); o.AwaitsTurn() {
			h.require(!slices.ContainsFunc(in.follows, h.breaksChain), 5, in, "it still waits, after a write that it follows has failed")
			h.require(slices.ContainsFunc(in.follows, func(before *intent) bool { return !h.letsNextGo(before) }), 5, in, "it waits for nothing")
		}
	}
}

package ops_test

import (
	"slices"
	"time"

	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/limits"
)

var scopes = []limits.Scope{
	{Kind: limits.ScopeAgent, Name: agent.Agent}, {Kind: limits.ScopeTarget, Name: firstTarget}, {Kind: limits.ScopeTarget, Name: secondTarget},
}

func (h *world) operator() history.Viewer { return h.person("operator", "sre") }

// settle is honest: the verdict is what the target showed when the page was drawn.
func (h *world) settle(in *intent) {
	p := h.pageOf(in)
	verdict := oneOf(h, "verdict", lifecycle.VerdictNotApplied, lifecycle.VerdictResend, lifecycle.VerdictResend, lifecycle.VerdictResend, lifecycle.VerdictAbandon)
	switch {
	case p.target.listed && verdict != lifecycle.VerdictAbandon:
		verdict = lifecycle.VerdictApplied
	case p.target.accepted > 0:
		verdict = lifecycle.VerdictAbandon
	case verdict == lifecycle.VerdictResend && h.theme.restore > 0:
		verdict = lifecycle.VerdictNotApplied // A new key that is then forgotten is beyond the promise.
	}
	h.t.Log(verdict)
	if !h.accepted(h.service.Settle(h.ctx, h.operator(), p.op.Seen(), lifecycle.Settlement{Verdict: verdict, Evidence: "I looked."})) {
		return
	}
	if verdict != lifecycle.VerdictResend {
		in.acknowledged["settled"]++
		return
	}
	h.reachIf(h.rule(in) < in.need && in.need > 1, sendAgainUnderLooserRule)
	h.applyRule(in)
	in.sendAgain = true
	in.acknowledged["send_again"]++
}

func (h *world) reconfigure() {
	was := h.settings
	switch oneOf(h, "change", h.theme.changes...) {
	case ruleChange:
		h.settings.extraApprovals = oneOf(h, "extra approvals", slices.DeleteFunc([]int{-1, -1, 0, 0, 1}, func(n int) bool { return n == was.extraApprovals })...)
	case requestChange:
		h.settings.format = 1 - was.format
	case accountChange:
		h.settings.target = targetNames[1-slices.Index(targetNames, was.target)]
	case capChange:
		h.settings.hasLowCap = !was.hasLowCap
	case escalationChange:
		h.settings.neverEscalates = !was.neverEscalates
	}
	h.t.Logf("%+v", h.settings)
	h.must(h.deploy(h.ctx, h.settings, h.theme.team > 0 && oneOf(h, "by a reload", true, false)))
	h.takeDirectSends()
	h.reach(reconfigured)
	h.unswept = true
	// The sweep starts with the replica, and races with its first claims and with people.
	if oneOf(h, "sweep at once", true, false) {
		h.sweep()
	}
}

func (h *world) sweep() {
	done, err := h.applyConfiguration(h.ctx)
	h.unswept = !h.accepted(err) || !done
}

func (h *world) pause() {
	scope := oneOf(h, "scope", scopes...)
	h.t.Log(scope)
	h.must(h.service.Pause(h.ctx, h.operator(), scope, ""))
	h.paused[scope] = true
}

func (h *world) resume() {
	scope := oneOf(h, "scope", slices.DeleteFunc(slices.Clone(scopes), func(s limits.Scope) bool { return !h.paused[s] })...)
	h.t.Log(scope)
	h.must(h.service.Resume(h.ctx, h.operator(), scope, limits.SeenScope{}, ""))
	delete(h.paused, scope)
}

// pauseWhileApproving holds the target's lock, as a busy replica would, so that
// a pause comes after a last approval has read the operation and before it commits.
func (h *world) pauseWhileApproving(in *intent) {
	scope := oneOf(h, "scope", scopes[0], limits.Scope{Kind: limits.ScopeTarget, Name: in.op.Target})
	seen, v, operator := h.current(in).Seen(), h.approver(), h.operator()
	h.t.Log(scope)
	approval, pause := make(chan error, 1), make(chan error, 1)
	var approvalWaits, pauseWaits bool
	h.must(h.db.Locked(pg.WithStatementTimeout(h.ctx, time.Minute), targetLock(in.op.Target), func(pg.DB) error {
		go func() { approval <- h.service.Approve(h.ctx, v, seen, ops.Approval{}) }()
		approvalWaits = h.blocks(approval, 0)
		go func() { pause <- h.service.Pause(h.ctx, operator, scope, "") }()
		pauseWaits = h.blocks(pause, 1-len(approval))
		return nil
	}))
	verdict := <-approval
	h.must(<-pause)
	// A pause that waited for the lock too was not yet acknowledged, so the attempt may go first.
	h.paused[scope] = h.paused[scope] || !pauseWaits
	h.reachIf(approvalWaits, pauseDuringApproval)
	h.noteApproval(in, v, seen, verdict)
	h.paused[scope] = true
}

// blocks waits until a call has answered or is waiting for a lock, as that many others already are.
func (h *world) blocks(answer chan error, others int) bool {
	for len(answer) == 0 {
		var waiting int
		h.must(h.db.Get(h.ctx, &waiting, `
			SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted
				AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`))
		if waiting > others {
			return true
		}
		time.Sleep(time.Millisecond)
	}
	return false
}

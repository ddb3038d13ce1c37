package ops_test

import (
	"maps"
	"slices"
	"time"

	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/limits"
)

// egressBackedUp leaves out pauses and people, as if an operator had put those right after the restore.
var egressBackedUp = slices.Concat(backedUp, []string{"trails", "followed_links", "delegations", "conversation_writes"})

func (e *egressWorld) offerOperatorSteps(offer offerer) {
	offer(1+2*e.habit.forgets, "wait", e.wait)
	offer(e.habit.forgets, "erase and forget", e.eraseAndForget)
	offer(min(e.habit.queues, 1)*(1+len(e.waitingWithPass())), "reload", e.reload)
	if e.unswept {
		offer(6, "apply the configuration", e.sweep)
	}
	if e.isWebPaused() {
		offer(4, "resume", e.resumeWeb)
	} else {
		offer(min(e.habit.queues, 1), "pause", e.pauseWeb)
	}
	switch {
	case e.incident.IsOpen():
		offer(8, "close the incident", e.closeIncident)
	case e.backedUpAt.IsZero():
		offer(5*e.habit.restores*min(len(e.calls), 1), "back up", e.backUp)
	default:
		offer(e.habit.restores/2, "restore", e.restore)
	}
}

// wait comes down on both sides of each time that the rule has.
func (e *egressWorld) wait() {
	lengths := []time.Duration{timeout, timeout, 25 * time.Minute}
	if e.habit.forgets > 0 || oneOf(e.world, "is long", true, false, false) {
		lengths = append(lengths, 58*time.Minute, 62*time.Minute, 62*time.Minute, 23*time.Hour, 25*time.Hour)
	}
	e.must(e.advance(e.ctx, oneOf(e.world, "time", lengths...)))
}

func (e *egressWorld) eraseAndForget() {
	executor := e.anyReplica().executor
	_, err := executor.Upkeep.Erase(e.ctx)
	e.must(err)
	e.must(executor.Store.ForgetOldTrails(e.ctx))
}

func (e *egressWorld) pauseWeb() {
	scope := limits.Scope{Kind: limits.ScopeTarget, Name: e.settings.target}
	e.must(e.service.Pause(e.ctx, e.operator(), scope, ""))
	e.paused[scope] = true
}

func (e *egressWorld) resumeWeb() {
	scope := limits.Scope{Kind: limits.ScopeTarget, Name: e.settings.target}
	e.must(e.service.Resume(e.ctx, e.operator(), scope, limits.SeenScope{}, ""))
	delete(e.paused, scope)
}

// reload changes every tool's request, or moves those that reach strangers to the other target.
func (e *egressWorld) reload() {
	if oneOf(e.world, "change", requestChange, accountChange) == requestChange {
		e.settings.format = 1 - e.settings.format
	} else {
		e.settings.target = targetNames[1-slices.Index(targetNames, e.settings.target)]
		hasGrant := func(c *egressCall) bool { return c.op.Egress.Pass.HostGrant != nil }
		e.reachIf(slices.ContainsFunc(e.waitingWithPass(), hasGrant), passLostByMove)
	}
	e.t.Logf("%+v", e.settings)
	clear(e.granted)
	e.deployBoth(true)
	e.unswept = true
	if oneOf(e.world, "sweep at once", true, false) {
		e.sweep()
	}
}

func (e *egressWorld) deployBoth(isReload bool) {
	if e.second != nil {
		e.must(e.second.leave(e.ctx))
	}
	e.must(e.deploy(e.ctx, e.settings, isReload))
	e.second = newReplica(e.db, e.catalogs[e.settings])
	e.must(e.second.executor.RegisterReplica(e.ctx))
}

func (e *egressWorld) backUp() {
	e.copyTables(egressBackedUp)
	e.backedUpAt = e.now()
	for _, c := range e.calls {
		saved := *c
		saved.approvers = maps.Clone(c.approvers)
		e.savedCalls = append(e.savedCalls, saved)
	}
}

// restore takes the database and the calls back. The agents keep all that they have read.
func (e *egressWorld) restore() {
	e.putTablesBack(egressBackedUp)
	e.calls, e.claimed = e.calls[:len(e.savedCalls)], nil
	for i, saved := range e.savedCalls {
		*e.calls[i] = saved
		e.calls[i].approvers = maps.Clone(saved.approvers)
	}
	for _, r := range e.replies {
		if r.at.After(e.backedUpAt) && r.lostAt.IsZero() {
			r.lostAt = e.now()
		}
	}
	e.hosts = nil
	for _, c := range e.calls {
		c.hosts = nil // The forgotten time may have held a revocation.
	}
	clear(e.granted)
	incident, err := e.executor.Upkeep.NoticeMove(e.ctx, true)
	e.must(err)
	e.incident, e.restoredAt = incident, e.now()
}

func (e *egressWorld) closeIncident() {
	e.must(e.service.CloseIncident(e.ctx, e.operator(), e.incident.NoticedAt, ""))
	e.incident = lifecycle.Incident{}
}

package ops_test

import (
	"net/http"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/worker"
)

// egressJob is an attempt, with the answer that the model has given in its target's place.
type egressJob struct {
	by     *replica
	work   *worker.Work
	answer target.Answer
	links  linkPage
}

func (e *egressWorld) anyReplica() *replica { return oneOf(e.world, "replica", e.replica, e.second) }

func (e *egressWorld) offerExecutorSteps(offer offerer) {
	due := len(e.callsIn(lifecycle.Queued))
	if e.isWebPaused() {
		due = min(due, 1)
	}
	offer(2+(8-2*e.habit.queues)*due+min(len(e.callsIn(lifecycle.Unknown)), 1)*6, "claim", e.claimDue)
	offer(25*len(e.claimed), "work", e.work)
	offer(1, "process timers", func() { e.must(e.anyReplica().processTimers(e.ctx)) })
	if e.health[firstTarget].down || e.health[secondTarget].down {
		offer(8, "probe", e.probeTargets)
	}
}

func (e *egressWorld) claimDue() {
	by := e.anyReplica()
	var work []*worker.Work
	for _, target := range egressTargets {
		claimed, err := by.claim(e.ctx, target)
		e.must(err)
		work = append(work, claimed...)
	}
	slices.SortFunc(work, func(a, b *worker.Work) int { return a.Op.CreatedAt.Compare(b.Op.CreatedAt) })
	for _, w := range work {
		e.hold(by, w)
	}
	for _, c := range e.callsIn(lifecycle.Queued) {
		if o := e.load(c); o.AwaitsPersonForEgress() {
			e.reachTakenBack(c, o, by)
		}
	}
}

// reachTakenBack counts the reasons for which a claim has found that a queued call must be held.
func (e *egressWorld) reachTakenBack(c *egressCall, o *lifecycle.Operation, by *replica) {
	isGiverGone := func(g *allowedHost) bool { return !slices.Contains(e.leads, g.giver) }
	e.reachIf(c.op.Egress.Pass.HostGrant != nil && slices.ContainsFunc(c.hosts, isGiverGone), voidedByLoss)
	isOthersNews := func(r *trailReply) bool { return !r.isGiven && r.storedBy != by && r.at.After(o.CreatedAt) }
	isRevised := o.Revision.Cause == lifecycle.CauseHeldForEgress
	e.reachIf(isRevised && slices.ContainsFunc(e.possiblyRead(c.from), isOthersNews), otherReplicaRechecks)
}

// hold keeps w, if there is one, for a later step.
func (e *egressWorld) hold(by *replica, w *worker.Work) {
	if w == nil {
		return
	}
	if w.Op.State == lifecycle.Executing {
		e.checkSend(e.callOf(w.Op.ID), w.Op)
	}
	e.claimed = append(e.claimed, job{by: by, work: w})
}

func (e *egressWorld) work() {
	j := takeOne(e.world, "work", &e.claimed)
	c := e.callOf(j.work.Op.ID)
	e.t.Log(c)
	switch j.work.Op.State {
	case lifecycle.Queued:
		next, err := j.by.verify(e.ctx, j.work)
		e.must(err)
		e.hold(j.by, next)
	case lifecycle.Unknown:
		e.resend(c, j)
	default:
		attempt := &egressJob{by: j.by, work: j.work}
		e.answerAttempt(attempt)
		e.noteStoredReply(c, attempt)
	}
}

// resend takes an attempt under the key of one whose answer was lost. The rule is not applied to those bytes again.
func (e *egressWorld) resend(c *egressCall, j job) {
	next, err := j.by.reconcile(e.ctx, j.work)
	e.must(err)
	if next == nil {
		return
	}
	e.ensure(c.sends > 0 && next.Op.Digest == j.work.Op.Digest, c, "a resend has bytes that were never sent")
	e.reach(resent)
	e.claimed = append(e.claimed, job{by: j.by, work: next})
}

// answerAttempt draws the target's answer, and has the replica record it.
func (e *egressWorld) answerAttempt(j *egressJob) {
	fates := append(slices.Repeat([]fate{answered}, 8), refused)
	if j.work.Op.Target != "office" && e.habit.queues > 0 {
		fates = append(fates, throttled, throttled, unreachable, answerLost)
	}
	if j.work.Op.Tool == "post" {
		fates = append(fates, answerLost, answerLost, answerLost)
	}
	fate := oneOf(e.world, "fate", fates...)
	e.t.Log(fate)
	switch fate {
	case refused:
		j.answer = target.Answer{Outcome: target.Refused, Status: http.StatusForbidden, Excerpt: "An error's text is a reply too."}
	case throttled:
		j.answer = target.Answer{Outcome: target.Retry, Status: http.StatusServiceUnavailable}
	case unreachable:
		j.answer = connectionRefused
		e.health[j.work.Op.Target] = health{down: true}
	case answerLost:
		j.answer = target.Answer{Outcome: target.Unknown}
	default:
		j.links = newLinkPage(oneOf(e.world, "page", "plain", "article", "article", "directory", "alphabet"), len(e.replies))
		j.answer = target.Answer{Outcome: target.Applied, Status: http.StatusOK, Result: lifecycle.Encode("See " + strings.Join(j.links, " and "))}
	}
	e.must(j.by.record(e.ctx, j.work, j.answer))
}

// noteStoredReply mostly has the agent waiting for the answer.
func (e *egressWorld) noteStoredReply(c *egressCall, j *egressJob) {
	if j.answer.Result == nil && j.answer.Excerpt == "" {
		return
	}
	e.replies = append(e.replies, &trailReply{of: c, to: c.from, at: e.now(), links: j.links, sentAt: j.work.Op.Now, storedBy: j.by})
	if oneOf(e.world, "the agent is waiting", true, true, true, true, false) {
		e.give(c, c.from.conversation)
	}
}

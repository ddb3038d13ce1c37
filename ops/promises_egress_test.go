package ops_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/limits"
)

// In these histories two agents read and send for several people, on two replicas. The other themes have one caller,
// and no read that a person decides, so this one keeps an account of its own. It checks only the rule on egress.

const stepsPerEgressHistory = 130

const (
	heldAtOnce           = "a call was held when it was submitted"
	heldDespiteGrant     = "a call was held in spite of an ordinary grant"
	heldForOwnLabel      = "a private tool was held after outside text alone"
	heldForRun           = "a call was held for what only its run remembered"
	heldForConversation  = "a call was held for what only its conversation remembered"
	heldForOldReply      = "a call was held for an old reply that had been fetched again"
	heldForLostReply     = "a call was held for a reply that a restore had forgotten"
	heldForErasedReply   = "a call was held for a reply that had been erased"
	freeAfterAnHour      = "a call was not held, since its trail had run out"
	exposedSentApproved  = "an exposed call left with a person's approval"
	exposedSentByTwo     = "an exposed call left with two approvals"
	exposedSentToHost    = "an exposed call left under a host's grant"
	exposedSentByLink    = "an exposed read followed a link"
	exposedSentAgain     = "an exposed call was tried again"
	linkRefused          = "a link that a reply had given was held"
	releasedByHost       = "a host's grant released a waiting read"
	voidedByRevocation   = "a revocation took back a call that was queued under a host's grant"
	voidedByLoss         = "a giver's lost group took back a call that was queued under a host's grant"
	passLostByAmendment  = "a call with a pass was amended"
	passLostByMove       = "a call with a pass was moved to another target"
	waitingReadPolled    = "a call was a poll of a waiting read"
	decidedReadFetched   = "a call fetched the reply of a read that had waited"
	unexposedUsedAGrant  = "an ordinary grant approved a call that was not exposed"
	otherReplicaRechecks = "a replica held a queued call for a reply that the other had stored"
)

var egressTheme = theme{
	name: "egress", isEgress: true,
	mustReach: []string{
		msg.KindHeldForEgress, msg.KindHostAllowed, "amended", "edited", "rejected", "cancelled", "request_changed", resent, probed,
		heldAtOnce, heldDespiteGrant, heldForOwnLabel, heldForRun, heldForConversation, heldForOldReply, heldForLostReply,
		heldForErasedReply, freeAfterAnHour, exposedSentApproved, exposedSentByTwo, exposedSentToHost, exposedSentByLink,
		exposedSentAgain, linkRefused, releasedByHost, voidedByRevocation, voidedByLoss, passLostByAmendment, passLostByMove,
		waitingReadPolled, decidedReadFetched, unexposedUsedAGrant, otherReplicaRechecks,
	},
}

var egressTargets = []string{"office", firstTarget, secondTarget}

// egressWorld is one history of the theme.
type egressWorld struct {
	*world
	// second is another replica with the same configuration.
	second *replica
	habit  habit

	calls   []*egressCall
	replies []*trailReply
	hosts   []*allowedHost
	// granted has the tools for which each sender has been given an ordinary grant, with when that ends.
	granted map[toolOf]time.Time
	// leads are the approvers who still have their group.
	leads []string

	// savedCalls is the model's account at the time of the backup.
	savedCalls []egressCall
	backedUpAt time.Time
	restoredAt time.Time
	// incident is zero unless one is open.
	incident lifecycle.Incident
}

// habit narrows one history, as a theme does for all of its own. Its fields weigh optional steps.
type habit struct{ links, hosts, queues, forgets, restores, grants int }

var habits = []habit{
	{links: 4}, {links: 4, queues: 1}, {hosts: 4, queues: 1}, {hosts: 4, queues: 3},
	{queues: 3, grants: 3}, {forgets: 1, grants: 3}, {forgets: 4}, {forgets: 4},
	{forgets: 1, links: 1, restores: 4}, {hosts: 4, queues: 2, restores: 4},
}

// egressCall is the model's own account of one acknowledged operation.
type egressCall struct {
	// op is the operation as it stood after the last step, when its row had that version.
	op      *lifecycle.Operation
	version int
	from    source
	tool    labelledTool
	message message
	// surely is what its agent had been given when it chose the content. possibly has all that its trail may have had since.
	surely, possibly kinds

	// approvers has those who approved each digest.
	approvers map[string][]string
	// hosts are the grants that could let this content go. link is set if it follows one.
	hosts []*allowedHost
	link  *followedLink
	// isRewritten is set once it has been amended or edited.
	isRewritten bool
	// wasRejected is set if an equal read was.
	wasRejected bool
	sends       int
}

func (h *world) playEgress() {
	e := &egressWorld{world: h, habit: oneOf(h, "habit", habits...), granted: map[toolOf]time.Time{}}
	h.t.Logf("%+v", e.habit)
	h.must(h.advance(h.ctx, 2*callerMemory)) // An earlier history may have ended with a restore.
	h.settings.hasLabels = true
	e.deployBoth(false)
	e.leads = []string{"first", "second", "third", "fourth"}
	for range stepsPerEgressHistory {
		h.must(h.advance(h.ctx, tick))
		e.widenTrails()
		e.step()
		e.checkStored()
	}
}

// offerer adds a step to those from which one is drawn.
type offerer func(weight int, name string, step func())

func (e *egressWorld) step() {
	var choices []func()
	offer := func(weight int, name string, step func()) {
		logged := func() {
			e.t.Log(e.now().Format(time.DateTime), name)
			step()
		}
		choices = append(choices, slices.Repeat([]func(){logged}, weight)...)
	}
	e.offerAgentSteps(offer)
	e.offerDecisions(offer)
	e.offerExecutorSteps(offer)
	e.offerOperatorSteps(offer)
	oneOf(e.world, "step", choices...)()
}

func (e *egressWorld) callsIn(states ...lifecycle.State) []*egressCall {
	return slices.DeleteFunc(slices.Clone(e.calls), func(c *egressCall) bool { return !slices.Contains(states, c.op.State) })
}

// offerOn offers a step on one of these calls, if there are any.
func (e *egressWorld) offerOn(offer offerer, weight int, name string, calls []*egressCall, step func(*egressCall)) {
	offer(weight*min(len(calls), 1), name, func() {
		c := oneOf(e.world, "call", calls...)
		e.t.Log(c)
		step(c)
	})
}

func (c *egressCall) String() string {
	return fmt.Sprintf("%s (%s %s from %+v, %s)", c.op.OperationID, c.op.Tool, c.message.params(), c.from, c.op.State)
}

func (e *egressWorld) callOf(id uuid.UUID) *egressCall {
	i := slices.IndexFunc(e.calls, func(c *egressCall) bool { return c.op.ID == id })
	if i < 0 {
		e.t.Fatalf("promise 1 is broken: %s is stored, and was never accepted", id)
	}
	return e.calls[i]
}

func (e *egressWorld) load(c *egressCall) *lifecycle.Operation {
	o, err := e.service.GetForAgent(c.from.caller(), c.op.OperationID)
	e.must(err)
	return o
}

func (e *egressWorld) ensure(holds bool, c *egressCall, format string, args ...any) {
	e.t.Helper()
	if !holds {
		e.t.Fatalf("the rule on egress is broken for %s: %s", c, fmt.Sprintf(format, args...))
	}
}

// checkStored runs after every step.
func (e *egressWorld) checkStored() {
	e.widenTrails()
	var rows []struct {
		ID      uuid.UUID
		Version int
	}
	e.must(e.db.Select(e.ctx, &rows, `SELECT id, version FROM operations`))
	for _, row := range rows {
		c := e.callOf(row.ID)
		if row.Version == c.version {
			continue
		}
		o := e.load(c)
		e.reachEventsSince(c.op, o)
		c.op, c.version = o, row.Version
		e.ensure(!o.Egress.IsExposed || c.tool.isExposedBy(c.possibly), c, "it counts as exposed, with only %+v in its trail", c.possibly)
	}
}

func (e *egressWorld) reachEventsSince(was, o *lifecycle.Operation) {
	if o.Head.Seq == was.Head.Seq {
		return
	}
	events, err := audit.Unpack(o.ID, o.Row.Events)
	e.must(err)
	for _, event := range events {
		e.reachIf(event.Seq > was.Head.Seq, event.Kind)
	}
}

func (e *egressWorld) isWebPaused() bool {
	return e.paused[limits.Scope{Kind: limits.ScopeTarget, Name: e.settings.target}]
}

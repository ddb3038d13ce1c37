package ops_test

import (
	"fmt"
	"slices"

	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/worker"
)

// mostOpenCalls keeps a history from being all submissions.
const mostOpenCalls = 5

// senders is mostly one, so that its trail grows. Each of the others differs from it in one thing.
var senders = append(slices.Repeat([]sender{{"helper", "ann"}}, 12), sender{"helper", "bob"}, sender{"helper", "bob"}, sender{"helper", ""}, sender{"other", "ann"})

func (e *egressWorld) offerAgentSteps(offer offerer) {
	waiting := e.callsIn(lifecycle.Pending, lifecycle.Queued)
	if len(e.calls) < 3 {
		offer(20*e.habit.links, "search", func() { e.ask("search") })
	}
	if len(waiting) < mostOpenCalls {
		offer(10, "read", func() { e.ask(oneOf(e.world, "tool", "search", "search", "read_file", "read_file", "calculate")) })
		offer(8+5*e.habit.hosts, "fetch", func() { e.ask("fetch") })
		offer(8+5*e.habit.grants, "write", func() { e.ask(oneOf(e.world, "tool", "post", "post", "post", "upload", "mail", "save_file")) })
		offer((1+5*e.habit.links)*min(len(e.repliesWithLinks()), 1), "follow a link", e.followLink)
	}
	reads := slices.DeleteFunc(slices.Clone(e.calls), func(c *egressCall) bool { return c.op.Tool != "fetch" || c.op.Ballot.Need == 0 })
	e.offerOn(offer, 3, "ask again for", reads, e.askAgain)
	e.offerOn(offer, 1+4*e.habit.forgets, "get", e.calls, e.get)
	e.offerOn(offer, 1, "amend", waiting, e.amend)
	e.offerOn(offer, 3, "amend", e.waitingWithPass(), e.amend)
	e.offerOn(offer, 1, "cancel", waiting, e.cancel)
}

func (e *egressWorld) waitingWithPass() []*egressCall {
	return slices.DeleteFunc(e.callsIn(lifecycle.Pending, lifecycle.Queued), func(c *egressCall) bool { return !c.op.Egress.IsExposed || c.op.Egress.IsHeld() })
}

func (e *egressWorld) newSource() source {
	return source{
		sender:       oneOf(e.world, "sender", senders...),
		conversation: oneOf(e.world, "conversation", "", "", "", "talk-1", "talk-1", "talk-2"),
		run:          oneOf(e.world, "run", "", "", "", "run-1", "run-1", "run-2"),
	}
}

func (e *egressWorld) newMessage(tool labelledTool) (m message) {
	if tool.takesURL {
		m.URL = oneOf(e.world, "address", addresses...)
	}
	if !tool.isRead {
		e.submissions++
		m.Text = fmt.Sprint("text ", e.submissions)
		m.Need = new(oneOf(e.world, "need", append([]int{0, 0, 1, 2}, slices.Repeat([]int{1}, 2*e.habit.grants)...)...))
	}
	return m
}

func (e *egressWorld) ask(tool string) {
	e.submit(e.newSource(), tool, e.newMessage(labelledTools[tool]), oneOf(e.world, "has an ID", true, false))
}

func (e *egressWorld) repliesWithLinks() []*trailReply {
	return slices.DeleteFunc(slices.Clone(e.replies), func(r *trailReply) bool { return r.links == nil })
}

// followLink takes a link of any reply, also of a late one or of somebody else's. It favours the first replies.
func (e *egressWorld) followLink() {
	replies := e.repliesWithLinks()
	early := oneOf(e.world, "reply", replies[:min(len(replies), 2)]...)
	reply := oneOf(e.world, "reply", early, early, oneOf(e.world, "reply", replies...))
	link := oneOf(e.world, "link", reply.links[:min(len(reply.links), 3)]...)
	added := oneOf(e.world, "added to it", "", "", "", "", "", "secret")
	from := oneOf(e.world, "source", reply.to, e.newSource())
	e.submit(from, "fetch", message{URL: link + added}, oneOf(e.world, "has an ID", true, false))
}

func (e *egressWorld) askAgain(c *egressCall) { e.submit(c.from, c.op.Tool, c.message, false) }

func (e *egressWorld) submit(from source, tool string, m message, hasID bool) {
	asked := lifecycle.Intent{Tool: tool, Params: m.params(), Run: from.run}
	if hasID {
		e.submissions++
		asked.OperationID = fmt.Sprint("op-", e.submissions)
	}
	c := &egressCall{from: from, tool: labelledTools[tool], message: m, approvers: map[string][]string{}}
	c.surely, c.possibly = kindsIn(e.surelyRead(from)), e.possibleKinds(from)
	by := e.anyReplica()
	w, awaitAnswer := e.submitTo(by, from, asked)
	var quick *egressJob
	if w != nil && (lifecycle.MayBeStoredWithAnswer(w.Op) || oneOf(e.world, "is quick", true, true, false)) {
		quick = &egressJob{by: by, work: w}
		e.answerAttempt(quick)
	}
	o, arrival := awaitAnswer()
	if arrival != ops.Created {
		e.checkPoll(e.callOf(o.ID), c, o)
		return
	}
	c.op = o
	e.t.Log(c)
	e.addCall(c)
	if w != nil {
		e.checkSend(c, w.Op)
	}
	if quick != nil {
		e.noteStoredReply(c, quick)
	} else if w != nil {
		e.claimed = append(e.claimed, job{by: by, work: w})
	}
}

// submitTo returns the attempt that began, if one did, and a function that waits for the agent's answer.
func (e *egressWorld) submitTo(by *replica, from source, asked lifecycle.Intent) (*worker.Work, func() (*lifecycle.Operation, ops.Arrival)) {
	began, answered := make(chan *worker.Work, 1), make(chan struct{})
	take := func(w *worker.Work) { began <- w }
	if oneOf(e.world, "left queued", 0, 1, 2, 3) < e.habit.queues {
		take = nil
	}
	for _, target := range egressTargets {
		by.executor.Dispatcher.OnLeased(target, take)
		defer by.executor.Dispatcher.OnLeased(target, nil)
	}
	var o *lifecycle.Operation
	var arrival ops.Arrival
	var err error
	go func() {
		defer close(answered)
		o, arrival, err = by.service.Submit(e.ctx, from.caller(), asked)
		close(began)
	}()
	return <-began, func() (*lifecycle.Operation, ops.Arrival) {
		<-answered
		e.must(err)
		return o, arrival
	}
}

func (e *egressWorld) addCall(c *egressCall) {
	c.hosts = e.liveGrantsFor(c)
	equal := slices.DeleteFunc(slices.Clone(e.calls), func(earlier *egressCall) bool { return !earlier.isEqualTo(c) })
	for _, earlier := range equal {
		if earlier.op.State == lifecycle.Rejected { // Waiting for its trail to end does not get a rejected call through.
			c.wasRejected, c.possibly = true, c.possibly.with(earlier.possibly)
		}
	}
	if len(equal) > 0 && c.op.HasOurID && c.op.Egress.IsExposed {
		latest := equal[len(equal)-1]
		e.ensure(latest.op.State != lifecycle.Pending, c, "it is a new operation, while %s waits", latest)
	}
	e.checkSubmitted(c)
	e.calls = append(e.calls, c)
}

func (c *egressCall) isEqualTo(other *egressCall) bool {
	return c.from.sender == other.from.sender && c.tool == other.tool && c.message == other.message
}

// checkPoll is for a call that is answered with o, which is the earlier one's operation.
func (e *egressWorld) checkPoll(earlier, asked *egressCall, o *lifecycle.Operation) {
	e.ensure(earlier.isEqualTo(asked), earlier, "it is the answer to %s from %+v", asked.message.params(), asked.from)
	e.reachIf(o.State == lifecycle.Pending, waitingReadPolled)
	e.reachIf(o.Result != nil, decidedReadFetched)
	e.give(earlier, asked.from.conversation)
}

// get fetches an operation by its ID, from any conversation of its sender's.
func (e *egressWorld) get(c *egressCall) { e.give(c, e.newSource().conversation) }

// give answers the agent with c as it now stands, as a handler does.
func (e *egressWorld) give(c *egressCall, conversation string) {
	o, to := e.load(c), c.from
	if !o.IsDone() && !c.tool.isRead {
		return // The conversation's later writes would wait their turn behind it, which other themes cover.
	}
	to.conversation = conversation
	e.must(e.anyReplica().service.NoteAnswer(e.ctx, to.caller(), o))
	if o.Result == nil && (o.Error == nil || o.Error.Reply == "") {
		return
	}
	age := e.now().Sub(e.storedReplyOf(c).at)
	given := &trailReply{of: c, to: to, at: e.now(), isGiven: true, isOld: age > callerMemory}
	if age < memorySlack {
		given.mayEndEarlyBy = age
	}
	e.replies = append(e.replies, given)
}

func (e *egressWorld) amend(c *egressCall) {
	m, was := e.newMessage(c.tool), e.load(c)
	o, err := e.anyReplica().service.Amend(e.ctx, c.from.caller(), c.op.OperationID, was.Digest, m.params())
	if e.accepted(err) && o.Digest != was.Digest {
		e.reachIf(was.Egress.IsExposed && !was.Egress.IsHeld(), passLostByAmendment)
		e.rewrite(c, m)
		c.surely = c.surely.with(kindsIn(e.surelyRead(c.from)))
		isFree := !c.tool.isExposedBy(c.surely) || len(c.hosts) > 0
		e.ensure(isFree || o.AwaitsPersonForEgress(), c, "it is exposed, and is not held after its amendment")
	}
}

// rewrite takes new content, for which no earlier pass was given. Only a grant for its own host can pass it.
func (e *egressWorld) rewrite(c *egressCall, m message) {
	e.t.Logf("%s", m.params())
	c.message, c.isRewritten = m, true
	c.hosts = e.liveGrantsFor(c)
}

func (e *egressWorld) cancel(c *egressCall) {
	_, err := e.anyReplica().service.CancelForAgent(e.ctx, c.from.caller(), c.op.OperationID)
	e.must(err)
}

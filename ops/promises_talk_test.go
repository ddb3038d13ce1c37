package ops_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/lifecycle"
)

// pollWindow is how long an outcome that was never given can be fetched by calling again.
const pollWindow = time.Hour

// talk is one conversation over MCP, and what its agent really knows. A reply that was lost has taught it nothing.
type talk struct {
	caller identity.Caller
	// made counts its own writes. met has that count as it was when it made each write, or was first answered with it.
	made int
	met  map[*intent]int
	// knows has the writes whose outcome it was told, and lost those whose outcome it was sent in vain.
	knows, lost map[*intent]bool
	// waiting has when it was told that each write still waits.
	waiting map[*intent]time.Time
	// held is the write for which its call is being held. asked is the one about which it was last told "Not sent again", for that call.
	held, asked *intent
	askedFor    content
	// endedOn has the writes that it made before its client said that it was over.
	endedOn []*intent
}

func (h *world) newTalk() *talk {
	h.restarts++
	caller := identity.Caller{Agent: agent.Agent, IsMCP: true, Conversation: fmt.Sprint("talk-", h.restarts)}
	return &talk{caller: caller, met: map[*intent]int{}, knows: map[*intent]bool{}, lost: map[*intent]bool{}, waiting: map[*intent]time.Time{}}
}

func (t *talk) wroteSince(in *intent) bool {
	madeThen, hasMet := t.met[in]
	return hasMet && t.made > madeThen
}

func (h *world) offerTalk(offer func(int, string, func()), hasRoom bool) {
	if h.talk == nil {
		h.talk = h.newTalk()
	}
	t, weight := h.talk, h.theme.converse
	switch {
	case t.held != nil && t.held.op.IsDone():
		offer(5*weight, "answer the held call", func() { h.endHold(t) })
	case t.held != nil:
		offer(1, "end the hold early", func() { h.endHold(t) })
	case t.asked != nil:
		offer(weight, "insist", func() { h.insistInTalk(t) })
		offer(weight, "let it be", func() { t.asked = nil })
	case hasRoom:
		offer(2*weight, "call", func() { h.callInTalk(t) })
	}
	if len(h.intents) > 0 && t.held == nil {
		offer(weight/6, "get", func() { h.answer(t, oneOf(h, "operation", h.intents...)) })
	}
	if slices.Contains(h.theme.tools, stepTools[0]) {
		offer(weight/9, "end the conversation", func() { h.endTalk(t) })
	}
	offer(weight/6, "restart", func() { h.talk = h.newTalk() })
	if slices.ContainsFunc(h.intents, func(in *intent) bool { return in.op.AwaitsTurn() }) {
		offer(15, "process followers", h.processFollowers)
	}
}

func (h *world) endHold(t *talk) {
	h.answer(t, t.held)
	t.held = nil
}

// answer sends the agent a write as it now stands. It reports whether the reply arrived.
func (h *world) answer(t *talk, in *intent) (arrived bool) {
	o := h.current(in)
	h.must(h.service.NoteAnswer(h.t.Context(), t.caller, o))
	if _, hasMet := t.met[in]; !hasMet {
		t.met[in] = t.made
	}
	if !o.IsDone() && !o.NeedsOperator() && o.Error == nil {
		t.waiting[in] = h.now()
	} else {
		delete(t.waiting, in)
	}
	if oneOf(h, "our reply is lost", false, false, false, false, false, true) {
		t.lost[in] = t.lost[in] || o.IsDone()
		return false
	}
	t.knows[in] = t.knows[in] || o.IsDone()
	return true
}

func (h *world) callInTalk(t *talk) {
	c := h.newContent()
	asked := lifecycle.Intent{Tool: oneOf(h, "tool", h.theme.tools...), Params: c.params()}
	if len(h.intents) > 0 && h.theme.open > 2 && oneOf(h, "names a predecessor", false, false, true) {
		asked.After = oneOf(h, "after", h.intents...).op.OperationID
	}
	h.t.Log(t.caller.Conversation, asked.Tool, c, asked.After)
	h.call(t, asked, c, h.latestEqual(asked.Tool, c, nil))
}

// insistInTalk is the one thing of ours that the model does, and only when it has just been asked.
func (h *world) insistInTalk(t *talk) {
	first, c := t.asked, t.askedFor
	t.asked = nil
	h.call(t, lifecycle.Intent{Tool: first.op.Tool, Params: c.params(), RepeatOf: first.op.OperationID}, c, h.latestEqual(first.op.Tool, c, first))
}

// latestEqual returns the last write after `since` that had this content, and is open, may have been applied, or was refused by a person.
func (h *world) latestEqual(tool string, c content, since *intent) (latest *intent) {
	for _, in := range h.intents[slices.Index(h.intents, since)+1:] {
		stands := !in.op.State.Final() || in.op.Effect() != lifecycle.EffectNone && in.op.State != lifecycle.Errored
		if in.op.Tool == tool && slices.Contains(in.contents, c) && (stands || in.op.State == lifecycle.Rejected || in.wasRefused) && h.endedWithin(in, pollWindow) {
			latest = in
		}
	}
	return latest
}

func (h *world) endedWithin(in *intent, window time.Duration) bool {
	return !in.op.State.Final() || in.op.State == lifecycle.Abandoned || h.now().Sub(in.op.Since) < window
}

// call holds the answer to both rules. equal is the write that the call could repeat, or nil.
func (h *world) call(t *talk, asked lifecycle.Intent, c content, equal *intent) {
	o, arrival, err := h.submitAs(t.caller, asked)
	var in *intent
	switch refused := ops.EqualWriteOf(err); {
	case refused != nil:
		h.checkNotSent(t, h.intentOf(refused.Earlier), c, equal)
		if h.answer(t, equal) {
			t.asked, t.askedFor = equal, c
		}
		return
	case !h.accepted(err):
		h.checkRefusal(nil, asked.Tool, c, err)
		return
	case arrival == ops.Repeated:
		in = h.intentOf(o)
		h.checkPoll(t, in, c, equal)
	default:
		in = h.addToTalk(t, asked, o, c, equal)
	}
	switch oneOf(h, "the agent", "waits", "waits", "waits", "goes on", "goes on", "crashes") {
	case "waits":
		t.held = in
	case "goes on":
		h.answer(t, in)
	default:
		h.talk = h.newTalk()
	}
}

// checkPoll requires that nothing unsent is answered as done. The earlier write must be the very one that the agent is after.
func (h *world) checkPoll(t *talk, in *intent, c content, equal *intent) {
	h.require(in == equal && (in.content == c || in.asked == c), 4, in, "a call for other content is answered with it")
	h.require(!t.knows[in], 4, in, "the agent knows its outcome, asked for the same again, and is answered with it")
	h.require(!t.wroteSince(in) && !in.maker.wroteSince(in), 4, in, "another write has come since, and a call is answered with it")
	h.reachIf(in.maker != t && in.op.State == lifecycle.Succeeded, pollAfterRestart)
}

// checkNotSent requires a reason for not sending.
func (h *world) checkNotSent(t *talk, in *intent, c content, equal *intent) {
	h.require(in == equal && h.endedWithin(in, repeatWindow), 5, in, "a call is not sent on its account")
	h.require(!t.knows[in] || !t.wroteSince(in) || h.settings.count(c.need) == 0, 5, in, "the agent asked for A, B and A, and no person is asked")
	h.reachIf(in.maker != t && in.op.State == lifecycle.Succeeded, notSentAfterRestart)
	h.reachIf(t.lost[in] && !t.knows[in], notSentAfterLostReply)
	h.reachIf(!in.op.State.Final() && t.wroteSince(in), notSentWithoutWaiting)
}

// addToTalk requires that nothing is sent twice unless someone who was told of the first wants it.
func (h *world) addToTalk(t *talk, asked lifecycle.Intent, o *lifecycle.Operation, c content, equal *intent) *intent {
	in := h.note(asked, o, c)
	in.maker, in.follows = t, h.predecessorsOf(t, asked)
	h.noteStepGrantUsed(in, equal)
	t.made++
	t.met[in] = t.made
	h.reachIf(asked.RepeatOf != "", insistedInTalk)
	if equal != nil && h.endedWithin(equal, repeatWindow) {
		h.require(o.IsSecondTime() && o.SecondTimeOf.ID == equal.op.ID, 3, in, "it is equal to %s, and nobody is told", equal.op.OperationID)
		h.require(t.knows[equal] || t.lost[equal], 3, in, "it is equal to %s, whose outcome its conversation was never sent", equal.op.OperationID)
	}
	in.needsPerson = o.IsSecondTime() || h.lastEqualErrored(in)
	h.reachIf(h.lastEqualErrored(in) && h.rule(in) == 0, personAfterError)
	h.holdHanded()
	return in
}

// lastEqualErrored reports whether an equal write errored before in, and none has succeeded since.
func (h *world) lastEqualErrored(in *intent) (errored bool) {
	for _, other := range h.intents[:slices.Index(h.intents, in)] {
		if other.op.Tool == in.op.Tool && other.content == in.content && (other.op.State == lifecycle.Errored || other.op.State == lifecycle.Succeeded) {
			errored = other.op.State == lifecycle.Errored
		}
	}
	return errored
}

func (h *world) approveInBulk(in *intent) {
	seen, v := h.pageOf(in).op.Seen(), h.approver()
	err := h.service.Approve(h.ctx, v, seen, ops.Approval{InBulk: true})
	h.require(err != nil || !in.op.IsSecondTime(), 3, in, "a batch approved a second time")
	h.reachIf(in.op.IsSecondTime(), secondTimeNotInBulk)
	h.noteApproval(in, v, seen, err)
}

func (h *world) cancelAsPerson(in *intent) {
	if h.accepted(h.service.Cancel(h.ctx, h.operator(), h.current(in).Seen(), "")) {
		in.cancelled, in.wasRefused = true, true
	}
}

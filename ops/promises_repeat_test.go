package ops_test

import (
	"slices"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/lifecycle"
)

// callWithoutID asks as a model does that has forgotten what it asked before.
func (h *world) callWithoutID() {
	c, tool := h.newContent(), oneOf(h, "tool", h.theme.tools...)
	h.t.Log(tool, c)
	var repeated *intent
	for _, in := range h.intents {
		isEqual := in.op.Tool == tool && slices.Contains(in.contents, c)
		endedLately := (in.op.State == lifecycle.Succeeded || in.op.State == lifecycle.Rejected) && h.now().Sub(in.op.Since) < repeatWindow
		if isEqual && (!in.op.State.Final() || in.op.State == lifecycle.Abandoned || endedLately) {
			repeated = in
		}
		h.reachIf(isEqual && in.op.State == lifecycle.Succeeded && !endedLately, repeatWindowPassed)
	}
	asked := lifecycle.Intent{Tool: tool, Params: c.params()}
	if repeated != nil && !h.stillStandsFor(repeated, c) {
		_, _, err := h.submitNew(asked)
		h.require(fault.Is(err, fault.EqualWrite), 4, repeated, "it no longer stands for the call, which got %v", err)
		h.reachIf(repeated.asked != c, repeatOfEarlierRevision)
		h.reachIf(repeated.asked == c, repeatOfOverwritten)
		return
	}
	h.submitExpecting(repeated, asked, c)
	h.reachIf(repeated != nil && repeated.op.State == lifecycle.Unknown, repeatOfUnknown)
}

// stillStandsFor relies on all tools naming the same resource.
func (h *world) stillStandsFor(in *intent, c content) bool {
	isOverwritten := slices.ContainsFunc(h.intents, func(other *intent) bool {
		mayApply := !other.op.State.Final() || other.op.Effect() != lifecycle.EffectNone
		appliedLater := in.op.State == lifecycle.Succeeded && other.op.State == lifecycle.Succeeded && other.op.Since.After(in.op.Since)
		return mayApply && (other.op.CreatedAt.After(in.op.CreatedAt) || appliedLater)
	})
	return (in.asked == c || in.content == c) && (!isOverwritten || in.op.State == lifecycle.Rejected)
}

// insist asks for a second write, perhaps not for the first time.
func (h *world) insist() {
	first := oneOf(h, "operation", h.intents...)
	asked := lifecycle.Intent{Tool: first.op.Tool, Params: first.content.params(), RepeatOf: first.op.OperationID}
	var repeated *intent
	for _, in := range h.intents {
		endedUnasked := in.op.State.Final() && in.op.Effect() == lifecycle.EffectNone && in.op.State != lifecycle.Rejected
		if in.submitted.RepeatOf == asked.RepeatOf && in.contents[0] == first.content && !endedUnasked {
			repeated = in
		}
	}
	h.submitExpecting(repeated, asked, first.content)
	h.reachIf(repeated != nil, insistedTwice)
}

// submitExpecting requires the answer to be repeated's operation, or a new one if that is nil.
func (h *world) submitExpecting(repeated *intent, asked lifecycle.Intent, c content) {
	o, arrival, err := h.submitNew(asked)
	existed := arrival == ops.Repeated
	switch {
	case repeated != nil:
		h.must(err)
		h.require(existed && o.ID == repeated.op.ID, 3, repeated, "its repeat gave %s", o.OperationID)
	case h.accepted(err):
		h.require(!existed, 5, &intent{op: o}, "a new intent was taken for a repeat of it")
		h.add(asked, o, c)
	default:
		h.checkRefusal(nil, asked.Tool, c, err)
	}
}

func (h *world) holdsKey(in *intent) bool {
	ranOut := in.op.State == lifecycle.Succeeded && h.now().Sub(in.op.Since) >= keyLife
	return in.op.Tool == toolWithKey && !ranOut && (!in.op.State.Final() || in.op.Effect() != lifecycle.EffectNone)
}

// isKeyRefusal reports whether err refuses c for its business key, which someone must then hold.
func (h *world) isKeyRefusal(tool string, c content, err error) bool {
	isHeld := tool == toolWithKey && slices.ContainsFunc(h.intents, func(in *intent) bool { return h.holdsKey(in) && in.content.title == c.title })
	h.reachIf(isHeld && fault.Is(err, fault.AlreadyTaken), keyRefused)
	return isHeld && fault.Is(err, fault.AlreadyTaken)
}

func (h *world) checkBusinessKeys() {
	holders := map[string]*intent{}
	for _, in := range h.intents {
		if other := holders[in.content.title]; h.holdsKey(in) && other != nil {
			h.require(false, 3, in, "it is %s, while %s is %s with the same business key", in.op.State, other.op.OperationID, other.op.State)
		} else if h.holdsKey(in) {
			holders[in.content.title] = in
		}
		if !slices.Contains(in.contents, in.content) {
			in.contents = append(in.contents, in.content)
		}
	}
}

package ops_test

import (
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/ops/lifecycle"
)

// The team's tool has two caps. "spend" asks a person, and adds tenths that binary floats would not add exactly. "calls" refuses.
const (
	capPeriod     = 25 * time.Minute
	callsPerTitle = 3
)

func (s settings) caps() string {
	return fmt.Sprintf(`
caps:
  spend: {tools: [%[1]s], sum: 'params.title == "a" ? 0.1 : 0.2', max: 0.%[2]d, per: %[3]s}
  calls: {tools: [%[1]s], by: params.title, max: %[4]d, per: %[3]s, then: refuse}`, teamTool, s.maxTenths(), capPeriod, callsPerTitle)
}

func (s settings) maxTenths() int {
	if s.hasLowCap {
		return 3
	}
	return 6
}

func (c content) tenths() int {
	if c.title == "a" {
		return 1
	}
	return 2
}

// counts reports whether in counts towards the caps, as the manual defines that.
func (h *world) counts(in *intent) bool {
	o := in.op
	return o.Tool == teamTool && (!o.State.Final() || o.Effect() != lifecycle.EffectNone && h.now().Before(o.Since.Add(capPeriod)))
}

// usedBesides returns what the other intents have used of each cap, that of "calls" for this title.
func (h *world) usedBesides(in *intent, title string) (tenths, calls int) {
	for _, other := range h.intents {
		if other != in && h.counts(other) {
			if tenths += other.content.tenths(); other.content.title == title {
				calls++
			}
		}
	}
	return tenths, calls
}

// checkAdmitted holds a new operation of the team's tool to both caps, exactly.
func (h *world) checkAdmitted(in *intent) {
	tenths, calls := h.usedBesides(in, in.content.title)
	total, o := tenths+in.content.tenths(), in.op
	isOver := total > h.settings.maxTenths()
	h.require(calls < callsPerTitle, 1, in, "it was accepted as call %d under a cap that refuses", calls+1)
	h.require(!isOver || o.State == lifecycle.Pending, 1, in, "it takes the total to %d tenths, and is %s", total, o.State)
	h.require(isOver == (len(o.Charges.Exceeded()) > 0), 1, in, "at a total of %d tenths, it exceeds %v", total, o.Charges.Exceeded())
	h.reachIf(isOver && h.rule(in) == 0, capAskedForPerson)
	h.reachIf(total == h.settings.maxTenths(), capFilledExactly)
}

func (h *world) isCapRefusal(c content, err error) bool {
	_, calls := h.usedBesides(nil, c.title)
	h.reachIf(fault.Is(err, fault.CapExceeded), capRefused)
	return calls >= callsPerTitle && fault.Is(err, fault.CapExceeded)
}

// checkCapAtSend adds up what has left with no person's approval, and still counts.
func (h *world) checkCapAtSend(in *intent, o *lifecycle.Operation) {
	in.leftUnseen = len(in.votes[o.Digest]) == 0
	unseen := 0
	for _, other := range h.intents {
		if other == in || other.leftUnseen && h.counts(other) && !other.op.State.Waiting() {
			unseen += other.content.tenths()
		}
	}
	h.require(!in.leftUnseen || unseen <= h.settings.maxTenths(), 1, in, "with it, %d tenths have left that no person saw", unseen)
}

// readTotals compares what the console shows with the model's own sums, whether or not charges have been folded.
func (h *world) readTotals() {
	if oneOf(h, "fold first", true, false) {
		_, err := h.executor.Upkeep.FoldCharges(h.ctx)
		h.must(err)
	}
	overview, err := h.service.History.Overview(h.ctx, h.operator())
	h.must(err)
	shown := map[string]decimal.Decimal{}
	for _, use := range overview.Caps {
		for _, total := range use.Totals {
			shown[use.Name+" "+total.Label] = total.Total
		}
	}
	for _, title := range h.theme.titles {
		tenths, calls := h.usedBesides(nil, title)
		if !shown["spend "].Equal(decimal.New(int64(tenths), -1)) || shown["calls "+title].IntPart() != int64(calls) || calls > callsPerTitle {
			h.t.Fatalf("promise 1 is broken: the caps show %v, with %d tenths and %d calls of %q counting", shown, tenths, calls, title)
		}
	}
	for _, in := range h.intents {
		h.reachIf(in.op.State == lifecycle.Succeeded && !h.counts(in), chargeRanOut)
		h.reachIf(in.op.State == lifecycle.Unknown, unknownCounted)
	}
}

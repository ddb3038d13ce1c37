package ops_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/limits"
)

const stepsPerHistory = 50

// TestFivePromisesHoldAfterEveryStep plays random histories against the real
// service and database. The model acts as the agent, the people, the executor
// and the target, and keeps its own account of what each was told.
func TestFivePromisesHoldAfterEveryStep(t *testing.T) {
	r := newRig(t)
	for _, th := range themes {
		t.Run(th.name, func(t *testing.T) {
			reached := map[string]int{}
			rapid.Check(t, func(t *rapid.T) {
				h := &world{
					rig: r, theme: th, t: t, ctx: t.Context(), reached: reached,
					settings: firstSettings, paused: map[limits.Scope]bool{}, runs: map[string]*run{}, health: map[string]health{},
				}
				h.play()
			})
			t.Logf("reached: %v", reached)
			for _, what := range th.mustReach {
				if reached[what] == 0 {
					t.Errorf("no history reached %q, so the promises were not tested there", what)
				}
			}
		})
	}
}

// world is one random sequence of steps, and what its callers were told.
type world struct {
	*rig
	theme theme
	t     *rapid.T
	ctx   context.Context
	// reached counts events and situations, over all of the theme's histories.
	reached map[string]int

	intents  []*intent
	reads    []*agentRead
	settings settings
	paused   map[limits.Scope]bool
	runs     map[string]*run
	health   map[string]health
	lent     []*lent
	// owner is nil unless the theme has connections.
	owner *owner
	// talk is the conversation that is connected. Each restart replaces it.
	talk     *talk
	restarts int
	// backup is nil until one is taken. forgotten are those that a restore forgot whole, and that have not been replayed.
	backup, forgotten []*intent
	submissions       int
	// unswept is set while open operations may still be on an earlier configuration.
	unswept bool
	// hasIncident is set once the database has been restored.
	hasIncident bool
	// disturbed is set once the target has given cause for an object to be unreadable.
	disturbed bool
	// claimed and unrecorded are held by replicas, which may stall for any length of time.
	claimed    []job
	unrecorded []job
	// lostSlots has the leases of the reads that a crash kept from being stored.
	lostSlots []time.Time
}

// intent is the model's own account of one acknowledged operation.
type intent struct {
	submitted lifecycle.Intent
	// op is the operation as it stood after the last step.
	op *lifecycle.Operation
	// pages are its earlier looks, from which people may still act.
	pages []page

	// undoes is the operation that this one takes back, if it is an undo.
	undoes *intent

	// maker is the conversation that made it, if any. follows are the writes that must succeed before it is sent.
	maker   *talk
	follows []*intent
	// needsPerson is set if an approver must have seen it on its own page, and wasRefused once a person has cancelled it.
	needsPerson, wasRefused bool

	// content is the current one of contents, which has that of every revision.
	content  content
	contents []content
	// asked is the content that the agent last chose.
	asked     content
	sendAgain bool
	cancelled bool
	inDoubt   bool
	// need is the most approvals that it has needed since the agent last chose its content.
	need int
	// twins have the same content, were in doubt while it waited, and may have been applied.
	twins map[*intent]bool
	// account is where its last attempt was to go.
	account string
	// begun counts its attempts. unreachable counts those that found the target down, and excused those recorded so in time.
	begun, unreachable, excused int
	// approvals has, for the digest that they were shown, who approved it.
	approvals map[string]map[string]bool
	// For the team's tool, votes has the same with each approver's rights, and grant is the one that approved its first revision.
	votes map[string][]vote
	grant *lent
	// leftUnseen is set if its last attempt had no person's approval.
	leftUnseen bool
	// acknowledged counts the events that callers were promised, by kind.
	acknowledged map[string]int
	events       []audit.Event
}

// page is what a person saw in the console, and at the target at that same moment.
type page struct {
	op     *lifecycle.Operation
	target truth
}

func (h *world) play() {
	h.must(h.reset(h.ctx))
	if h.theme.isEgress {
		h.playEgress()
		return
	}
	if h.theme.read > 0 {
		h.settings.concurrency = fewSlots
		h.must(h.deploy(h.ctx, h.settings, false))
	}
	if h.theme.connect > 0 {
		h.startConnected()
	}
	h.takeDirectSends()
	for range stepsPerHistory {
		h.must(h.advance(h.ctx, tick))
		h.step()
		h.checkPromises()
	}
	h.checkFindable()
	h.checkCounted()
}

// checkFindable holds what is written beside an operation, for the overview and for search, to the operation itself.
func (h *world) checkFindable() {
	lists := func(f history.Filter, o *lifecycle.Operation) bool {
		f.ID = o.ID.String()
		page, err := h.service.History.List(h.ctx, history.Viewer{Auditor: true}, f)
		h.must(err)
		return len(page.Operations) == 1
	}
	for _, in := range h.intents {
		o := in.op
		isCounted := slices.ContainsFunc(lifecycle.Resolutions, func(m lifecycle.Milestone) bool { return lists(history.Filter{Milestone: string(m)}, o) })
		if wasResolved := !o.DoubtEndedAt.IsZero() || o.State == lifecycle.Abandoned; isCounted != wasResolved {
			h.t.Fatalf("%s: its doubt has ended: %t, but the overview counts it: %t", o.OperationID, wasResolved, isCounted)
		}
		if !lists(history.Filter{Search: o.Summary + " " + o.OperationID}, o) {
			h.t.Fatalf("%s is not found by its summary %q", o.OperationID, o.Summary)
		}
	}
}

// checkCounted holds the overview's counts to the lists that they link to.
func (h *world) checkCounted() {
	auditor := history.Viewer{Auditor: true}
	wantListed := func(count int, f history.Filter) {
		f.Limit = history.MaxPageSize
		page, err := h.service.History.List(h.ctx, auditor, f)
		h.must(err)
		if len(page.Operations) != count {
			h.t.Fatalf("the overview counts %d, and the list has %d: %+v", count, len(page.Operations), f)
		}
	}
	if oneOf(h, "is caught up", true, false) {
		h.must(h.executor.Store.CatchUp(h.ctx))
	}
	trends, err := h.service.History.Trends(h.ctx, auditor, 24*time.Hour, 365, time.UTC)
	h.must(err)
	byState := map[lifecycle.State]int{}
	for _, span := range trends.Spans {
		for state, count := range span.States {
			byState[state] += count
		}
	}
	total := 0
	for state, count := range byState {
		wantListed(count, history.Filter{State: string(state)})
		total += count
	}
	wantListed(total, history.Filter{})
	for milestone, count := range trends.Reached {
		wantListed(count, history.Filter{Milestone: string(milestone)})
	}
}

func (h *world) reach(what string) { h.reached[what]++ }

func (h *world) reachIf(happened bool, what string) {
	if happened {
		h.reach(what)
	}
}

func (h *world) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatalf("unexpected error: %v", err)
	}
}

// accepted tells an acknowledgement from a refusal. Nothing else may go wrong.
func (h *world) accepted(err error) bool {
	h.t.Helper()
	if err == nil {
		return true
	}
	if unreadable := h.disturbed && fault.Is(err, fault.Unavailable); !unreadable && !fault.IsFinalRefusal(err) {
		h.must(err)
	}
	h.t.Logf("refusal: %v", err)
	return false
}

func (h *world) require(holds bool, promise int, in *intent, format string, args ...any) {
	h.t.Helper()
	if !holds {
		h.t.Fatalf("promise %d is broken for %s (%s): %s", promise, in.op.OperationID, in.op.Tool, fmt.Sprintf(format, args...))
	}
}

func (h *world) intentOf(o *lifecycle.Operation) *intent {
	i := slices.IndexFunc(h.intents, func(in *intent) bool { return in.op.ID == o.ID })
	if i < 0 {
		h.t.Fatalf("promise 1 is broken: %s is stored, and was never accepted", o.OperationID)
	}
	return h.intents[i]
}

func (h *world) current(in *intent) *lifecycle.Operation {
	o, err := h.service.GetForAgent(agent, in.op.OperationID)
	h.must(err)
	return o
}

func (h *world) draw(o *lifecycle.Operation) page {
	return page{op: o, target: h.target.look(o.Marker)}
}

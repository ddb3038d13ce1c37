// Package faulty is the fixture for tests of recovery: one tool that needs no approval, and a target
// whose faults are set, and whose writes are counted, for each operation.
package faulty

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// Parts of the tool in Config.
const (
	IdempotencyKey = "idempotency: {header: Idempotency-Key, retention: 24h}"
	MatchMarker    = `match: 'item.?ref.orValue("") == op.marker'`
	RequestBody    = `, json: {title: "{{ params.title }}", ref: "{{ op.marker }}"}`
	QuickRetries   = "budget: {attempts: 3, backoff: 100ms}"
	// SlowRetries leaves a resend to an operator's "reconcile now".
	SlowRetries = "budget: {attempts: 3, backoff: 20m}"
)

// Lease is that of an attempt under Config: the timeout and five seconds.
const Lease = 7 * time.Second

// Lookup is a lookup in the list of tickets, with further settings.
func Lookup(settings ...string) string {
	return `lookup: {request: {method: GET, path: /tickets, query: {title: "{{ params.title }}"}}, items: response.json, ` +
		strings.Join(settings, ", ") + "}"
}

// Config has one tool, which needs no approval, with further lines. Each of its requests has the
// title in its query, so that cases can share a target and still have their own faults and counts.
func Config(quiet string, lines ...string) string {
	return `
targets:
  helpdesk: {url: "${TARGET_URL}", headers: {Authorization: "Bearer ${TARGET_TOKEN}"}, timeout: 2s, quiet: ` + quiet + `}
agents:
  helper: {tools: [open]}
tools:
  open:
    description: Open a ticket.
    target: helpdesk
    params: {type: object, required: [title], properties: {title: {type: string}}}
    approval: [{count: 0}]
    request: {method: POST, path: /tickets, query: {title: "{{ params.title }}"}` + RequestBody + `}
    result: {ticket: "{{ item.id }}"}
    ` + strings.Join(lines, "\n    ") + "\n"
}

// Rig is a running system in which an operation's ID is also its ticket's title.
type Rig struct {
	*harness.System
	T        *testing.T
	Helper   *harness.Agent
	Operator *harness.Visitor
}

// Start serves a configuration, and signs an operator in.
func Start(t *testing.T, config string) *Rig {
	t.Helper()
	return Serve(t, harness.New(t, config))
}

// Serve is Start for a system that the test has prepared.
func Serve(t *testing.T, sys *harness.System) *Rig {
	t.Helper()
	sys.Serve()
	return &Rig{System: sys, T: t, Helper: sys.Agent("helper"), Operator: sys.SignIn(harness.Operator)}
}

// WritesOf matches one operation's writes.
func WritesOf(id string) func(harness.Request) bool {
	return func(r harness.Request) bool { return harness.IsWrite(r) && r.Query.Get("title") == id }
}

// LookupsOf matches one operation's lookups.
func LookupsOf(id string) func(harness.Request) bool {
	return func(r harness.Request) bool { return harness.IsLookup(r) && r.Query.Get("title") == id }
}

// Submit submits an operation whose writes meet the faults in turn.
func (r *Rig) Submit(id string, faults ...harness.Fault) harness.Operation {
	r.T.Helper()
	r.Target.On(WritesOf(id), faults...)
	return r.Helper.Create(id, "open", harness.Params{"title": id})
}

// WantCounts counts one operation's writes and tickets at the target.
func (r *Rig) WantCounts(op harness.Operation, writes, objects int) {
	r.T.Helper()
	id := op.OperationID
	tickets := slices.DeleteFunc(r.Target.Tickets(), func(ticket harness.Params) bool { return ticket["title"] != id })
	if got := len(r.Target.Matching(WritesOf(id))); got != writes || len(tickets) != objects {
		r.T.Errorf("%s has %d writes and %d objects, want %d and %d", id, got, len(tickets), writes, objects)
	}
}

// AwaitEvent waits for an event, and fails at once if the operation ends without it.
func (r *Rig) AwaitEvent(op harness.Operation, kind string) {
	r.T.Helper()
	harness.Eventually(r.T, fmt.Sprintf("%s to have the event %s", op.OperationID, kind), func() bool {
		final := r.Helper.Get(op.OperationID).Final
		events := r.Events(op)
		if final && !slices.Contains(events, kind) {
			r.T.Fatalf("%s ended without %s: %v", op.OperationID, kind, events)
		}
		return slices.Contains(events, kind)
	})
}

// AwaitOperator waits until nothing is left to try, and returns the operator's page.
func (r *Rig) AwaitOperator(op harness.Operation) *harness.Page {
	r.T.Helper()
	r.AwaitEvent(op, "needs_operator")
	r.WantUnknown(op)
	return r.Operator.Open(op)
}

// WantUnknown checks that the outcome is still unknown.
func (r *Rig) WantUnknown(op harness.Operation) {
	r.T.Helper()
	op = r.Helper.Get(op.OperationID)
	if op.State != "unknown" || op.Effect != "unknown" || op.Final {
		r.T.Errorf("want an unknown outcome, got %+v", op)
	}
}

// AwaitQuiet waits for an unknown outcome, and moves the clock past its quiet time. It returns the page then.
func (r *Rig) AwaitQuiet(op harness.Operation) (page *harness.Page) {
	r.T.Helper()
	r.Helper.Await(op.OperationID, "unknown")
	harness.Eventually(r.T, "the quiet time to pass", func() bool {
		r.Advance(time.Second)
		page = r.Operator.Open(op)
		return strings.Contains(page.Text(), "could still land, is over")
	})
	return page
}

// Reconcile presses the operator's "reconcile now".
func (r *Rig) Reconcile(op harness.Operation) {
	r.T.Helper()
	r.Operator.Act(op, "reconcile").Want(http.StatusSeeOther)
}

// SettleForm fills in the form with which an operator records an outcome.
func SettleForm(page *harness.Page, outcome string) *harness.Form {
	return page.Form("settle").Set("outcome", outcome).Set("evidence", "Searched the queue by marker.")
}

// AwaitOnTargetsPage waits until the Targets page shows a phrase.
func (r *Rig) AwaitOnTargetsPage(phrase string) (page *harness.Page) {
	r.T.Helper()
	harness.Eventually(r.T, "the Targets page to say "+phrase, func() bool {
		page = r.Operator.Get("/targets")
		return strings.Contains(page.Text(), phrase)
	})
	return page
}

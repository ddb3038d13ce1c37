// Package budget is the fixture for tests that set an agent's, a target's or a tool's limits. It has
// two targets, so that a test can show that a limit on one leaves the other alone.
package budget

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// Setup holds the settings that a test changes, each as the inside of a YAML flow mapping.
type Setup struct {
	Agent, Target, Budget string
	// Tool is added to the tool named open.
	Tool string
}

const configFormat = `
agents:
  helper: {tools: [open, close, read, note], %[1]s}
  other: {tools: [open]}
targets:
  helpdesk: {url: "${TARGET_URL}", %[2]s}
  archive: {url: "${ARCHIVE_URL}"}
tools:
  open: {
    description: Open a ticket., target: helpdesk, budget: {%[3]s},
    params: &title {type: object, required: [title], properties: {title: {type: string}}},
    approval: [{when: 'params.title.startsWith("ask")', count: 1}, {count: 0}],
    request: &post {method: POST, path: /tickets, json: {title: "{{ params.title }}", ref: "{{ op.marker }}"}},
    %[4]s}
  note: {description: File a note., target: archive, params: *title, approval: [{count: 0}], request: *post}
  close:
    description: Close a ticket.
    target: helpdesk
    params: &id {type: object, required: [id], properties: {id: {type: integer}}}
    object: {request: &get {method: GET, path: "/tickets/{{ params.id }}"}, version: 'response.headers["etag"]'}
    request: {method: PATCH, path: "/tickets/{{ params.id }}", json: {status: closed}}
  read: {description: Read a ticket., kind: read, target: helpdesk, params: *id, request: *get, budget: {%[3]s}}
`

const (
	IdempotencyKey = `idempotency: {header: Idempotency-Key, retention: 24h},`
	Lookup         = `lookup: {request: {method: GET, path: /tickets, query: {ref: "{{ op.marker }}"}},
      items: response.json, match: item.ref == op.marker, conclusive: true},`
	// LongTimeout lets a test hold a request at a gate for as long as it needs.
	LongTimeout = "timeout: 90s"
)

// System has a second target, and a client for the agent named helper. The tool named open
// needs an approval only for a title that begins with "ask".
type System struct {
	*harness.System
	T       *testing.T
	Helper  *harness.Agent
	Archive *harness.Target
}

// Start serves the configuration with these settings.
func (s Setup) Start(t *testing.T) *System {
	t.Helper()
	config := fmt.Sprintf(configFormat, s.Agent, s.Target, cmp.Or(s.Budget, "attempts: 3, backoff: 20ms"), s.Tool)
	sys := &System{System: harness.New(t, config), T: t, Archive: harness.NewTarget(t)}
	sys.Env["ARCHIVE_URL"] = sys.Archive.URL
	sys.Serve()
	sys.Helper = sys.Agent("helper")
	return sys
}

// Intent uses the ID as the title, so that no two operations are twins.
func Intent(id, run string) harness.Intent {
	return harness.Intent{ID: id, Tool: "open", Params: harness.Params{"title": id}, Run: run}
}

// Open submits an operation of the tool named open.
func (s *System) Open(id string) harness.Operation {
	s.T.Helper()
	return s.OpenIn("", id)
}

// OpenIn is Open as a step of a run.
func (s *System) OpenIn(run, id string) harness.Operation {
	s.T.Helper()
	return s.Helper.Post(Intent(id, run)).Want(http.StatusCreated).Operation()
}

// TwoReplicas adds a replica, and returns a client for each.
func (s *System) TwoReplicas() []*harness.Agent {
	return []*harness.Agent{s.Helper, s.Helper.On(s.AddReplica())}
}

// FileNote takes one write through the other target, which shows that the executor is at work.
func (s *System) FileNote(id string) {
	s.T.Helper()
	s.Helper.Create(id, "note", harness.Params{"title": id})
	s.Helper.Await(id, "succeeded")
}

// Press submits the form on /targets for an action such as "helpdesk/pause".
func (s *System) Press(operator *harness.Visitor, action string) {
	s.T.Helper()
	operator.Get("/targets").Form(action).Set("comment", "Maintenance").Submit().Want(http.StatusSeeOther)
}

// WantEnd waits for a final state, and checks the error code and the attempts used.
func (s *System) WantEnd(id, state, code string, attempts int) harness.Operation {
	s.T.Helper()
	op := s.Helper.Await(id, state)
	if !op.Final || op.Error.Code != code || op.Attempts.Used != attempts || state != "succeeded" && op.Effect != "none" {
		s.T.Errorf("want %s with code %q after %d attempts, got %+v", state, code, attempts, op)
	}
	return op
}

// AwaitEvent waits until the operation has an event of this kind.
func (s *System) AwaitEvent(op harness.Operation, kind string) {
	s.T.Helper()
	harness.Eventually(s.T, "the event "+kind, func() bool { return slices.Contains(s.Events(op), kind) })
}

// Run is a run as the agent API shows it.
type Run struct {
	Steps            struct{ Used, Limit, Left int }
	Open, Cancelled  bool
	Waiting, Unknown []string
	InFlight         []string `json:"in_flight"`
}

// CallRun calls a route under /v1/runs/.
func (s *System) CallRun(method, path string) (run Run) {
	s.T.Helper()
	s.Helper.Do(method, "/v1/runs/"+path, nil).Want(http.StatusOK).Decode(&run)
	return run
}

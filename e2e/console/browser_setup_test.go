package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/browser"
	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/internal/demo/idp"
)

const deskConfig = `
agents:
  assistant: {tools: [create_ticket, close_ticket, add_note]}
targets:
  helpdesk: {url: "${TARGET_URL}", timeout: 5s, quiet: 1s}
tools:
  create_ticket:
    description: Open a helpdesk ticket.
    summary: "Open the ticket “{{ params.title }}”"
    target: helpdesk
    params:
      type: object
      required: [queue, title]
      properties:
        queue: {type: string, enum: [it, hr, facilities]}
        title: {type: string, minLength: 1, maxLength: 120}
        body: {type: string, maxLength: 2000}
    editable: [title, body]
    resource: "queues/{{ params.queue }}"
    approval:
      - {when: params.queue == "facilities", count: 0}
      - {when: params.queue == "hr", count: 2}
      - {count: 1}
    request:
      method: POST
      path: /tickets
      json: {queue: "{{ params.queue }}", title: "{{ params.title }}", body: "{{ params.?body }}", ref: "{{ op.marker }}"}
    result: {ticket: "{{ item.id }}"}
    lookup:
      request: {method: GET, path: /tickets, query: {ref: "{{ op.marker }}"}}
      items: response.json
      match: item.?ref.orValue("") == op.marker
      conclusive: true
  close_ticket:
    description: Close an open ticket, saying how it was resolved.
    summary: "Close ticket #{{ params.id }}"
    target: helpdesk
    params:
      type: object
      required: [id, resolution]
      properties: {id: {type: integer}, resolution: {type: string, minLength: 1}}
    editable: [resolution]
    once: {key: "close/{{ params.id }}", for: 1h}
    resource: "tickets/{{ params.id }}"
    object:
      request: {method: GET, path: "/tickets/{{ params.id }}"}
      version: response.headers["etag"]
    show: {Ticket: "{{ object.title }}", Queue: "{{ object.queue }}", Status: "{{ object.status }}"}
    require: [{check: object.status == "open", message: The ticket is not open.}]
    request:
      method: PATCH
      path: "/tickets/{{ params.id }}"
      headers: {If-Match: "{{ version }}"}
      json: {status: closed, resolution: "{{ params.resolution }}"}
    lookup:
      request: {method: GET, path: "/tickets/{{ params.id }}"}
      match: item.status == "closed"
  add_note:
    description: Add an internal note to a ticket.
    summary: "Add a note to ticket #{{ params.id }}"
    target: helpdesk
    params:
      type: object
      required: [id, text]
      properties: {id: {type: integer}, text: {type: string}}
    resource: "tickets/{{ params.id }}"
    approval: [{count: 0}]
    request:
      method: PATCH
      path: "/tickets/{{ params.id }}"
      json: {note: "{{ params.text }}", ref: "{{ op.marker }}"}
`

const (
	approveButton = `button.approve`
	confirmButton = `form[action="/operations/batch"] button.primary`
)

var (
	lead       = idp.Persona{Subject: "lead", Name: "Team lead", Email: "lead@example.com", Groups: []string{"approvers", "operators"}}
	secondLead = harness.Persona("second-lead", "approvers", "operators")
	employee   = idp.Persona{Subject: "employee", Name: "Employee", Email: "employee@example.com"}
)

// desk is a helpdesk with two tickets, its agent, and a tab in which the team lead is signed in.
type desk struct {
	*browser.Tab
	t        *testing.T
	sys      *harness.System
	agent    *harness.Agent
	chromium *browser.Browser
}

func startDesk(t *testing.T) desk {
	t.Helper()
	d := desk{t: t, chromium: browser.Start(t), sys: harness.Start(t, deskConfig, lead, secondLead, employee)}
	d.sys.Target.Seed(harness.Params{"queue": "it", "title": "VPN drops every few minutes"})
	d.sys.Target.Seed(harness.Params{"queue": "it", "title": "Printer on floor 3 jams"})
	d.agent = d.sys.Agent("assistant").For(d.sys.UserToken(employee))
	return d.as(lead)
}

// as signs a person in, in a new tab.
func (d desk) as(persona idp.Persona) desk {
	d.t.Helper()
	d.Tab = d.chromium.NewTab().In(d.t)
	d.Go(d.sys.URL)
	d.Follow(fmt.Sprintf("button[value=%q]", persona.Subject))
	return d
}

func (d desk) run(name string, test func(desk)) {
	d.t.Run(name, func(t *testing.T) {
		d.t, d.Tab, d.agent = t, d.In(t), d.agent.In(t)
		test(d)
	})
}

// flow is run for a test that needs those before it to have left the inbox empty.
func (d desk) flow(name string, test func(desk)) {
	d.run(name, test)
	if d.t.Failed() {
		d.t.FailNow()
	}
}

func (d desk) visit(path string) { d.t.Helper(); d.Go(d.sys.URL + path) }

func (d desk) submit(intent harness.Intent) harness.Operation {
	d.t.Helper()
	return d.agent.Post(intent).Want(http.StatusCreated).Operation()
}

// ask submits a ticket that needs one approval. Its title is its ID.
func (d desk) ask(id string) harness.Operation {
	d.t.Helper()
	return d.agent.Create(id, "create_ticket", harness.Params{"queue": "it", "title": id})
}

// loseNote makes an outcome that only an operator can settle.
func (d desk) loseNote(id string) harness.Operation {
	d.t.Helper()
	d.sys.Target.OnWrite(harness.StoreThenDrop)
	op := d.submit(harness.Intent{
		ID: id, Tool: "add_note", Reason: "The supplier confirmed the order.",
		Params: harness.Params{"id": 2, "text": "A new roller is ordered and comes on Thursday."},
	})
	d.agent.AwaitThat(id, func(op harness.Operation) bool { return op.NeedsOperator })
	d.sys.Advance(6 * time.Second) // The timeout and the quiet time.
	d.visit(op.Path())
	d.wantText("main", "Needs an operator")
	if d.Count("[value=not_applied]:disabled") > 0 {
		d.t.Fatal("a verdict is still unavailable after the quiet time")
	}
	return op
}

func (d desk) tick(operations ...harness.Operation) {
	d.t.Helper()
	for _, op := range operations {
		d.Click(tickOf(op))
	}
}

func (d desk) wantText(selector, phrase string) {
	d.t.Helper()
	if text := d.Text(selector); !strings.Contains(text, phrase) {
		d.t.Errorf("%s lacks %q:\n%s", selector, phrase, text)
	}
}

func (d desk) wantAt(path string) {
	d.t.Helper()
	if at, _, _ := strings.Cut(d.URL(), "#"); at != d.sys.URL+path {
		d.t.Fatalf("the tab is at %s, want %s", at, path)
	}
}

// wantTickets counts the tickets with this title at the target.
func (d desk) wantTickets(title string, want int) {
	d.t.Helper()
	got := 0
	for _, ticket := range d.sys.Target.Tickets() {
		if ticket["title"] == title {
			got++
		}
	}
	if got != want {
		d.t.Errorf("the target has %d tickets titled %q, want %d", got, title, want)
	}
}

package console_test

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

const followUpConfig = `
agents: {assistant: {tools: ["*"]}}
tools:
  attach:
    description: Attach the logs.
    target: helpdesk
    params: {type: object, properties: {picture: {type: string}, log: {type: string}}}
    request:
      path: /files
      multipart:
        picture: {filename: screen.png, type: image/png, content: "{{ base64.decode(params.picture) }}"}
        log: {filename: boot.log, type: text/plain, content: "{{ base64.decode(params.log) }}"}
    poll: {outcomes: [{when: item.done, is: applied}]}
  open:
    description: Open an urgent ticket.
    target: helpdesk
    params: {type: object}
    approval: [{count: 0}]
    request: {path: /tickets, json: {marker: "{{ op.marker }}"}}
    result: {id: "{{ item.id }}"}
    lookup: {request: {path: /tickets}, items: response.json, match: item.marker == op.marker}
    confirm: {request: {path: "/tickets/{{ result.id }}"}, check: item.status == "urgent", message: The ticket is not marked as urgent.}
    undo: {tool: void, params: {id: "{{ result.id }}"}}
    budget: {backoff: 10ms}
  void:
    description: Void a ticket.
    target: helpdesk
    params: {type: object, properties: {id: {type: integer}}}
    approval: [{count: 1, allow_self: true}]
    request: {method: PATCH, path: "/tickets/{{ params.id }}", json: {status: void}}
`

func TestBrowserPagesOfFilesJobsChecksAndUndos(t *testing.T) {
	t.Parallel()
	d, axe := startDesk(t), axeSource(t)
	inspect := func(name, phrase string) { d.inspectInBothLanguages(axe, name, phrase) }
	d.sys.Reload(followUpConfig)
	d.sys.Target.OnWrite(harness.Status(http.StatusAccepted, "Location", "/jobs/1", "Retry-After", "600"), harness.StoreThen(func(x *harness.Exchange) {
		d.sys.Target.Seed(d.sys.Target.Ticket(len(d.sys.Target.Tickets())))
		harness.Drop(x)
	}))

	upload := d.agent.Create("logs", "attach", harness.Params{"picture": bytes.Repeat([]byte{0x89, 0}, 9000), "log": []byte("12:00 disk full\n12:01 halted\n")})
	d.visit(upload.Path())
	d.wantText("main", "12:00 disk full")
	d.Follow(approveButton)
	d.visit(d.agent.Await("logs", "unknown").Path())
	inspect("job", "Accepted, in progress.")

	d.agent.Create("urgent", "open", harness.Params{})
	opened := d.agent.AwaitThat("urgent", func(op harness.Operation) bool { return op.Confirmed != nil })
	d.visit("/")
	d.wantText("main", "Applied, but not confirmed")
	d.visit(opened.Path())
	const extra = `details:has([name=copy][value="1"])`
	d.Click(extra + " > summary")
	inspect("not-confirmed", "The ticket is not marked as urgent.")
	d.Evaluate("document.querySelector(`"+extra+"`).open = true", nil)
	d.Type("#undo-comment-1", "The proxy sent it twice.")
	d.Follow(extra + " button")
	inspect("undo", "This is an undo.")
	d.Follow(approveButton)
	harness.Eventually(t, "the extra ticket is void", func() bool { return d.sys.Target.Ticket(len(d.sys.Target.Tickets()))["status"] == "void" })
	harness.Eventually(t, "the page to say so", func() bool {
		d.visit(opened.Path())
		return strings.Contains(d.Text("main"), "Duplicate undone")
	})
	inspect("duplicate-undone", "Duplicate undone")
}

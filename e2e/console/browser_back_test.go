package console_test

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestBrowserKeepsAChoiceWithWhatItWasMadeFor(t *testing.T) {
	t.Parallel()
	d := startDesk(t)
	config := harness.Edit(deskConfig, "      - {count: 1}\n", "      - {count: 1, grant: {up_to: 1h}}\n")
	d.sys.Reload(harness.Edit(config, "    result: {ticket", `    undo: {tool: add_note, params: {id: "{{ result.ticket }}", text: Ignore this.}}`+"\n    result: {ticket"))
	flows := func(suffix string) {
		d.flow("review"+suffix, testReviewKeepsTheChoice)
		d.flow("list"+suffix, testListNeverMovesATick)
		d.flow("chain"+suffix, testChainAfterAColleague)
		d.flow("typed"+suffix, testTypedTextStaysWithItsRevision)
		d.flow("decided"+suffix, testDecidingAfterAColleague)
		d.flow("undo"+suffix, testUndoAfterAColleague)
		d.flow("pause"+suffix, testPauseAfterAColleague)
		d.flow("run"+suffix, testCancellingARunAfterAColleague)
	}
	flows("")
	d.DisableScripts()
	flows(" without scripts")
}

func (d desk) hasScripts() bool { return d.Count("[data-help][hidden]") == 0 }

// colleague is a second person, with the same roles as the lead.
func (d desk) colleague() *harness.Visitor { return d.sys.SignIn(secondLead).In(d.t) }

// unfoldAndType opens the part of the page that holds a field.
func (d desk) unfoldAndType(field, text string) {
	d.t.Helper()
	d.Click("details:has(" + field + ") > summary")
	d.Type(field, text)
}

func (d desk) wantValue(field, want string) {
	d.t.Helper()
	var got string
	d.Evaluate("document.querySelector(`"+field+"`).value", &got)
	if got != want {
		d.t.Errorf("%s holds %q, want %q", field, got, want)
	}
}

// leaveAndComeBack goes to another page, lets something happen, and presses Back.
func (d desk) leaveAndComeBack(meanwhile func()) {
	d.t.Helper()
	d.loadAgainOnBack()
	d.Follow(`nav a[href="/tools"]`)
	meanwhile()
	d.Back()
}

func testTypedTextStaysWithItsRevision(d desk) {
	const body = `[name="params.body"]`
	op := d.ask(d.name("first"))
	d.visit(op.Path())
	fields := []string{body, "#approve-comment", "#reject-comment", "#cancel-comment"}
	for _, field := range fields {
		d.unfoldAndType(field, "Mine")
	}

	d.leaveAndComeBack(func() {})
	d.Reload()
	for _, field := range fields {
		d.wantValue(field, map[bool]string{true: "Mine"}[d.hasScripts()])
	}

	d.leaveAndComeBack(func() { d.colleague().Act(op, "edit", "params.body", "Theirs").Want(http.StatusSeeOther) })
	d.wantValue(body, "Theirs")
	for _, field := range fields[1:] {
		d.wantValue(field, "")
	}
	d.wantText("main", "What changed since revision 1")
	d.wantText("[data-consequence]", "Countersign asks helpdesk to do this now.")
	d.Follow(approveButton)
	d.wantApplied(op)
	if tickets := d.sys.Target.Tickets(); tickets[len(tickets)-1]["body"] != "Theirs" {
		d.t.Errorf("the ticket is %v", tickets[len(tickets)-1])
	}
}

// Each form is pressed on a page that a colleague's decision has outdated. Back then shows what stands.
func testDecidingAfterAColleague(d desk) {
	for name, button := range map[string]string{
		"approve": approveButton, "grant": `button[name=grant]`, "edit": saveButton,
		"reject": `form[action$="/reject"] button`, "cancel": `form[action$="/cancel"] button`,
	} {
		op := d.ask(d.name(name))
		d.visit(op.Path())
		d.Evaluate(`document.querySelector('`+button+`').closest("details")?.setAttribute("open", "")`, nil)
		want := 0
		if name == "reject" || name == "cancel" {
			d.colleague().Approve(op)
			d.agent.Await(op.OperationID, "succeeded")
			want = 1
		} else {
			d.colleague().Reject(op, "No.")
		}

		d.loadAgainOnBack()
		d.Follow(button)
		done := map[string]string{"edit": "saved", "reject": "rejected", "cancel": "cancelled"}[name]
		d.wantText("[role=alert]", "Not "+cmp.Or(done, "approved")+":")
		d.Reload()
		d.Back()
		if n := d.Count("main form[method=post]:not([action$=undo])"); n > 0 {
			d.t.Errorf("after %s, Back offers %d forms", name, n)
		}
		d.wantTickets(op.OperationID, want)
	}
	d.visit("/grants")
	d.wantText("main", "No grant is in force.")
}

func testChainAfterAColleague(d desk) {
	var chain []harness.Operation
	for i := range 3 {
		id := d.name(fmt.Sprint(i))
		intent := harness.Params{"operation_id": id, "tool": "create_ticket", "params": harness.Params{"queue": "it", "title": id}}
		if i > 0 {
			intent["after"] = chain[i-1].OperationID
		}
		chain = append(chain, d.agent.Do(http.MethodPost, "/v1/operations", intent).Want(http.StatusCreated).Operation())
	}
	d.visit(chain[1].Path())
	d.wantText("[data-consequence]", "as soon as what comes before it has succeeded")
	d.visit("/")
	d.Follow("form.chain button[value=reject]")
	d.flip(chain[0])
	d.flip(chain[2])
	d.wantText("#row-"+chain[1].ID, "What comes after it in its chain is cancelled too.")

	d.leaveAndComeBack(func() { d.colleague().Approve(chain[0]) })
	d.wantTicked("after Back", chain[1])
	d.Follow(confirmButton)

	d.wantApplied(chain[0])
	d.agent.Await(chain[1].OperationID, "rejected")
	d.agent.Await(chain[2].OperationID, "cancelled")
	d.wantTickets(chain[2].OperationID, 0)
}

func testUndoAfterAColleague(d desk) {
	op := d.ask(d.name("undone"))
	d.colleague().Approve(op)
	d.wantApplied(op)
	before := len(d.sys.Target.Writes())
	d.visit(op.Path())
	d.unfoldAndType("#undo-comment-0", "Mine")
	d.colleague().Open(op).Form("undo").Set("comment", "Theirs").Submit().Want(http.StatusSeeOther)

	d.Follow(`form[action$="/undo"] button`)
	d.wantText("[role=alert]", "It has an undo already")
	d.wantText("main", "Mine")
	d.Follow(".card p > a:has(.text)")
	d.Follow(approveButton)
	harness.Eventually(d.t, "the page to say that it was undone", func() bool {
		d.visit(op.Path())
		return strings.Contains(d.Text("main"), "Applied, and then undone.")
	})
	if writes := len(d.sys.Target.Writes()) - before; writes != 1 {
		d.t.Errorf("the target got %d undos", writes)
	}
}

func testPauseAfterAColleague(d desk) {
	const pause, resume = `form[action="/targets/helpdesk/pause"] `, `form[action="/targets/helpdesk/resume"] `
	theirPause := d.colleague().Get("/targets").FormAt(pause)
	d.visit("/targets")
	d.Type(pause+"[name=comment]", "Mine")
	d.Follow(pause + "button")
	d.Type(resume+"[name=comment]", "Mine is over")

	theirPause.Set("comment", "Theirs").Submit()
	d.loadAgainOnBack()
	d.Follow(resume + "button")
	d.wantText("[role=alert]", "That was not done.")
	d.wantText("main", "Theirs")
	d.Back()
	d.wantValue(resume+"[name=comment]", "")

	op := d.ask(d.name("paused"))
	d.visit(op.Path())
	d.wantText("[data-consequence]", "paused")
	d.Follow(approveButton)
	d.wantTickets(op.OperationID, 0)
	d.visit("/targets")
	d.Follow(resume + "button")
	d.wantApplied(op)
}

func testCancellingARunAfterAColleague(d desk) {
	name := d.name("run")
	op := d.submit(harness.Intent{ID: name, Run: name, Tool: "create_ticket", Params: harness.Params{"queue": "it", "title": name}})
	path := "/runs/assistant/" + name
	d.visit(path)
	d.Evaluate(`document.querySelectorAll("details").forEach(part => part.open = true)`, nil)
	d.colleague().Get(path).Form("cancel").Submit().Want(http.StatusSeeOther)

	d.loadAgainOnBack()
	d.Follow(`form[action$="/cancel"] button`)
	d.Reload()
	d.Back()

	if n := d.Count("main form[method=post]"); n > 0 {
		d.t.Errorf("Back offers %d forms", n)
	}
	d.agent.Await(op.OperationID, "cancelled")
	d.wantTickets(name, 0)
}

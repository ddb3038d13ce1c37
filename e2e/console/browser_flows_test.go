package console_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/browser"
	"github.com/countersign/countersign/e2e/internal/harness"
)

// Each flow leaves the inbox empty for the next.
func TestBrowserFlows(t *testing.T) {
	t.Parallel()
	testFlows(startDesk(t))
}

func TestBrowserFlowsOnASlowLine(t *testing.T) {
	t.Parallel()
	d := startDesk(t)
	d.SetLatency(slowLine)
	d.visit("/")
	d.WaitFor(`performance.getEntriesByType("navigation")[0].responseEnd >= 150`)
	d.flow("a double click is done once, and says so", testDoubleClicks)
	d.flow("reload and Back never post again", testHistory)
	testFlows(d)
}

const slowLine = 150 * time.Millisecond

func testFlows(d desk) {
	d.flow("approving goes on to the next", testApproving)
	d.flow("a batch does only what is ticked", testBatch)
	d.flow("a stale page approves nothing", testStalePage)
	d.flow("a refused edit is explained beside its field", testEditing)
	d.flow("unsaved edits stop an approval", testUnsaved)
	d.flow("a search finds Chinese, and the language is kept", testSearchInChinese)
	d.flow("settling sends nothing", testSettling)
	d.flow("no single key approves", testKeys)
	d.flow("news is announced and no row moves", testNews)

	d.DisableScripts()
	d.visit("/")
	if d.Count("[data-help][hidden]") != 1 {
		d.t.Fatal("the page's script still runs")
	}
	d.flow("approving without scripts", testApproving)
	d.flow("unsaved edits without scripts", testUnsaved)
	d.flow("a batch without scripts", testBatch)
	d.flow("searching and switching without scripts", testSearchInChinese)
}

// name makes an ID that no other flow uses.
func (d desk) name(suffix string) string {
	_, flow, _ := strings.Cut(d.t.Name(), "/")
	return strings.ReplaceAll(flow, ",", "") + "-" + suffix
}

// wantApplied waits for each operation, and finds its ticket at the target once.
func (d desk) wantApplied(operations ...harness.Operation) {
	d.t.Helper()
	for _, op := range operations {
		title, _ := d.agent.Await(op.OperationID, "succeeded").Params["title"].(string)
		d.wantTickets(title, 1)
	}
}

func (d desk) wantPending(op harness.Operation) {
	d.t.Helper()
	if now := d.agent.Get(op.OperationID); now.State != "pending" || now.Approvals.Have != 0 {
		d.t.Fatalf("%s is %s with %d approvals, want pending with none", op.OperationID, now.State, now.Approvals.Have)
	}
}

func testApproving(d desk) {
	first, second := d.ask(d.name("first")), d.ask(d.name("second"))
	d.visit("/")
	d.Follow(".row-link")
	d.wantAt(first.Path())
	d.Follow(approveButton)
	d.wantAt(second.Path())
	d.wantText("[data-flash]", first.OperationID)
	d.wantApplied(first)
	d.wantPending(second)

	d.wantText(".next-up", "a different operation")
	d.outwaitDoubleClick()
	d.Follow(approveButton)
	d.wantAt("/")
	d.wantText("main", "Nothing to decide.")
	d.wantApplied(second)
}

func testBatch(d desk) {
	one, two, spared := d.ask(d.name("one")), d.ask(d.name("two")), d.ask(d.name("spared"))
	d.visit("/")
	d.Click("[data-tick-all]")
	d.WaitFor(`document.readyState === "complete" && document.querySelectorAll("[name=item]:checked").length === 3`)
	d.Follow("button[value=approve]")
	d.wantText("h1", "Approve the ticked operations")
	d.wantText("article .pairs", one.OperationID)
	d.wantPending(one)

	d.flip(spared)
	d.Follow(confirmButton)
	d.wantAt("/")
	d.wantApplied(one, two)
	d.wantPending(spared)

	d.tick(spared)
	d.Follow("button[value=reject]")
	d.Type("#comment", "Not needed.")
	d.Follow(confirmButton)
	d.agent.Await(spared.OperationID, "rejected")
	d.wantTickets(spared.OperationID, 0)
}

func testStalePage(d desk) {
	op := d.ask("stale")
	d.visit(op.Path())
	d.agent.Amend("stale", op.Digest, harness.Params{"queue": "it", "title": "Swapped"}).Want(http.StatusOK)
	d.WaitText("This operation has changed")
	d.wantText("h1", "stale")
	d.WaitFor(`new URL(document.querySelector("#news a").href).searchParams.get("seen") === "` + op.Digest + `"`)

	d.Follow(approveButton)
	d.wantText("[role=alert]", "Not approved:")
	d.wantText("del", "stale")
	d.wantText("ins", "Swapped")
	d.wantPending(op)

	d.outwaitDoubleClick()
	d.Follow(approveButton)
	d.wantApplied(op)
	d.wantTickets("stale", 0)
}

// outwaitDoubleClick waits until a click on Approve no longer counts as the second half of the last one.
func (d desk) outwaitDoubleClick() {
	d.WaitFor("performance.now() > performance.getEntriesByType('navigation')[0].loadEventEnd + 800")
}

const (
	titleField     = `[name="params.title"]`
	editorSelector = `details:has([name^="params."]) > summary`
	saveButton     = `button[formaction$="/edit"]`
)

func (d desk) retitle(title string) {
	d.t.Helper()
	d.Evaluate(`document.querySelector('`+titleField+`').value = ""`, nil)
	d.Type(titleField, title)
	d.Follow(saveButton)
}

func testEditing(d desk) {
	op := d.ask("edited")
	d.visit(op.Path())
	d.Click(editorSelector)
	d.Type(`[name="params.body"]`, "三年还是四年？")
	d.retitle("")
	d.WaitFor(`(field => field.ariaInvalid === "true" && field === document.activeElement &&
		field.nextElementSibling.id === field.getAttribute("aria-describedby") && field.nextElementSibling.innerText
	)(document.querySelector('` + titleField + `'))`)
	d.wantText(".complaint", "This cannot be empty.")
	d.wantText("main", "Some values are not allowed; see below.")
	if revision := d.agent.Get("edited").Revision; revision != 1 {
		d.t.Fatalf("a refused edit made revision %d", revision)
	}

	d.retitle("Laptop policy")
	d.wantText("h1", "Laptop policy")
	d.wantText("main", "三年还是四年？")
	d.wantPending(op)
	d.Follow(approveButton)
	d.wantApplied(op)
	d.wantTickets("edited", 0)
}

func testUnsaved(d desk) {
	op := d.ask(d.name("100"))
	d.visit(op.Path())
	d.Click(editorSelector)
	d.pressAndLoad(titleField, browser.Enter) // Enter in a field saves, and never approves.
	d.wantText("[role=alert]", "Nothing was changed")

	d.Type(titleField, "0")
	d.Click(`details:has(#approve-comment) > summary`)
	d.Type("#approve-comment", "For the new team.")
	d.Follow(approveButton)
	d.wantText("[role=alert]", "unsaved changes")
	d.pressAndLoad("button.approve", browser.Enter)
	d.wantText("[role=alert]", "unsaved changes")
	d.wantPending(op)

	d.Follow(saveButton)
	d.Follow(approveButton)
	d.wantApplied(op)
	d.wantTickets(op.OperationID, 0)
	d.visit(op.Path())
	d.wantText(".timeline", "For the new team.")
}

// pressAndLoad presses keys in a control, and waits for the next page.
func (d desk) pressAndLoad(selector, keys string) {
	d.t.Helper()
	d.Evaluate("document.querySelector(`"+selector+"`).focus()", nil)
	d.Leave(func() { d.Press(keys) })
}

func testSettling(d desk) {
	before := len(d.sys.Target.Writes())
	d.loseNote("lost")
	d.visit("/")
	d.Follow(".row-link")
	d.Click("[name=outcome][value=applied]")
	d.Type("#evidence", "The note is on ticket 2.")
	d.Follow(`form[action$="/settle"] button`)
	d.wantText("main", "No outcome is in doubt.")
	d.visit(d.agent.Await("lost", "succeeded").Path())
	d.wantText(".timeline", "The note is on ticket 2.")
	if writes := len(d.sys.Target.Writes()) - before; writes != 1 {
		d.t.Errorf("the target got %d writes, want 1", writes)
	}
}

func testKeys(d desk) {
	first, second := d.ask("keys-first"), d.ask("keys-second")
	focusOn := func(selector string) { d.t.Helper(); d.WaitFor("document.activeElement.matches(`" + selector + "`)") }
	arriveAt := func(path string) {
		d.t.Helper()
		d.WaitFor(`location.pathname === "` + path + `" && document.readyState === "complete"`)
	}
	d.visit("/")
	d.Press("go")
	arriveAt("/operations")
	d.Press("/")
	focusOn("[name=q]")
	d.visit("/tools")
	d.Press("gi")
	arriveAt("/")
	d.Press("jjxk")
	focusOn(`li:has(+ li :checked) .row-link`)
	d.Press(browser.Enter)
	arriveAt(first.Path())

	d.Evaluate(`window.submitted = 0; addEventListener("submit", () => submitted++)`, nil)
	for _, key := range browser.Enter + " abcdefghijklmnopqrstuvwxyzAY1" {
		d.Evaluate("document.activeElement.blur(); getSelection().empty()", nil)
		d.Press(string(key))
	}
	d.Press("aa")
	d.WaitFor("window.submitted === 0")
	d.wantPending(first)

	for key, selector := range map[string]string{"r": "#reject-comment", "e": "[name^='params.']", "?": "dialog[open] *"} {
		d.visit(first.Path())
		d.Press(key)
		focusOn(selector)
	}
	d.visit("/") // Staying at one address would keep what the keys above have typed.
	d.visit(first.Path())
	d.Press("a" + browser.Enter)
	arriveAt(second.Path())
	d.wantApplied(first)
	d.wantPending(second)
	d.agent.Cancel(second.OperationID).Want(http.StatusOK)
}

func testNews(d desk) {
	const rows = `JSON.stringify([...document.querySelectorAll(".rows > li")].map(row => [row.innerText, row.getBoundingClientRect()]))`
	old := d.ask("news-old")
	d.visit("/")
	d.Evaluate("window.rowsBefore = "+rows, nil)
	fresh := d.ask("news-fresh")
	d.WaitText("Something new needs you")
	var still bool
	d.Evaluate("window.rowsBefore === "+rows, &still)
	if !still {
		d.t.Error("the page was reloaded, or a row moved")
	}
	d.Follow("#news a")
	d.wantText(".rows", fresh.OperationID)
	d.agent.Cancel(old.OperationID).Want(http.StatusOK)
	d.agent.Cancel(fresh.OperationID).Want(http.StatusOK)
}

package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/browser"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func startShop(t *testing.T) desk {
	t.Helper()
	d := desk{t: t, chromium: browser.Start(t), sys: harness.Start(t, shopConfig, lead, secondLead, employee)}
	d.agent = d.sys.Agent("assistant").For(d.sys.UserToken(employee))
	return d.as(lead)
}

// wantInView checks that each element is wholly on the screen, with nothing over its middle or its foot.
func (d desk) wantInView(selectors ...string) {
	d.t.Helper()
	for _, selector := range selectors {
		var isInView bool
		d.Evaluate(fmt.Sprintf(`(() => {
			const element = document.querySelector(%q), box = element.getBoundingClientRect();
			const isOnTop = y => element.contains(document.elementFromPoint(box.left + box.width / 2, y));
			return box.top >= 0 && box.bottom <= innerHeight && isOnTop(box.top + box.height / 2) && isOnTop(box.bottom - 2);
		})()`, selector), &isInView)
		if !isInView {
			d.t.Errorf("%s is not in view", selector)
		}
	}
}

const rejectButton = ".reject > summary"

func TestBrowserPagesOnAPhoneHaveTheDecisionOnTheFirstScreen(t *testing.T) {
	t.Parallel()
	axe, d := axeSource(t), startShop(t)
	d.sys.Target.Seed(harness.Params{"owner": "Ann", "body": strings.Repeat("An old line.\n", 80)})
	refund := d.submit(harness.Intent{
		ID: "refund", Tool: "refund", Run: "dana", Params: refundOf("A1", 12000), Reason: "The teapot arrived broken.",
	})
	long := d.agent.Create("long", "rewrite", harness.Params{"id": 1, "body": strings.Repeat("A new line.\n", 80)})
	onAPhone := func(path string) { d.SetViewport(390, 664); d.visit(path) }

	d.visit(refund.Path())
	d.inspectInBothLanguages(axe, "refund", "$120.00 is over the limit.")
	d.DisableScripts()
	for _, language := range []string{"zh-Hans", "en"} {
		onAPhone(refund.Path() + "?lang=" + language)
		d.wantInView("h1", ".because", ".parameters", ".reason", rejectButton, approveButton)
	}
	for _, machinery := range []string{"params.amount", "sha256:", "attempts", "unverified"} {
		if strings.Contains(d.Text("main"), machinery) {
			t.Errorf("%q is not folded away", machinery)
		}
	}
	d.Click(rejectButton)
	d.Type("#reject-comment", "It was delivered.")
	d.wantInView("#reject-comment", ".reject button.danger")
	d.Follow(".reject button.danger")
	d.agent.Await("refund", "rejected")

	onAPhone(inRun(d.agent, "dana", "mail", "mail", refundedMail).Path())
	d.wantInView("h1", ".setbacks", ".parameters", rejectButton, approveButton)
	d.Click("[popovertarget]")
	d.wantInView(`#more a[href="/targets"]`, ".who button")

	onAPhone(long.Path())
	d.wantInView(rejectButton, approveButton)
	d.Evaluate(`document.querySelector(".facts").scrollIntoView({block: "end"})`, nil)
	d.wantInView(".facts", approveButton)
	d.Evaluate(`scrollTo(0, 700)`, nil)
	d.Follow(approveButton)
	d.agent.Await("long", "succeeded")
	d.sys.Target.Expect(1, 1)
}

func TestBrowserPagesOfATaskAndOfTwentyRefunds(t *testing.T) {
	t.Parallel()
	axe, d := axeSource(t), startShop(t)
	d.colleague().Reject(d.agent.Create("refused", "refund", refundOf("A0", 12000)), "It was delivered.")
	mail := d.agent.Create("mail", "mail", refundedMail)
	d.visit(mail.Path())
	d.inspectInBothLanguages(axe, "setback", "An earlier step of this task was rejected")
	d.Follow(`#earlier a[href^="/conversations/"]`)
	d.inspectInBothLanguages(axe, "conversation", "Refund $120.00 of order A0")
	d.withdraw(mail)

	var refunds operations
	for i := range 20 {
		refunds = append(refunds, d.sys.Agent("assistant").Create(fmt.Sprint("r", i), "refund", refundOf(fmt.Sprint("B", i), 9000+i)))
	}
	d.visit("/")
	d.Click("[data-tick-all]")
	d.Follow("button[value=approve]")
	d.inspectInBothLanguages(axe, "twenty", "$1,801.90")
	d.SetViewport(390, 664)
	d.Evaluate(`scrollTo(0, 0)`, nil)
	d.wantInView(".totals", "#row-"+refunds[0].ID, confirmButton)
	var screens float64
	d.Evaluate(`document.body.scrollHeight / innerHeight`, &screens)
	if screens > 5 {
		t.Errorf("twenty rows take %.1f screens", screens)
	}
	d.tick(refunds[10])
	d.wantText(".decision", "19 ticked")
	d.wantText(".decision", "$1,711.80")
	d.wantInView(confirmButton)
	d.Follow(confirmButton)
	harness.Eventually(t, "the refunds", func() bool { return len(d.sys.Target.Tickets()) == 19 })
	d.wantTickets("B10", 0)
}

// listenScript stands in for the desktop's notifications, in a window that is behind another.
const listenScript = `window.notified = [];
	document.hasFocus = () => false;
	window.Notification = class extends EventTarget {
		static permission = "granted";
		constructor(title, {body}) { super(); notified.push(body); }
	}`

func TestBrowserTellsItsReaderWhatWaitsAndHowApprovalsEnded(t *testing.T) {
	t.Parallel()
	d := startShop(t)
	wantNotified := func(want string) {
		t.Helper()
		var notified []string
		d.Evaluate("poll().then(poll).then(() => notified)", &notified)
		if fmt.Sprint(notified) != want {
			t.Errorf("the desktop was told %q, want %s", notified, want)
		}
	}
	d.Evaluate(listenScript, nil)
	op := d.agent.Create("paid", "refund", refundOf("A1", 12000))
	d.WaitFor(`document.title === "(1) Inbox · Countersign"`)
	wantNotified("[Something new needs you. Show the inbox]")

	resume := d.sys.PauseTarget()
	d.visit(op.Path())
	d.Follow(approveButton)
	resume()
	d.WaitText("Succeeded: Refund $120.00 of order A1")

	d.sys.Target.OnWrite(harness.Status(400))
	resume = d.sys.PauseTarget()
	d.visit(d.agent.Create("declined", "refund", refundOf("A2", 500)).Path())
	d.Follow(approveButton)
	d.Evaluate(listenScript, nil)
	resume()
	d.agent.Await("declined", "failed")
	wantNotified("[Something that was approved did not succeed. Show the inbox]")

	d.run("it can be installed", func(d desk) {
		manifest := d.Manifest()
		if manifest.StartURL != d.sys.URL+"/" || manifest.Display != "kStandalone" || len(manifest.Icons) == 0 {
			d.t.Fatalf("the browser reads the manifest as %+v", manifest)
		}
		for _, icon := range manifest.Icons {
			var size string
			d.Evaluate(fmt.Sprintf(`(async () => {
				const image = Object.assign(new Image(), {src: %q});
				await image.decode();
				return image.width + "x" + image.height;
			})()`, icon.URL), &size)
			if size != icon.Sizes {
				d.t.Errorf("%s is %s, not %s", icon.URL, size, icon.Sizes)
			}
		}
	})
	d.run("times are in the browser's zone", func(d desk) {
		d.SetTimeZone("Asia/Shanghai")
		d.Evaluate(fmt.Sprintf("setTimeout(() => location.assign(%q))", op.Path()+"#timeline"), nil)
		d.WaitText("UTC+8")
		d.wantAt(op.Path())
	})
}

func TestBrowserTakesWhatWasTypedToTheLatestPage(t *testing.T) {
	t.Parallel()
	d := startShop(t)
	showLatest := func() {
		d.Evaluate("poll()", nil)
		d.Follow("#news a")
	}
	wantTyped := func(selector, want string) {
		t.Helper()
		d.WaitFor(fmt.Sprintf(`document.querySelector(%q).value === %q && document.querySelector(%[1]q).checkVisibility()`, selector, want))
	}
	op := d.agent.Create("refund", "refund", refundOf("A1", 10700))
	d.visit(op.Path())
	d.unfoldAndType("#approve-comment", "If there is one.")
	d.Click(rejectButton)
	d.Type("#reject-comment", "Ask for the photo.")
	for revision, cents := range []int{70000, 80000} {
		d.agent.Amend("refund", d.agent.Get("refund").Digest, refundOf("A1", cents))
		showLatest()
		wantTyped("#reject-comment", "Ask for the photo.")
		wantTyped("#approve-comment", "If there is one.")
		d.wantText("main", fmt.Sprint("What changed since you saw revision ", revision+1))
	}

	d.sys.Target.OnWrite(harness.StoreThenDrop)
	d.colleague().Approve(d.agent.Get("refund"))
	d.agent.AwaitThat("refund", func(op harness.Operation) bool { return op.NeedsOperator })
	showLatest()
	d.wantText("main", "What you typed (not saved)")
	d.wantText("main", "Ask for the photo.")
	d.visit(op.Path())
	d.Type("#evidence", "It is in the bank's list.")
	d.colleague().Act(op, "cancel")
	showLatest()
	wantTyped("#evidence", "It is in the bank's list.")
	if d.Count("[role=alert], [data-flash]") > 0 || d.agent.Get("refund").State != "unknown" {
		t.Errorf("showing the latest did something: %s", d.Text("main"))
	}
}

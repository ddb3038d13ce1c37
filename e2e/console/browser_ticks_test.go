package console_test

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/countersign/countersign/e2e/internal/browser"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func tickOf(op harness.Operation) string { return fmt.Sprintf("[name=item][value^=%q]", op.ID) }

// flip ticks or unticks a row of a review page. Without scripts, that loads the page again.
func (d desk) flip(op harness.Operation) {
	d.t.Helper()
	button := fmt.Sprintf("button[name=flip][value^=%q]", op.ID)
	if d.Count(button) > 0 {
		d.Follow(button)
	} else {
		d.tick(op)
	}
}

// loadAgainOnBack keeps the browser from holding the open page whole in memory. Any change of a cookie does that.
func (d desk) loadAgainOnBack() {
	d.t.Helper()
	d.Evaluate(`document.cookie = "changed=" + Math.random() + "; path=/"`, nil)
}

func (d desk) wantTicked(when string, operations ...harness.Operation) {
	d.t.Helper()
	var got, want []string
	d.Evaluate(`[...document.querySelectorAll("[name=item]:checked")].map(box => box.value.split("_")[0])`, &got)
	for _, op := range operations {
		want = append(want, op.ID)
	}
	if !slices.Equal(got, want) {
		d.t.Errorf("%s, these are ticked: %v, want %v", when, got, want)
	}
}

// wantEnterIgnored presses Enter in a control, and watches for the navigation that sending its form would begin.
func (d desk) wantEnterIgnored(selector string) {
	d.t.Helper()
	d.Evaluate(`window.stays = true; navigation.addEventListener("navigate", event => { stays &&= event.destination.sameDocument })`, nil)
	d.Evaluate("document.querySelector(`"+selector+"`).focus()", nil)
	d.Press(browser.Enter)
	var stays bool
	d.Evaluate(`new Promise(done => setTimeout(() => done(window.stays === true), 100))`, &stays)
	if !stays {
		d.t.Fatalf("Enter in %s sent its form", selector)
	}
}

func (d desk) amend(op harness.Operation, title string) harness.Operation {
	d.t.Helper()
	return d.agent.Amend(op.OperationID, op.Digest, harness.Params{"queue": "it", "title": title}).Want(http.StatusOK).Operation()
}

func (d desk) withdraw(operations ...harness.Operation) {
	d.t.Helper()
	for _, op := range operations {
		d.agent.Cancel(op.OperationID).Want(http.StatusOK)
	}
}

func testReviewKeepsTheChoice(d desk) {
	taken, spared, kept, changed := d.ask(d.name("taken")), d.ask(d.name("spared")), d.ask(d.name("kept")), d.ask(d.name("changed"))
	d.visit("/?tick=pending")
	d.Follow("button[value=approve]")
	d.flip(spared)
	if !d.hasScripts() {
		d.Back()
		d.wantTicked("after Back to before the row was unticked", taken, kept, changed)
	}
	d.loadAgainOnBack()
	d.Follow(fmt.Sprintf(".row-link[href=%q]", kept.Path()))
	d.colleague().Approve(taken)
	d.amend(changed, d.name("swapped"))

	d.Back()
	d.wantTicked("after Back", kept)
	d.Reload()
	d.wantTicked("after a reload", kept)
	d.Follow("footer a[lang=zh-Hans]")
	d.wantTicked("in Chinese", kept)
	d.Follow("footer a[lang=en]")

	d.flip(changed)
	d.Reload()
	d.wantTicked("once the changed row is ticked again", kept, changed)
	d.amend(d.agent.Get(changed.OperationID), d.name("swapped again"))
	d.Reload()
	d.wantTicked("once it has changed again", kept)

	if d.hasScripts() { // Without them, the focus goes to a button that only flips the tick.
		d.wantEnterIgnored(tickOf(kept))
	}
	d.wantPending(kept)

	d.Follow(confirmButton)
	d.wantApplied(taken, kept)
	for _, title := range []string{"spared", "changed", "swapped", "swapped again"} {
		d.wantTickets(d.name(title), 0)
	}
	d.withdraw(spared, changed)
}

// Without scripts a list forgets its ticks. It never has one that the person did not leave there.
func testListNeverMovesATick(d desk) {
	gone, spared, kept, changed := d.ask(d.name("gone")), d.ask(d.name("spared")), d.ask(d.name("kept")), d.ask(d.name("changed"))
	d.visit("/?tick=pending")
	d.tick(spared)
	if d.hasScripts() {
		d.wantEnterIgnored(tickOf(spared))
	}
	d.loadAgainOnBack()
	d.Follow(fmt.Sprintf(".row-link[href=%q]", kept.Path()))
	d.withdraw(gone)
	d.amend(changed, d.name("swapped"))

	var want []harness.Operation
	if d.hasScripts() {
		want = append(want, kept)
	}
	d.Back()
	d.wantTicked("after Back", want...)
	d.Reload()
	d.wantTicked("after a reload", want...)
	d.withdraw(spared, kept, changed)
}

package console_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/budget"
	"github.com/countersign/countersign/e2e/internal/faulty"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestRunTargetsAndToolsPagesTellHowThingsStand(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{Agent: "limits: {run_steps: 9}", Target: "retry_budget: {ratio: 0.001, per_minute: 7}"}.Start(t)
	sys.SignIn(harness.Operator).Get("/targets").WantText("Ready to send")
	sys.Target.OnWrite(harness.Answer, harness.Answer, harness.Status(http.StatusBadRequest))
	one := sys.Helper.Await(sys.OpenIn("run-1", "one").OperationID, "succeeded")
	sys.Helper.Await(sys.Open("two").OperationID, "succeeded")
	sys.Helper.Await(sys.Open("refused").OperationID, "failed")
	lost, pending := loseAnswer(sys, "run-1", "lost"), sys.OpenIn("run-1", "ask")
	sys.Advance(3 * time.Hour)
	operator := sys.SignIn(harness.Operator)
	loseAnswer(sys, "", "lost-later")
	sys.Target.OnWrite(harness.Status(http.StatusTooManyRequests, "Retry-After", "240"))
	sys.AwaitEvent(sys.Open("throttled"), "attempt_retry")

	targets := operator.Get("/targets").WantText("Asked us to wait; ends in", "1 of at most 200 pending")
	const helpdesk = `section:has(h2:contains("helpdesk")) `
	for selector, want := range map[string]string{
		".figures dd":     `^0 of at most \d+\|1\|0 of at most 7\|2\|3 h[a-z]*$`,
		"figcaption span": `:\|2 succeeded\|1 ended with no effect\|2 unknown\|0 abandoned$`,
	} {
		if got := strings.Join(targets.Texts(helpdesk+selector), "|"); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s shows %s, want %s", selector, got, want)
		}
	}
	if !targets.Has(helpdesk+"rect.fill-warn") || targets.Has(`section:has(h2:contains("archive")) rect`) {
		t.Error("the charts do not keep to their own targets")
	}

	wantRows(t, []harness.Operation{one, lost, pending}, operator.Get("/runs/helper/run-1").WantText("3 of 9 steps used", "unknown: 1 operation"))
	approver := sys.SignIn(harness.Approver)
	wantRows(t, []harness.Operation{pending}, approver.Get("/runs/helper/run-1"))
	approver.Get("/tools").WantText("helper, other", "1 approval from approvers", "Otherwise: no approval is needed", "3 attempts within",
		"It cannot be looked up or safely sent again", "A read changes nothing", "If it changes, approvals are void")
	outsider := sys.SignIn(harness.Outsider)
	outsider.Get("/runs/helper/run-1").Want(http.StatusNotFound)
	outsider.Get("/tools").Want(http.StatusForbidden)
}

func TestConsoleWarnsWhileNoExecutorIsAlive(t *testing.T) {
	t.Parallel()
	r := faulty.Start(t, faulty.Config("1h"))
	warns := func() bool {
		time.Sleep(100 * time.Millisecond) // A page costs more than a poll of the API.
		return strings.Contains(r.Operator.Get("/").Want(http.StatusOK).Text(), "No executor is running")
	}
	r.Advance(time.Minute)
	if warns() {
		t.Error("a replica that runs is taken for dead")
	}
	r.Configure(faulty.Config("2h"))
	newer := r.AddReplica()

	newer.Kill()
	r.Advance(8 * time.Second) // Three missed heartbeats are allowed for.
	harness.Eventually(t, "the warning", warns)

	newer.Restart()
	harness.Eventually(t, "the warning to go", func() bool { return !warns() })
}

func TestEveryPageHasTheSecurityHeadersAndNothingInline(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{}.Start(t)
	operator, pending, lost := sys.SignIn(harness.Operator), sys.OpenIn("run-1", "ask"), loseAnswer(sys, "", "lost")
	review := reviewBatch(operator.Get("/"), "settle", lost)
	pages := []*harness.Page{
		review, review.Form("batch").Set("outcome", "not_applied").Set("evidence", "Too early").Submit().Want(http.StatusConflict), review.Form("batch").Without("csrf").Submit(),
		sys.SignIn(harness.Approver).Open(pending), sys.Visitor().Get("/auth/callback"),
	}
	for _, path := range []string{
		"/", "/operations", "/operations?state=x", lost.Path(), "/runs/helper/run-1", "/targets", "/tools", "/audit", "/auth/signed-out", "/nowhere",
	} {
		pages = append(pages, operator.Get(path))
	}

	for _, page := range pages {
		for _, want := range [][2]string{
			{"Content-Security-Policy", "default-src 'none'"}, {"Content-Security-Policy", "frame-ancestors 'none'"}, {"X-Frame-Options", "DENY"},
			{"X-Content-Type-Options", "nosniff"}, {"Cache-Control", "no-store"}, {"Referrer-Policy", "same-origin"},
		} {
			if got := page.Header.Get(want[0]); !strings.Contains(got, want[1]) || strings.Contains(got, "unsafe") {
				t.Errorf("%s has %s: %q", page.URL, want[0], got)
			}
		}
		if page.Has(`style, [style], script:not([src^="/static/"]), link:not([href^="/static/"]), img:not([src^="/static/"])`) {
			t.Errorf("%s has something inline or from elsewhere", page.URL)
		}
	}
}

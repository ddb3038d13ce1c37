package console_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/budget"
	"github.com/countersign/countersign/e2e/internal/faulty"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func wantNoText(t *testing.T, page *harness.Page, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(page.Text(), phrase) {
			t.Errorf("%s says %q: %s", page.URL, phrase, page.Text())
		}
	}
}

func TestPagesPredictOnlyWhatWillBeDone(t *testing.T) {
	t.Parallel()
	config := harness.Edit(faulty.Config("1h", faulty.IdempotencyKey, "budget: {attempts: 1}"), "[{count: 0}]", "[{count: 1, expires: 60h}]")
	r := faulty.Start(t, config)

	wantNoText(t, r.Operator.Get("/tools").WantText("within 60 hours", "an operator is asked"), "can be sent again")
	wantNoText(t, r.Operator.Open(r.Submit("once")).WantText("an operator is asked"), "can be sent again")

	r.Reconfigure(faulty.Config("1h", faulty.IdempotencyKey, faulty.SlowRetries))
	lost := r.Submit("lost", harness.Drop)
	r.Operator.Open(r.Helper.Await("lost", "unknown")).WantText("The request is sent again")
	r.PauseTarget()
	wantNoText(t, r.Operator.Open(lost).WantText("Nothing, during the pause."), "The request is sent again")
}

func TestSettlingOffersOnlyWhatWouldBeAccepted(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{Target: "timeout: 1s, quiet: 1s"}.Start(t)
	operator := sys.SignIn(harness.Operator)
	lost := loseAnswer(sys, "run-1", "lost")
	review := func(action string) *harness.Page {
		return post(operator.Get("/?tick=unknown").FormAt("button[value=" + action + "]"))
	}
	sys.Advance(2 * time.Second)
	harness.Eventually(t, "the quiet time to end", func() bool { return operator.Open(lost).Has("[value=resend]:not([disabled])") })
	review("cancel").WantText("It cannot recall the request that was sent")

	sys.Tamper(`UPDATE runs SET cancelled_at = now()`) // As when a replica dies before it has reached the run's operations.

	for _, page := range []*harness.Page{operator.Open(lost), review("settle")} {
		if !page.Has("[value=resend][disabled]") || page.Has("[value=not_applied][disabled]") {
			t.Errorf("%s offers the wrong verdicts: %s", page.URL, page.Text())
		}
	}
	faulty.SettleForm(operator.Open(lost), "resend").Submit().Want(http.StatusConflict)
	sys.Target.Expect(1, 1)
}

func TestARunsPageSaysWhoCancelledItAndWhatItsReaderCannotSee(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{}.Start(t)
	sys.OpenIn("run-1", "ask-1")
	sys.OpenIn("run-1", "applied")
	sys.Helper.Await("applied", "succeeded")
	loseAnswer(sys, "run-1", "lost")

	post(sys.SignIn(harness.Operator).Get("/runs/helper/run-1").Form("cancel").Set("comment", "Wrong customer."))

	page := sys.SignIn(harness.Approver).Get("/runs/helper/run-1").Want(http.StatusOK)
	page.WantText("Cancelled by operator@example.com", "Wrong customer.", "2 more operations", "Applied: 1. In flight or unknown: 1.")
	wantNoText(t, page, "Deadline")
}

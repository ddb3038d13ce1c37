package recovery_test

import (
	"net/http"
	"regexp"
	"slices"
	"testing"

	"github.com/countersign/countersign/e2e/internal/faulty"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestOutcomeWithNoWayOfRecoveryWaitsForAnOperatorAndExplainsItself(t *testing.T) {
	t.Parallel()
	r := faulty.Start(t, faulty.Config("1h", faulty.QuickRetries))
	op := r.Submit("stuck", harness.StoreThenDrop)
	page := r.AwaitOperator(op).WantText(
		"It may or may not have been applied.", "1 attempt to send it, and 0 lookups", "Nothing, until an operator decides.",
		"ask for it again under a new ID", "not finding it proves nothing yet",
		"Reconcile now is unavailable. There is nothing to try. The tool has no lookup", "Request cancellation")
	if marker := page.Find(".marker").First().Text(); marker != r.Target.Ticket(1)["ref"] {
		t.Errorf("the page shows the marker %q, and the ticket is %v", marker, r.Target.Ticket(1))
	}
	if page.Offers("reconcile") || page.Offers("retry") {
		t.Error("the page offers to try again")
	}
	fromWhen := regexp.MustCompile(`Unavailable\. The request could still land until .* It ends at .*\d\d:\d\d`)
	for outcome, early := range map[string]bool{"applied": false, "abandon": false, "not_applied": true, "resend": true} {
		choice := page.Find(`input[name="outcome"][value="` + outcome + `"]`)
		if words := choice.Parent().Text(); choice.Length() != 1 || choice.Is("[disabled]") != early || fromWhen.MatchString(words) != early {
			t.Errorf("the choice %s says %q", outcome, words)
		}
		if early {
			faulty.SettleForm(page, outcome).Submit().Want(http.StatusConflict).WantText("too early")
		}
	}
	r.WantUnknown(op)
	r.WantCounts(op, 1, 1)
}

func TestOperatorSettlesWithEvidence(t *testing.T) {
	t.Parallel()
	r := faulty.Start(t, faulty.Config("1s", faulty.QuickRetries))
	applied, absent, abandoned := r.Submit("applied", harness.StoreThenDrop), r.Submit("absent", harness.Drop), r.Submit("abandoned", harness.Drop)

	page := r.AwaitOperator(applied)
	faulty.SettleForm(page, "applied").Set("evidence", " ").Submit().Want(http.StatusUnprocessableEntity)
	faulty.SettleForm(page, "applied").Set("result", "{").Submit().Want(http.StatusUnprocessableEntity)
	r.WantUnknown(applied)
	faulty.SettleForm(page, "applied").Set("result", `{"ticket": 42}`).Submit().Want(http.StatusSeeOther)
	faulty.SettleForm(page, "abandon").Submit().Want(http.StatusConflict)
	faulty.SettleForm(r.AwaitQuiet(absent), "not_applied").Submit().Want(http.StatusSeeOther)
	faulty.SettleForm(r.AwaitOperator(abandoned), "abandon").Submit().Want(http.StatusSeeOther)

	for id, want := range map[string]struct {
		state, effect, ticket string
		objects               int
	}{"applied": {"succeeded", "applied", "42", 1}, "absent": {"failed", "none", "", 0}, "abandoned": {"abandoned", "unknown", "", 0}} {
		op := r.Helper.Get(id)
		if !op.Final || op.State != want.state || op.Effect != want.effect || op.ResultField("ticket") != want.ticket {
			t.Errorf("want %+v, got %+v", want, op)
		}
		r.Operator.Open(op).WantText("Searched the queue by marker.")
		r.WantCounts(op, 1, want.objects)
	}
}

func TestSendingAgainNeedsAFreshApprovalAndAnAttemptLeft(t *testing.T) {
	t.Parallel()
	r := faulty.Start(t, faulty.Config("1s", "budget: {attempts: 2}"))
	approver := r.SignIn(harness.Approver)
	lands, spent := r.Submit("lands", harness.Drop), r.Submit("spent", harness.Drop, harness.Drop)
	for _, op := range []harness.Operation{lands, spent} {
		faulty.SettleForm(r.AwaitQuiet(op), "resend").Submit().Want(http.StatusSeeOther)
		op = r.Helper.Get(op.OperationID)
		if op.State != "pending" || op.Revision != 2 || op.Approvals.Have != 0 || op.Approvals.Need != 1 {
			t.Errorf("the operation to send again is %+v", op)
		}
		r.WantCounts(op, 1, 0)
		approver.Approve(op)
	}
	r.Helper.Await("lands", "succeeded")
	r.WantCounts(lands, 2, 1)

	page := r.AwaitQuiet(spent).WantText("Unavailable. No attempts are left")
	faulty.SettleForm(page, "resend").Submit().Want(http.StatusConflict)
	r.WantUnknown(spent)
	r.WantCounts(spent, 2, 0)
}

func TestSettlementFromAnOutdatedPageIsRefused(t *testing.T) {
	t.Parallel()
	r := faulty.Start(t, faulty.Config("4s", faulty.IdempotencyKey, faulty.SlowRetries))
	op := r.Submit("outdated", harness.Drop, harness.StoreThenDrop)
	r.Helper.Await("outdated", "unknown")
	early := r.Operator.Open(op)
	beforeResend := r.AwaitQuiet(op)
	if early.Has(`[value="not_applied"][disabled]`) { // Only a machine that stalled for the whole quiet time draws it later.
		faulty.SettleForm(early, "not_applied").Submit().Want(http.StatusConflict).WantText("drawn while the request could still land")
	}

	r.Reconcile(op)
	r.Helper.AwaitThat("outdated", func(op harness.Operation) bool { return op.Attempts.Used == 2 && op.State == "unknown" })
	for _, outcome := range []string{"not_applied", "resend", "applied", "abandon"} {
		faulty.SettleForm(beforeResend, outcome).Submit().Want(http.StatusConflict).WantText("Another attempt was made")
	}
	r.WantUnknown(op)
	r.WantCounts(op, 2, 1)
}

func TestOnlyAnOperatorReconcilesOrSettles(t *testing.T) {
	t.Parallel()
	r := faulty.Start(t, faulty.Config("1h", faulty.Lookup(faulty.MatchMarker), faulty.SlowRetries))
	r.Helper = r.Helper.For(r.UserToken(harness.Requester))
	op := r.Submit("guarded", harness.StoreThenDrop)
	r.Helper.Await("guarded", "unknown")
	page := r.Operator.Open(op).WantText("A lookup in ", "an operator is asked")

	for _, visitor := range []*harness.Visitor{r.SignIn(harness.Auditor), r.SignIn(harness.Requester)} {
		own := visitor.Open(op).WantText("Only an operator can reconcile or settle it.")
		if own.Offers("settle") || own.Offers("reconcile") {
			t.Errorf("an operator's forms were offered: %s", own.Text())
		}
		// The sign-out form has the visitor's own CSRF token, so it is the role that is refused.
		for _, form := range []*harness.Form{page.Form("reconcile"), faulty.SettleForm(page, "applied")} {
			for name, values := range own.FormAt(`form[action^="/auth/"]`).Fields {
				form.Fields[name] = values
			}
			form.SubmitAs(visitor).Want(http.StatusForbidden).WantText("Only an operator may do this.")
		}
	}
	r.WantUnknown(op)
	if reads := r.Target.Reads(); len(reads) > 0 || slices.Contains(r.Events(op), "reconcile_requested") {
		t.Errorf("a refused request led to %v and %+v", r.Events(op), reads)
	}

	r.Reconcile(op)
	r.Helper.Await("guarded", "succeeded")
	r.WantCounts(op, 1, 1)
}

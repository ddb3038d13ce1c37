package recipes_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/expect"
	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/vendors"
)

func TestStripeRecipeAsksForApprovalsByAmountAndCurrency(t *testing.T) {
	t.Parallel()
	s := vendors.StartStripe(t)
	for _, c := range []struct {
		charge, currency      string
		earlier, amount, need int
		summary               string
	}{
		{"ch_small", "usd", 0, 4999, 0, ""},
		{"ch_fifty", "usd", 0, 5000, 1, "Refund $50.00 of ch_fifty"},
		{"ch_under", "usd", 0, 99999, 1, "Refund $999.99 of ch_under"},
		{"ch_split", "usd", 4999, 1, 1, "Refund $0.01 of ch_split"},
		{"ch_pounds", "gbp", 0, 4999, 2, "Refund £49.99 of ch_pounds"},
		{"ch_yen", "jpy", 0, 4999, 2, "Refund ¥4,999 of ch_yen"},
		{"ch_large", "usd", 0, 100000, 2, "Refund $1,000.00 of ch_large"},
	} {
		s.Locked(func() {
			s.Charges[c.charge] = &vendors.StripeCharge{Currency: c.currency, Amount: 200000, Captured: 200000, Refunded: c.earlier}
		})
		op := s.Helper.Create(c.charge, "refund_charge", vendors.RefundParams(c.charge, c.amount, c.currency))
		if op.Approvals.Need != c.need {
			t.Errorf("%s needs %d approvals, want %d", c.charge, op.Approvals.Need, c.need)
		}
		if c.need > 0 {
			s.Approver.Open(op).WantText(c.summary)
		}
	}
	s.WantResult("ch_small", "amount", "4999")
	s.Approver.Approve(s.Helper.Get("ch_large"))
	s.System.SignIn(harness.SecondApprover).Approve(s.Helper.Await("ch_large", "pending"))
	s.WantResult("ch_large", "amount", "100000")
	s.WantCounts(&s.Refunds, 2, 2)
}

func TestStripeRecipeRefusesWhatTheChargeDoesNotAllow(t *testing.T) {
	t.Parallel()
	s := vendors.StartStripe(t)
	s.Locked(func() {
		s.Charges["ch_part"] = &vendors.StripeCharge{Currency: "usd", Amount: 9000, Captured: 3000, Refunded: 1000}
		s.Charges["ch_disputed"] = &vendors.StripeCharge{Currency: "usd", Amount: 9000, Captured: 9000, Disputed: true}
	})
	for message, params := range map[string]harness.Params{
		"more than is left": vendors.RefundParams("ch_part", 2001, "usd"),
		"another currency":  vendors.RefundParams("ch_part", 100, "jpy"),
		"is disputed":       vendors.RefundParams("ch_disputed", 100, "usd"),
	} {
		reply := s.Helper.Submit("refused", "refund_charge", params)
		if !strings.Contains(reply.Body, "condition_failed") || !strings.Contains(reply.Body, message) {
			t.Errorf("want a refusal that says %q, got %s", message, reply)
		}
	}
	s.Helper.Create("rest", "refund_charge", vendors.RefundParams("ch_part", 2000, "usd"))
	s.WantResult("rest", "amount", "2000")
	s.WantCounts(&s.Refunds, 1, 1)
}

func TestStripeRecipeAsksAgainWhenTheChargeWasRefundedMeanwhile(t *testing.T) {
	t.Parallel()
	s := vendors.StartStripe(t)
	op := s.Helper.Create("late", "refund_charge", vendors.RefundParams("ch_1", 6000, "usd"))
	form := s.Approver.Open(op).Form("approve")
	s.Locked(func() { s.Store("ch_1", 6000, nil) })
	form.Submit()
	s.Helper.AwaitThat("late", func(op harness.Operation) bool { return op.Revision == 2 && op.State == "pending" })
	s.WantCounts(&s.Refunds, 0, 1)
}

func TestStripeRecipeFindsALostRefundOnALaterPage(t *testing.T) {
	t.Parallel()
	s := vendors.StartStripe(t)
	s.Refund("lost", harness.StoreThen(func(x *harness.Exchange) {
		s.Locked(func() {
			s.Store("ch_1", 1250, nil)
			s.Store("ch_1", 1250, harness.Params{})
		})
		harness.Drop(x)
	}))
	s.WantResult("lost", "id", "re_1")
	s.WantCounts(&s.Refunds, 1, 3)
}

func TestStripeRecipeWaitsOutAnAnswerThatSettlesNothing(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]*vendors.StripeAnswer{
		"a stored 500": vendors.StripeError(http.StatusInternalServerError, "false", "Something went wrong."),
		"a key in use": vendors.StripeError(http.StatusConflict, "true", "Another request is using this key."),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := vendors.StartStripe(t, "    idempotency:", "    budget: {backoff: 100ms}\n    idempotency:")
			s.Locked(func() { s.Stall = answer })
			s.Refund("stalled", harness.StoreThenDrop)
			s.Helper.AwaitThat("stalled", func(op harness.Operation) bool { return op.State == "unknown" && op.Attempts.Used == 3 })
			s.WantCounts(&s.Refunds, 3, 0)
			expect.ExactResend(t, s.Writes()[0], s.Writes()[2])
			s.Locked(func() { s.Finish() })
			s.WantResult("stalled", "id", "re_1")
			s.WantCounts(&s.Refunds, 3, 1)
		})
	}
}

func TestStripeRecipeTellsARefusalFromAnInvitationToRetry(t *testing.T) {
	t.Parallel()
	s := vendors.StartStripe(t)
	const body = `{"error": {"message": "The refund was declined."}}`
	s.Refund("declined", harness.Respond(http.StatusPaymentRequired, body, "Stripe-Should-Retry", "false"))
	if op := s.Helper.Await("declined", "failed"); !strings.Contains(op.Error.Message, "The refund was declined.") {
		t.Errorf("the agent is not told why: %+v", op.Error)
	}
	s.WantCounts(&s.Refunds, 1, 0)

	s.Refund("invited", harness.Respond(http.StatusBadRequest, body, "Stripe-Should-Retry", "true"))
	s.WantResult("invited", "id", "re_1")
	expect.ExactResend(t, s.Writes()[1], s.Writes()[2])

	reworded := vendors.RefundParams("ch_1", 1250, "usd")
	reworded["reason"] = "duplicate"
	s.Helper.Submit("reworded", "refund_charge", reworded).WantProblem(http.StatusConflict, "already_taken")

	s.OnWrite(harness.Status(http.StatusTooManyRequests, "Stripe-Should-Retry", "true"))
	s.Helper.Create("locked", "refund_charge", vendors.RefundParams("ch_1", 900, "usd"))
	s.WantResult("locked", "id", "re_2")
	s.WantCounts(&s.Refunds, 5, 2)
}

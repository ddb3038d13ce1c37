//go:build recipes

package recipes_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/expect"
	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/programs"
	"github.com/countersign/countersign/e2e/internal/recipe"
)

// stripe-mock checks each request against Stripe's description, and answers with its fixtures. It keeps nothing.
func TestPublishedMockOfStripeAcceptsEveryRequest(t *testing.T) {
	t.Parallel()
	addr := harness.FreeAddr(t)
	mock := awaitListening(t, addr, programs.NewOwnHome(t).Start(installed(t, "stripe-mock"), "-http-addr", addr, "-https-addr", harness.FreeAddr(t)))
	front := recipe.Front(t, mock)
	// The fixture of a charge has captured nothing, so there would be nothing to refund.
	front.Always(func(r harness.Request) bool { return strings.HasPrefix(r.Path, "/v1/charges/") }, wantAccepted(t, func(x *harness.Exchange) {
		var charge harness.Params
		_ = json.Unmarshal(x.Process().Body.Bytes(), &charge)
		if charge["amount_captured"] == nil {
			t.Errorf("a charge has no amount_captured: %v", charge)
			return
		}
		charge["amount_captured"] = 4000
		harness.Respond(http.StatusOK, asJSON(charge))(x)
	}))
	front.Always(anyRequest, wantAccepted(t, harness.Answer))
	variables := map[string]string{"STRIPE_URL": front.URL, "STRIPE_TOKEN": "sk_test_123"}
	sys := recipe.Serve(t, "stripe", variables)
	agent := sys.Agent("helper")

	front.OnWrite(wantAccepted(t, harness.Drop))
	agent.Create("lost", "refund_charge", harness.Params{"charge": "ch_1", "amount": 100, "currency": "usd", "reason": "duplicate"})
	done := agent.Await("lost", "succeeded")
	if !strings.HasPrefix(done.ResultField("id"), "re_") || done.ResultField("amount") != "100" || done.ResultField("status") != "succeeded" {
		t.Errorf("the result is %v, want the fixture's refund", done.Result)
	}
	if events := sys.Events(done); count(events, "lookup_miss") != 1 {
		t.Errorf("the events are %v, want the fixture's list read as a miss", events)
	}
	expect.ExactResend(t, front.Writes()[0], front.Writes()[1])

	// The mock is no rubber stamp.
	front.OnWrite(harness.Answer)
	wrong := recipe.New(t, "stripe", variables, `reason: "{{ params.?reason }}"`, `cause: duplicate`)
	wantDrill(t, wrong.Command("drill", "refund_charge", "--params", `{"charge": "ch_1", "amount": 100, "currency": "usd"}`, "--yes"), false, "Request validation error")
}

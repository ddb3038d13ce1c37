package signin_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestOIDCProviderVouchesForAGiverAfterTheirSignInHasEnded(t *testing.T) {
	t.Parallel()
	sys := harness.New(t, configWith("scopes: [openid, email, groups], user_audiences: [assistant], max_age: 1m,"))
	sys.Env["OIDC_ISSUER"] = startOIDCProvider(t, sys.URL, startCallback(t))
	sys.Serve()
	op := sys.Agent("helper").Create("op-1", "note", noteParams)
	signIn := func(name string) *harness.Visitor {
		visitor := sys.Visitor()
		consent := visitor.Get("/").Follow().FormAt("form").Set("login", name).Set("password", "any").Submit().Follow()
		consent.FormAt("form").Submit().Follow().Want(http.StatusOK)
		return visitor
	}
	giver, lastDay := signIn("approver"), time.Now().AddDate(0, 0, 7).Format(time.DateOnly)
	away := giver.Get("/away").FormAt(`form[action="/away"]`).Set("cover", "deputy@example.com").Set("new_address", "deputy@example.com").Set("until", lastDay).Submit().Follow()
	giver.Get(away.Find(`a[href*="lasting"]`).AttrOr("href", "")).Follow().FormAt("form").Submit().Follow().WantText("is asked regularly")

	sys.Advance(2 * time.Minute)
	harness.Eventually(t, "the provider to be asked", func() bool {
		return sys.Count(`SELECT count(*) FROM people WHERE vouched_until > statement_timestamp()`) == 1
	})

	signIn("deputy").Approve(op)
	harness.Eventually(t, "the ticket", func() bool { return len(sys.Target.Tickets()) > 0 })
	sys.Target.Expect(1, 1)
}

package signin_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// startVendor serves a discovery document that lists Google's claims, and a sign-out that is as strict as Cognito's.
func startVendor(t *testing.T, allowedSignOut string) string {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	mux.HandleFunc("/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"issuer": %[1]q, "authorization_endpoint": "%[1]s/authorize", "end_session_endpoint": "%[1]s/logout",
			"claims_supported": ["aud", "email", "exp", "iat", "iss", "sub"]}`, server.URL)
	})
	mux.HandleFunc("/logout", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("client_id") != harness.ClientID || r.FormValue("logout_uri") != allowedSignOut {
			http.Error(w, "Required parameters missing", http.StatusBadRequest)
			return
		}
		http.Redirect(w, r, allowedSignOut, http.StatusFound)
	})
	return server.URL
}

func TestSignOutAndFreshAtProvidersThatDepartFromTheStandard(t *testing.T) {
	t.Parallel()
	sys := harness.New(t, needingFresh("", "5m"))
	sys.Env["OIDC_ISSUER"] = startVendor(t, sys.URL+"/auth/signed-out")
	sys.Serve()
	visitor := sys.Visitor()

	onward := visitor.Post("/auth/logout", nil).Follow().Header.Get("Refresh")
	if back := visitor.Get(strings.TrimPrefix(onward, "0; url=")).Follow().WantText("You are signed out"); back.Header.Get("Refresh") != "" {
		t.Error("the sign-out goes round again")
	}
	asked, _ := url.Parse(visitor.Get("/auth/login?max_age=300").Header.Get("Location"))
	if !strings.Contains(asked.Query().Get("claims"), `"auth_time":{"essential":true}`) {
		t.Errorf("auth_time is not asked for as Google wants: %s", asked)
	}

	wantWarning := func(phrase string, args ...string) {
		t.Helper()
		check := sys.Command(args...)
		check.Succeeds()
		if !strings.Contains(check.Log(), phrase) {
			t.Errorf("check does not say %q: %s", phrase, check.Log())
		}
	}
	wantWarning("does not list auth_time", "check")
	sys.Env["OIDC_ISSUER"] = "https://accounts.google.com"
	wantWarning("Google cannot be made to ask for a new sign-in", "check", "--offline")
	sys.Env["OIDC_ISSUER"] = "https://cognito-idp.eu-west-1.amazonaws.com/eu-west-1_example"
	wantWarning(sys.URL+"/auth/signed-out to the app client's allowed sign-out URLs", "check", "--offline")
}

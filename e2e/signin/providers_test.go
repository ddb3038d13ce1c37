package signin_test

import (
	"bytes"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"testing"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/countersign/countersign/e2e/internal/gitea"
	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/programs"
)

func TestSignInAndTokensFromOIDCProvider(t *testing.T) {
	t.Parallel()
	const api = "urn:example:assistant"
	sys := harness.New(t, configWith(`scopes: [openid, email, groups], user_audiences: [assistant, "`+api+`"],`))
	callback := startCallback(t)
	issuer := startOIDCProvider(t, sys.URL, callback)
	sys.Env["OIDC_ISSUER"] = issuer
	sys.Serve()
	endpoint := discoverEndpoint(t, issuer)
	machine := func(client, resource string) string {
		config := clientcredentials.Config{ClientID: client, ClientSecret: harness.ClientSecret, TokenURL: endpoint.TokenURL, EndpointParams: url.Values{"resource": {resource}}}
		token, err := config.Token(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return token.AccessToken
	}
	signIn := func(account, address string) *harness.Page {
		login := sys.Visitor().Get(address).Follow().FormAt("form").Set("login", account).Set("password", "any")
		return login.Submit().Follow().FormAt("form").Submit().Follow().Want(http.StatusOK)
	}
	assistant := oauth2.Config{ClientID: "assistant", ClientSecret: harness.ClientSecret, Endpoint: endpoint, RedirectURL: callback, Scopes: []string{"openid", "tickets"}}
	access, id := codeFlow(t, assistant, func(address string) *harness.Page { return signIn("requester", address+"&resource="+api) })
	agent := harness.NewAgent(t, sys.URL, machine("helper-client", sys.URL))

	wantRefused(t, "another client", harness.NewAgent(t, sys.URL, machine("other-client", sys.URL)))
	wantRefused(t, "another resource", harness.NewAgent(t, sys.URL, machine("helper-client", api)))
	wantRefused(t, "a client as a user", agent.For(machine("other-client", api)))
	wantRefused(t, "a user as an agent", harness.NewAgent(t, sys.URL, access))
	op := agent.For(access).Create("op-1", "note", noteParams)
	agent.For(id).Submit("op-1", "note", noteParams).Want(http.StatusOK)

	if signIn("requester", op.URL).WantText("Printer").Offers("approve") {
		t.Error("the requester may approve")
	}
	// This provider gives groups only at userinfo.
	signIn("approver", op.URL).Form("approve").Submit().Want(http.StatusSeeOther)
	agent.For(access).Await("op-1", "succeeded")
	sys.Target.Expect(1, 1)
}

func TestGiteasIDTokenNamesAUserAndNoneOfItsTokensAnAgent(t *testing.T) {
	t.Parallel()
	forge, callback := gitea.Start(t), startCallback(t)
	forge.CreateUser("requester")
	forge.CreateOrg("support")
	forge.CreateTeam("support", "staff", "requester")
	app, endpoint := forge.CreateApplication("Assistant", callback), discoverEndpoint(t, forge.Issuer())
	assistant := oauth2.Config{ClientID: app.ClientID, ClientSecret: app.ClientSecret, Endpoint: endpoint, RedirectURL: callback, Scopes: []string{"openid", "email", "groups"}}
	access, id := codeFlow(t, assistant, func(address string) *harness.Page {
		login := harness.NewVisitor(t, forge.URL).Get(address).Follow().FormAt(`form[action$="/user/login"]`)
		return login.Set("user_name", "requester").Set("password", gitea.Password).Submit().Follow().FormAt("#authorize-app").Submit().Follow()
	})
	sys := harness.New(t, harness.Edit(configWith(`user_audiences: ["`+app.ClientID+`"],`), `"staff" in`, `"support:staff" in`))
	sys.Env["OIDC_ISSUER"] = forge.Issuer()
	sys.Serve()
	agent := sys.Agent("helper")

	if op := agent.For(id).Create("op-1", "staff_note", noteParams); op.State != "pending" {
		t.Errorf("the operation is %+v", op)
	}
	wantRefused(t, "the access token as a user", agent.For(access))
	wantRefused(t, "the access token as an agent", harness.NewAgent(t, sys.URL, access))
	wantRefused(t, "the ID token as an agent", harness.NewAgent(t, sys.URL, id))

	machine := clientcredentials.Config{ClientID: app.ClientID, ClientSecret: app.ClientSecret, TokenURL: endpoint.TokenURL}
	_, err := machine.Token(t.Context())
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); !ok || refusal.ErrorCode != "unsupported_grant_type" {
		t.Errorf("Gitea may now issue agents' tokens: client credentials gave %v", err)
	}
}

// startCallback is where a provider sends the users of an agent's own application.
func startCallback(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(server.Close)
	return server.URL + "/callback"
}

func discoverEndpoint(t *testing.T, issuer string) oauth2.Endpoint {
	t.Helper()
	provider, err := oidc.NewProvider(t.Context(), issuer)
	if err != nil {
		t.Fatal(err)
	}
	return provider.Endpoint()
}

// codeFlow gets a person's tokens as an agent's application would. signIn returns the callback's page.
func codeFlow(t *testing.T, client oauth2.Config, signIn func(address string) *harness.Page) (access, id string) {
	t.Helper()
	verifier := oauth2.GenerateVerifier()
	back, err := url.Parse(signIn(client.AuthCodeURL("state", oauth2.S256ChallengeOption(verifier))).URL)
	if err != nil {
		t.Fatal(err)
	}
	token, err := client.Exchange(t.Context(), back.Query().Get("code"), oauth2.VerifierOption(verifier))
	if err != nil {
		t.Fatalf("after %s: %v", back, err)
	}
	return token.AccessToken, token.Extra("id_token").(string)
}

func startOIDCProvider(t *testing.T, baseURL, callback string) (issuer string) {
	t.Helper()
	if _, err := os.Stat("../node/node_modules/oidc-provider"); err != nil {
		programs.Missing(t, "oidc-provider")
	}
	var output bytes.Buffer
	addr := harness.FreeAddr(t)
	cmd := exec.Command(programs.Find(t, "node"), "../node/provider.js", addr, baseURL, harness.ClientSecret, callback)
	cmd.Stdout, cmd.Stderr = &output, &output
	lifeline, err := cmd.StdinPipe()
	err = errors.Join(err, cmd.Start())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(lifeline.Close(), cmd.Wait()); t.Failed() {
			t.Logf("oidc-provider (%v):\n%s", err, &output)
		}
	})
	issuer = "http://" + addr
	harness.Eventually(t, "oidc-provider to listen", func() bool { return harness.Get(t, issuer+"/jwks").Status == http.StatusOK })
	return issuer
}

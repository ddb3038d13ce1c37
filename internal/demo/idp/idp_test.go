package idp_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/countersign/countersign/internal/demo/idp"
)

const (
	callback = "http://127.0.0.1/callback"
	verifier = "a-verifier-of-at-least-forty-three-characters"
)

type client struct {
	*testing.T
	idp      *idp.Provider
	provider *oidc.Provider
	config   oauth2.Config
}

func start(t *testing.T) *client {
	t.Helper()
	p, err := idp.Start(idp.Options{
		ClientID: "app", ClientSecret: "s3cret/+", RedirectURIs: []string{callback},
		Personas: []idp.Persona{{Subject: "approver", Name: "Approver", Groups: []string{"leads"}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Close() })
	provider, err := oidc.NewProvider(t.Context(), p.Issuer())
	if err != nil {
		t.Fatal(err)
	}
	return &client{t, p, provider, oauth2.Config{
		ClientID: "app", ClientSecret: "s3cret/+", RedirectURL: callback,
		Endpoint: provider.Endpoint(), Scopes: []string{"openid"},
	}}
}

// code picks the persona, and returns the code or "" if the provider refuses.
func (c *client) code(options ...oauth2.AuthCodeOption) string {
	c.Helper()
	browser := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := browser.PostForm(c.config.AuthCodeURL("state", options...), url.Values{"persona": {"approver"}})
	if err != nil {
		c.Fatal(err)
	}
	_ = response.Body.Close()
	back, err := response.Location()
	if err != nil {
		return ""
	}
	return back.Query().Get("code")
}

func (c *client) signIn() (*oauth2.Token, *oidc.IDToken) {
	c.Helper()
	code := c.code(oauth2.S256ChallengeOption(verifier), oidc.Nonce("once"))
	token, err := c.config.Exchange(c.Context(), code, oauth2.VerifierOption(verifier))
	if err != nil {
		c.Fatal(err)
	}
	raw, _ := token.Extra("id_token").(string)
	id, err := c.provider.Verifier(&oidc.Config{ClientID: "app"}).Verify(c.Context(), raw)
	if err != nil {
		c.Fatal(err)
	}
	return token, id
}

func (c *client) groups(from interface{ Claims(any) error }) []string {
	c.Helper()
	var claims struct{ Groups []string }
	if err := from.Claims(&claims); err != nil {
		c.Fatal(err)
	}
	return claims.Groups
}

func TestCodeFlowGivesAVerifiableIdentity(t *testing.T) {
	c := start(t)
	_, id := c.signIn()
	if id.Subject != "approver" || id.Nonce != "once" || !slices.Equal(c.groups(id), []string{"leads"}) {
		t.Errorf("subject %q, nonce %q, groups %q", id.Subject, id.Nonce, c.groups(id))
	}
}

func TestOmittedGroupsAreStillInUserinfo(t *testing.T) {
	c := start(t)
	c.idp.OmitsGroups.Store(true)
	token, id := c.signIn()
	info, err := c.provider.UserInfo(t.Context(), oauth2.StaticTokenSource(token))
	if err != nil {
		t.Fatal(err)
	}
	if c.groups(id) != nil || !slices.Equal(c.groups(info), []string{"leads"}) {
		t.Errorf("groups are %q in the ID token and %q in userinfo", c.groups(id), c.groups(info))
	}
	if _, err := c.provider.UserInfo(t.Context(), oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "other"})); err == nil {
		t.Error("userinfo took a token that was never issued")
	}
}

func TestAuthorizationNeedsPKCEAndARegisteredRedirect(t *testing.T) {
	c := start(t)
	if c.code() != "" {
		t.Error("got a code without PKCE")
	}
	c.config.RedirectURL += "/other"
	if c.code(oauth2.S256ChallengeOption(verifier)) != "" {
		t.Error("got a code for an unregistered redirect URI")
	}
}

func TestExchangeRefusesAnyMismatch(t *testing.T) {
	for name, tc := range map[string]struct {
		secret, redirect, verifier, want string
		spent                            bool
	}{
		"secret":   {"other", callback, verifier, "invalid_client", false},
		"redirect": {"s3cret/+", callback + "/other", verifier, "invalid_grant", false},
		"verifier": {"s3cret/+", callback, verifier + "x", "invalid_grant", false},
		"reuse":    {"s3cret/+", callback, verifier, "invalid_grant", true},
	} {
		t.Run(name, func(t *testing.T) {
			c := start(t)
			code := c.code(oauth2.S256ChallengeOption(verifier))
			if tc.spent {
				if _, err := c.config.Exchange(t.Context(), code, oauth2.VerifierOption(verifier)); err != nil {
					t.Fatal(err)
				}
			}
			c.config.ClientSecret, c.config.RedirectURL = tc.secret, tc.redirect
			_, err := c.config.Exchange(t.Context(), code, oauth2.VerifierOption(tc.verifier))
			if err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want %s", err, tc.want)
			}
		})
	}
}

func TestRotationWithdrawsTheOldKey(t *testing.T) {
	c := start(t)
	old, err := c.idp.Mint(map[string]any{"sub": "agent", "aud": "app"})
	if err != nil {
		t.Fatal(err)
	}
	if err := c.idp.RotateKey(); err != nil {
		t.Fatal(err)
	}
	c.signIn()
	if _, err := c.provider.Verifier(&oidc.Config{ClientID: "app"}).Verify(t.Context(), old); err == nil {
		t.Error("a token signed with the withdrawn key verifies")
	}
}

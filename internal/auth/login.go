package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/tokens"
)

// CallbackPath is where the provider sends the browser back.
const CallbackPath = "/auth/callback"

// Login holds the secrets of one authorization code flow. The browser keeps them in a
// cookie, so an unfinished sign-in stores nothing on the server.
type Login struct {
	State, Nonce, Verifier string
	// IsForFreshness is set if the provider was asked for a recent sign-in, and so must say when that was.
	IsForFreshness bool
	// IsLasting is set if it was asked for a refresh token that outlasts the person's session.
	IsLasting bool
}

// Demands are what a sign-in requires of the provider, beyond the person's identity.
type Demands struct {
	// MustAsk forces a new sign-in at the provider. A MaxAge above zero forces one if the last is older than that.
	MustAsk bool
	MaxAge  time.Duration
	// Lasting asks for a refresh token that outlasts that session.
	Lasting bool
}

type Proof struct {
	identity.Person
	// At is when the person proved who they are. It is zero if the provider did not say.
	At time.Time
	// IDToken is kept for the sign-out.
	IDToken string
	// RefreshToken is kept in case they give a grant or a cover. It may be empty.
	RefreshToken string
}

// BeginLogin starts the code flow, and returns where to send the browser.
func (p *Provider) BeginLogin(demands Demands) (Login, string, error) {
	discovered, err := p.discover()
	if err != nil {
		return Login{}, "", err
	}
	login := Login{
		State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(),
		IsForFreshness: demands.MaxAge > 0, IsLasting: demands.Lasting,
	}
	client := p.oauth(discovered, oauth2.AuthStyleAutoDetect)
	offersOffline := slices.Contains(discovered.Scopes, oidc.ScopeOfflineAccess)
	if demands.Lasting && offersOffline && !slices.Contains(client.Scopes, oidc.ScopeOfflineAccess) {
		client.Scopes = append(slices.Clip(client.Scopes), oidc.ScopeOfflineAccess)
	}
	options := append(p.optionsFor(demands), oidc.Nonce(login.Nonce), oauth2.S256ChallengeOption(login.Verifier))
	return login, client.AuthCodeURL(login.State, options...), nil
}

// optionsFor also has the forms that Google needs. It knows neither prompt=login, max_age nor the scope offline_access.
func (p *Provider) optionsFor(demands Demands) (options []oauth2.AuthCodeOption) {
	var prompts []string
	if demands.MustAsk && p.config.IsIssuer(googleIssuer) {
		prompts = append(prompts, "select_account")
	} else if demands.MustAsk {
		prompts = append(prompts, "login")
	}
	if demands.Lasting {
		prompts = append(prompts, "consent")
		options = append(options, oauth2.AccessTypeOffline)
	}
	if len(prompts) > 0 {
		options = append(options, oauth2.SetAuthURLParam("prompt", strings.Join(prompts, " ")))
	}
	if demands.MaxAge > 0 {
		options = append(options, oauth2.SetAuthURLParam("max_age", strconv.Itoa(int(demands.MaxAge.Seconds()))),
			oauth2.SetAuthURLParam("claims", `{"id_token":{"auth_time":{"essential":true}}}`))
	}
	return options
}

// FinishLogin trades the code for the person who signed in.
func (p *Provider) FinishLogin(ctx context.Context, login Login, code string) (Proof, error) {
	discovered, err := p.discover()
	if err != nil {
		return Proof{}, err
	}
	if !p.exchanges.TryAcquire(1) {
		return Proof{}, fault.New(fault.RateLimited, msg.TooManySignIns)
	}
	defer p.exchanges.Release(1)
	ctx = oidc.ClientContext(ctx, p.client)
	granted, err := p.endpoint.Ask(func(style oauth2.AuthStyle) (*oauth2.Token, error) {
		return p.oauth(discovered, style).Exchange(ctx, code, oauth2.VerifierOption(login.Verifier))
	})
	refusal, isAnswer := errors.AsType[*oauth2.RetrieveError](err)
	if isAnswer && !tokens.IsTemporary(refusal.Response.StatusCode) {
		return Proof{}, exchangeRefused(refusal)
	} else if err != nil {
		return Proof{}, providerDown(err)
	}
	raw, _ := granted.Extra("id_token").(string)
	id, err := p.verify(ctx, raw, "ID token")
	if err != nil {
		return Proof{}, err
	}
	if err := p.checkIDToken(id, login); err != nil {
		return Proof{}, err
	}
	person := p.completeFromUserInfo(ctx, discovered, granted, id)
	refreshToken := lastingToken(granted, login)
	return Proof{Person: person, At: id.claims.authTime(), IDToken: raw, RefreshToken: refreshToken}, nil
}

// lastingToken returns the refresh token of a sign-in, unless it ends with the person's session at the provider.
// Keycloak gives such a token to every sign-in, with its lifetime.
func lastingToken(granted *oauth2.Token, login Login) string {
	lifetime, _ := granted.Extra("refresh_expires_in").(float64)
	if lifetime > 0 && !login.IsLasting {
		return ""
	}
	return granted.RefreshToken
}

func exchangeRefused(refusal *oauth2.RetrieveError) error {
	why := msg.ExchangeRefused(cmp.Or(refusal.ErrorCode, refusal.Response.Status))
	if refusal.ErrorCode == "invalid_client" || refusal.ErrorCode == "unauthorized_client" {
		why = why.Then(msg.ClientMayBeWrong)
	}
	return fault.New(fault.Unauthenticated, why)
}

// checkIDToken makes the checks of OIDC Core 3.1.3.7 that go-oidc leaves to us.
func (p *Provider) checkIDToken(id *token, login Login) error {
	switch {
	case !p.isOurs(id):
		return fault.New(fault.Unauthenticated, msg.TokenOfOtherClient)
	case login.Nonce == "" || id.Nonce != login.Nonce:
		return fault.New(fault.Unauthenticated, msg.TokenOfOtherSignIn)
	case login.IsForFreshness && id.claims.authTime().IsZero():
		return fault.New(fault.Unauthenticated, msg.TokenHasNoAuthTime)
	}
	return nil
}

// isOurs reports whether an ID token was issued to our client.
func (p *Provider) isOurs(id *token) bool {
	party := id.claims.text("azp")
	return id.isForAny(p.config.ClientID) && (party == "" || party == p.config.ClientID)
}

// completeFromUserInfo fetches what some providers leave out of the ID token: groups, email and email_verified.
func (p *Provider) completeFromUserInfo(
	ctx context.Context, discovered *discovery, granted *oauth2.Token, id *token,
) identity.Person {
	person := id.user.Person
	_, hasGroups := id.claims.groups(p.config.GroupsClaim)
	saysIfVerified := id.claims["email_verified"] != nil
	if hasGroups && person.Email != "" && saysIfVerified || discovered.UserInfoEndpoint() == "" {
		return person
	}
	more, ok := userInfo(ctx, discovered, granted, person.Subject)
	if !ok { // The sign-in goes on with only what the ID token grants.
		person.GroupsUnread = !hasGroups
		return person
	}
	extra := more.person(person.Issuer, p.config.GroupsClaim)
	if _, sent := more.groups(p.config.GroupsClaim); sent && !hasGroups {
		person.Groups, person.GroupsWithheld = extra.Groups, false
	}
	if person.Email == "" {
		person.Email, person.EmailVerified = extra.Email, extra.EmailVerified
	} else if !saysIfVerified && identity.NormalizeAddress(extra.Email) == identity.NormalizeAddress(person.Email) {
		person.EmailVerified = extra.EmailVerified
	}
	person.Name = cmp.Or(person.Name, extra.Name)
	return person
}

// userInfo returns the claims from the userinfo endpoint, if they can be read and are about subject.
func userInfo(ctx context.Context, discovered *discovery, granted *oauth2.Token, subject string) (claims, bool) {
	info, err := discovered.UserInfo(ctx, oauth2.StaticTokenSource(granted))
	if err != nil || info.Subject != subject {
		return nil, false
	}
	read, _, err := readClaims(info.Claims)
	return read, err == nil
}

func (p *Provider) oauth(discovered *discovery, style oauth2.AuthStyle) *oauth2.Config {
	scopes := p.config.Scopes
	if !slices.Contains(scopes, oidc.ScopeOpenID) {
		scopes = append([]string{oidc.ScopeOpenID}, scopes...)
	}
	endpoint := discovered.Endpoint()
	endpoint.AuthStyle = style
	return &oauth2.Config{
		ClientID: p.config.ClientID, ClientSecret: p.config.ClientSecret,
		Endpoint: endpoint, RedirectURL: p.baseURL + CallbackPath, Scopes: scopes,
	}
}

const SignedOutPath = "/auth/signed-out"

// maxTokenHint keeps the address of a sign-out within what proxies accept.
// Without the hint, a provider asks the person to confirm.
const maxTokenHint = 3500

// EndSessionURL returns the provider's sign-out address, or "" if it has none or cannot be reached.
//
// It names no post_logout_redirect_uri, since a provider refuses one that was not registered.
// Amazon Cognito requires a logout_uri in its place, which other providers ignore.
func (p *Provider) EndSessionURL(idToken string) string {
	discovered, err := p.discover()
	if err != nil {
		return ""
	}
	address, err := url.Parse(discovered.EndSession)
	if err != nil || address.Scheme != "https" && address.Scheme != "http" {
		return ""
	}
	query := address.Query()
	query.Set("client_id", p.config.ClientID)
	query.Set("logout_uri", p.baseURL+SignedOutPath)
	if idToken != "" && len(idToken) <= maxTokenHint {
		query.Set("id_token_hint", idToken)
	}
	address.RawQuery = query.Encode()
	return address.String()
}

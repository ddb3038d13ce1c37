// Package idp is a small OpenID Connect provider for the demo and the tests.
//
// It asks for no password: whoever reaches it may be any persona. So it listens on loopback only.
// Towards its one client it is as strict as a real provider: PKCE with S256, a client secret,
// registered redirect URIs and single-use codes.
package idp

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/countersign/countersign/internal/demo/site"
)

// Options describe the provider's one client and the people who can sign in to it.
type Options struct {
	ClientID     string
	ClientSecret string
	RedirectURIs []string
	Personas     []Persona
	// Language is that of the sign-in page and of the personas' names. Without one, they are as written.
	Language *site.Language
}

// Provider is a running provider. Its methods are safe for concurrent use.
type Provider struct {
	// OmitsGroups leaves the groups claim out of ID tokens. Userinfo still gives it.
	OmitsGroups atomic.Bool
	// RefusesUserInfo makes userinfo refuse every token.
	RefusesUserInfo atomic.Bool
	// IsDown makes every request fail with 503.
	IsDown atomic.Bool
	// OffersRefresh gives a refresh token to each sign-in that asks for offline_access. Each use replaces it.
	OffersRefresh atomic.Bool

	options Options
	server  *httptest.Server
	key     atomic.Pointer[jose.JSONWebKey]

	mu sync.Mutex
	// grants has the codes and the tokens that were issued, by their secret.
	grants map[string]grant
	// groups has those that have changed, by subject.
	groups map[string][]string
}

// Start serves a provider on a free loopback port until Close.
func Start(options Options) (*Provider, error) {
	p := &Provider{options: options, groups: map[string][]string{}, grants: map[string]grant{}}
	if err := p.RotateKey(); err != nil {
		return nil, err
	}
	p.server = site.Serve(p.routes())
	return p, nil
}

// Issuer is the provider's URL, with no trailing slash.
func (p *Provider) Issuer() string { return p.server.URL }

func (p *Provider) Close() error { return p.server.Config.Close() }

func (p *Provider) SetGroups(subject string, groups ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.groups[subject] = groups
}

// RevokeRefreshTokens ends a persona's, as disabling their account would.
func (p *Provider) RevokeRefreshTokens(subject string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.grants, func(_ string, g grant) bool {
		return g.kind == refreshGrant && g.persona.Subject == subject
	})
}

// RefreshTokens returns those that are good now.
func (p *Provider) RefreshTokens() (tokens []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for secret, g := range p.grants {
		if g.kind == refreshGrant {
			tokens = append(tokens, secret)
		}
	}
	return tokens
}

func (p *Provider) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", p.discovery)
	mux.HandleFunc("GET /jwks", p.jwks)
	mux.HandleFunc("GET /authorize", p.authorize)
	mux.HandleFunc("POST /authorize", p.authorize)
	mux.HandleFunc("POST /token", p.token)
	mux.HandleFunc("GET /userinfo", p.userinfo)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.IsDown.Load() {
			http.Error(w, "The provider is down.", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

func (p *Provider) discovery(w http.ResponseWriter, _ *http.Request) {
	site.WriteJSON(w, http.StatusOK, map[string]any{
		"issuer":                                p.Issuer(),
		"authorization_endpoint":                p.Issuer() + "/authorize",
		"token_endpoint":                        p.Issuer() + "/token",
		"userinfo_endpoint":                     p.Issuer() + "/userinfo",
		"jwks_uri":                              p.Issuer() + "/jwks",
		"scopes_supported":                      []string{"openid", "profile", "email", "groups", offlineScope},
		"response_types_supported":              []string{"code"},
		"grant_types_supported":                 []string{"authorization_code", "refresh_token"},
		"subject_types_supported":               []string{"public"},
		"code_challenge_methods_supported":      []string{"S256"},
		"id_token_signing_alg_values_supported": []jose.SignatureAlgorithm{algorithm},
		"token_endpoint_auth_methods_supported": []string{"client_secret_basic", "client_secret_post"},
	})
}

// Persona is someone who can be picked on the sign-in page.
type Persona struct {
	Subject string
	Name    string
	Email   string
	Groups  []string
	// Claims are laid over the claims made from the fields above. A nil value removes a claim.
	Claims map[string]any
	// Description is one line on the sign-in page.
	Description string
}

// Identity returns the claims that say who the persona is, as userinfo gives them.
func (p Persona) Identity() map[string]any {
	return overlay(map[string]any{
		"sub":            p.Subject,
		"name":           p.Name,
		"email":          p.Email,
		"email_verified": p.Email != "",
		"groups":         append([]string{}, p.Groups...),
	}, p.Claims)
}

// Initials are the first letters of the first two words of a name, which may be a translation of the persona's.
func (Persona) Initials(name string) string {
	var letters []rune
	for word := range strings.FieldsSeq(strings.ToUpper(name)) {
		letters = append(letters, []rune(word)[0])
	}
	return string(letters[:min(2, len(letters))])
}

// overlay writes top into base, where a nil value deletes, and returns base.
func overlay(base, top map[string]any) map[string]any {
	maps.Copy(base, top)
	maps.DeleteFunc(base, func(_ string, value any) bool { return value == nil })
	return base
}

const (
	// An elliptic key takes microseconds to make, so every test can have a provider of its own.
	algorithm     = jose.ES256
	tokenLifetime = time.Hour
)

// RotateKey signs with a new key from now on, and withdraws the old one from the key set.
func (p *Provider) RotateKey() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return fmt.Errorf("make a signing key: %w", err)
	}
	p.key.Store(&jose.JSONWebKey{Key: key, KeyID: rand.Text(), Algorithm: string(algorithm), Use: "sig"})
	return nil
}

// Mint signs a JWT. The claims are laid over a valid iss, iat and exp; a nil value removes a claim.
func (p *Provider) Mint(claims map[string]any) (string, error) {
	key := jose.SigningKey{Algorithm: algorithm, Key: p.key.Load()}
	signer, err := jose.NewSigner(key, new(jose.SignerOptions).WithType("JWT"))
	if err != nil {
		return "", fmt.Errorf("make a signer: %w", err)
	}
	now := time.Now()
	standard := map[string]any{"iss": p.Issuer(), "iat": now.Unix(), "exp": now.Add(tokenLifetime).Unix()}
	return jwt.Signed(signer).Claims(overlay(standard, claims)).Serialize()
}

func (p *Provider) jwks(w http.ResponseWriter, _ *http.Request) {
	site.WriteJSON(w, http.StatusOK, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{p.key.Load().Public()}})
}

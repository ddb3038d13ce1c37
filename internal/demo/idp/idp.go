// Package idp is a small OpenID Connect provider for the demo and the tests.
//
// It asks for no password: whoever reaches it may be any persona. So it listens on loopback only.
// Towards its one client it is as strict as a real provider: PKCE with S256, a client secret,
// registered redirect URIs and single-use codes.
package idp

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/countersign/countersign/internal/demo/theme"
)

// Options describe the provider's one client and the people who can sign in to it.
type Options struct {
	ClientID     string
	ClientSecret string
	RedirectURIs []string
	Personas     []Persona
}

// Provider is a running provider. Its methods are safe for concurrent use.
type Provider struct {
	options       Options
	issuer        string
	server        *http.Server
	key           atomic.Pointer[jose.JSONWebKey]
	omitGroups    atomic.Bool
	down          atomic.Bool
	noUserInfo    atomic.Bool
	offersRefresh atomic.Bool

	mu      sync.Mutex
	codes   map[string]grant
	access  map[string]grant
	refresh map[string]grant
	// groups has those that have changed, by subject.
	groups map[string][]string
}

// Start serves a provider on a free loopback port until Close.
func Start(options Options) (*Provider, error) {
	p := &Provider{
		options: options, groups: map[string][]string{},
		codes: map[string]grant{}, access: map[string]grant{}, refresh: map[string]grant{},
	}
	if err := p.RotateKey(); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the sign-in provider: %w", err)
	}
	p.issuer = "http://" + listener.Addr().String()
	p.server = &http.Server{Handler: p.routes(), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = p.server.Serve(listener) }()
	return p, nil
}

// Issuer is the provider's URL, with no trailing slash.
func (p *Provider) Issuer() string { return p.issuer }

// Close stops the provider and drops its connections.
func (p *Provider) Close() error { return p.server.Close() }

// OmitGroups leaves the groups claim out of ID tokens. Userinfo still gives it.
func (p *Provider) OmitGroups(omit bool) { p.omitGroups.Store(omit) }

// RefuseUserInfo makes userinfo refuse every token, or ends that.
func (p *Provider) RefuseUserInfo(refuse bool) { p.noUserInfo.Store(refuse) }

// SetDown makes every request fail with 503, or ends that.
func (p *Provider) SetDown(down bool) { p.down.Store(down) }

func (p *Provider) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", p.discovery)
	mux.HandleFunc("GET /jwks", p.jwks)
	mux.HandleFunc("GET /authorize", p.showPicker)
	mux.HandleFunc("POST /authorize", p.pick)
	mux.HandleFunc("POST /token", p.token)
	mux.HandleFunc("GET /userinfo", p.userinfo)
	mux.HandleFunc("GET /theme.css", theme.Serve)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.down.Load() {
			http.Error(w, "The provider is down.", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

func (p *Provider) discovery(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, map[string]any{
		"issuer":                                p.issuer,
		"authorization_endpoint":                p.issuer + "/authorize",
		"token_endpoint":                        p.issuer + "/token",
		"userinfo_endpoint":                     p.issuer + "/userinfo",
		"jwks_uri":                              p.issuer + "/jwks",
		"scopes_supported":                      []string{"openid", "profile", "email", "groups", offlineScope},
		"response_types_supported":              []string{"code"},
		"grant_types_supported":                 []string{"authorization_code", "refresh_token"},
		"subject_types_supported":               []string{"public"},
		"code_challenge_methods_supported":      []string{"S256"},
		"id_token_signing_alg_values_supported": []jose.SignatureAlgorithm{algorithm},
		"token_endpoint_auth_methods_supported": []string{"client_secret_basic", "client_secret_post"},
	})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

package auth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/tokens"
)

const (
	providerTimeout = 10 * time.Second
	// rediscoverAfter is how long a key that the provider withdrew is still
	// trusted. A new key is fetched as soon as a token names it.
	rediscoverAfter = 15 * time.Minute
)

// Provider is the OIDC provider. Discovery is lazy, so a provider that is down blocks only the requests that need it.
type Provider struct {
	config  *config.OIDC
	baseURL string
	client  *http.Client

	// exchanges limits concurrent code exchanges, since an unauthenticated caller can start one.
	exchanges *semaphore.Weighted

	endpoint    tokens.Endpoint
	discovering singleflight.Group
	discovered  atomic.Pointer[discovery]
}

type discovery struct {
	*oidc.Provider
	metadata
	// verifier checks signature, issuer and expiry. Each kind of token checks its own audience.
	verifier *oidc.IDTokenVerifier
	at       time.Time
}

// metadata is the part of the discovery document that go-oidc does not expose.
type metadata struct {
	Issuer     string   `json:"issuer"`
	EndSession string   `json:"end_session_endpoint"`
	Scopes     []string `json:"scopes_supported"`
	ClaimNames []string `json:"claims_supported"`
}

// NewProvider returns the provider that cfg names. With a nil cfg, every use of it is refused.
func NewProvider(cfg *config.OIDC, baseURL string) *Provider {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxResponseHeaderBytes = maxHeaderBytes
	client := &http.Client{Timeout: providerTimeout, Transport: boundedTransport{next: transport}}
	return &Provider{config: cfg, baseURL: baseURL, client: client, exchanges: semaphore.NewWeighted(32)}
}

// Issuer returns the issuer from the discovery document or, if the provider cannot be reached, from the configuration.
func (p *Provider) Issuer() string {
	if discovered, err := p.discover(); err == nil {
		return discovered.Issuer
	}
	return p.config.Issuer
}

func (p *Provider) discover() (*discovery, error) {
	if p.config == nil {
		return nil, fault.New(fault.Unauthenticated, msg.SignInNotSetUp)
	}
	discovered := p.discovered.Load()
	if discovered != nil && time.Since(discovered.at) < rediscoverAfter {
		return discovered, nil
	}
	fetched := p.discovering.DoChan("", p.fetch)
	if discovered != nil {
		return discovered, nil
	}
	err := (<-fetched).Err
	if mismatch, ok := errors.AsType[*oidc.IssuerMismatchError](err); ok {
		why := msg.IssuerMismatch(p.config.Issuer, mismatch.Discovered)
		return nil, &fault.Error{Code: fault.Unavailable, Message: why, Cause: err}
	} else if err != nil {
		return nil, providerDown(err)
	}
	return p.discovered.Load(), nil
}

func (p *Provider) fetch() (any, error) {
	ctx := oidc.ClientContext(context.Background(), p.client)
	provider, err := oidc.NewProvider(ctx, p.config.Issuer)
	// The issuer must match exactly, and a trailing slash is easy to get wrong.
	if mismatch, ok := errors.AsType[*oidc.IssuerMismatchError](err); ok &&
		strings.TrimRight(mismatch.Discovered, "/") == strings.TrimRight(p.config.Issuer, "/") {
		provider, err = oidc.NewProvider(ctx, mismatch.Discovered)
	}
	if err != nil {
		return nil, err
	}
	// go-oidc fetches the key set for each token with a bad signature, so those fetches are limited.
	limited := boundedTransport{p.client.Transport, rate.NewLimiter(2, 10)}
	keys := oidc.ClientContext(context.Background(), &http.Client{Timeout: providerTimeout, Transport: limited})
	verifier := provider.VerifierContext(keys, &oidc.Config{SkipClientIDCheck: true})
	found := &discovery{Provider: provider, verifier: verifier, at: time.Now()}
	_ = provider.Claims(&found.metadata) // A sign-in can do without any of it.
	p.discovered.Store(found)
	return nil, nil
}

// token is a JWT that the provider signed and that has not expired.
type token struct {
	*oidc.IDToken
	claims claims
	user   identity.User
}

func (t *token) isForAny(audiences ...string) bool {
	return slices.ContainsFunc(t.Audience, func(audience string) bool { return slices.Contains(audiences, audience) })
}

func (p *Provider) verify(ctx context.Context, raw, what string) (*token, error) {
	discovered, err := p.discover()
	if err != nil {
		return nil, err
	}
	verified, err := discovered.verifier.Verify(ctx, raw)
	switch _, expired := errors.AsType[*oidc.TokenExpiredError](err); {
	case expired:
		return nil, fault.New(fault.Unauthenticated, msg.TokenExpired(what))
	case err != nil && strings.Contains(err.Error(), "fetching keys"): // go-oidc has no type for this.
		return nil, providerDown(err)
	case err != nil:
		return nil, fault.New(fault.Unauthenticated, msg.TokenInvalid(what))
	case verified.Subject == "":
		return nil, fault.New(fault.Unauthenticated, msg.TokenHasNoSubject(what))
	}
	c, rawClaims, err := readClaims(verified.Claims)
	if err != nil {
		return nil, fault.New(fault.Unauthenticated, msg.TokenClaimsUnreadable(what))
	}
	user := identity.User{Person: c.person(verified.Issuer, p.config.GroupsClaim), Claims: rawClaims}
	return &token{verified, c, user}, nil
}

func providerDown(cause error) error {
	return &fault.Error{
		Code: fault.Unavailable, Message: msg.ProviderDown,
		RetryAfter: 5 * time.Second, Cause: fmt.Errorf("%.500s", cause.Error()), // go-oidc quotes the whole reply.
	}
}

// The limits on one reply from the provider. Real ones are a few kilobytes.
const (
	maxReplyBytes  = 1 << 20
	maxHeaderBytes = 256 << 10
)

// boundedTransport fails the read of a reply that is over maxReplyBytes once decompressed.
type boundedTransport struct {
	next http.RoundTripper
	// limiter, if set, spaces the requests.
	limiter *rate.Limiter
}

func (t boundedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if t.limiter != nil {
		if err := t.limiter.Wait(r.Context()); err != nil {
			return nil, err
		}
	}
	response, err := t.next.RoundTrip(r)
	if err == nil {
		response.Body = boundedBody{http.MaxBytesReader(nil, response.Body, maxReplyBytes)}
	}
	return response, err
}

// boundedBody rewords the error of http.MaxBytesReader, which speaks of a request.
type boundedBody struct{ io.ReadCloser }

func (b boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = errors.New("the provider's reply is larger than 1 MiB")
	}
	return n, err
}

const googleIssuer = "https://accounts.google.com"

var cognitoIssuer = regexp.MustCompile(`^https://(issuer-)?cognito-idp\.[a-z0-9-]+\.amazonaws\.com/`)

// SignOutAdvice says what must be set up at the provider for a sign-out to work, or returns "".
func (p *Provider) SignOutAdvice() string {
	if p.config == nil || !cognitoIssuer.MatchString(p.config.Issuer) {
		return ""
	}
	return "at Cognito, add " + p.baseURL + SignedOutPath +
		" to the app client's allowed sign-out URLs, or a sign-out ends on an error page there"
}

// FreshAdvice says why nobody may be able to approve in a tier with `fresh`, or returns "". mayAsk allows discovery.
func (p *Provider) FreshAdvice(mayAsk bool) string {
	if p.config.IsIssuer(googleIssuer) {
		return "Google cannot be made to ask for a new sign-in, and says when the last one was only to a verified " +
			"app with \"Session age claims\" turned on. Without that, nobody can approve in a tier with `fresh`. " +
			"With it, an approver must first sign out of Google, or use a private window"
	}
	if p.config == nil || !mayAsk {
		return ""
	}
	discovered, err := p.discover()
	if err != nil {
		return "the provider was not asked whether it supports `fresh`: " + err.Error()
	}
	if len(discovered.ClaimNames) > 0 && !slices.Contains(discovered.ClaimNames, "auth_time") {
		return "the provider does not list auth_time among its claims. " +
			"Unless it sends that, nobody can approve in a tier with `fresh`"
	}
	return ""
}

package outbound

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/singleflight"

	"github.com/countersign/countersign/internal/config"
)

// defaultTokenLifetime is how long a token with no expires_in is used. It is
// short, because a write with an expired token is refused.
const defaultTokenLifetime = time.Minute

// maxTokenReply bounds the headers and the body of the token endpoint's reply.
const maxTokenReply = 64 << 10

// credentials holds a target's own headers, and its OAuth 2 token if it has one.
type credentials struct {
	headers map[string]string
	secrets *secrets

	grant     *clientcredentials.Config
	client    *http.Client
	transport *http.Transport
	fetching  singleflight.Group
	token     atomic.Pointer[oauth2.Token]
}

func newCredentials(target config.Target, tlsConfig *tls.Config, known []string) *credentials {
	c := &credentials{headers: target.Headers, secrets: newSecrets(target, known)}
	if o := target.OAuth2; o != nil {
		c.grant = &clientcredentials.Config{ClientID: o.ClientID, ClientSecret: o.ClientSecret, TokenURL: o.TokenURL, Scopes: o.Scopes, EndpointParams: url.Values{}}
		if o.RefreshToken != "" {
			c.grant.EndpointParams = url.Values{"grant_type": {"refresh_token"}, "refresh_token": {o.RefreshToken}}
		}
		for name, value := range o.Params {
			c.grant.EndpointParams.Set(name, value)
		}
		c.transport = &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: tlsConfig.Clone(), IdleConnTimeout: time.Minute,
			MaxResponseHeaderBytes: maxTokenReply, OnProxyConnectResponse: checkTunnel,
		}
		c.client = &http.Client{
			Timeout: min(target.Timeout, connectTimeout), Transport: tokenTransport{c.transport},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}
	}
	return c
}

// currentToken returns nil for a target without OAuth 2. wasCached is false for a token that was fetched just now.
func (c *credentials) currentToken(ctx context.Context) (token *oauth2.Token, wasCached bool, err error) {
	if c.grant == nil {
		return nil, false, nil
	}
	if token = c.token.Load(); token.Valid() {
		return token, true, nil
	}
	select {
	case <-ctx.Done():
		if errors.Is(ctx.Err(), context.Canceled) {
			return nil, false, ctx.Err()
		}
		return nil, false, outageError{errors.New("the token endpoint did not answer in time")}
	case fetched := <-c.fetching.DoChan("", c.fetchToken):
		token, _ = fetched.Val.(*oauth2.Token)
		return token, false, fetched.Err
	}
}

func (c *credentials) fetchToken() (any, error) {
	token, err := c.grant.Token(context.WithValue(context.Background(), oauth2.HTTPClient, c.client))
	if err != nil {
		return nil, tokenFailure(err)
	}
	if token.Expiry.IsZero() {
		token.Expiry = time.Now().Add(defaultTokenLifetime)
	}
	if params := c.grant.EndpointParams; params.Has("refresh_token") && token.RefreshToken != params.Get("refresh_token") {
		params.Set("refresh_token", token.RefreshToken) // The provider has rotated it. Only one fetch runs at a time.
		c.secrets.addToken(token.RefreshToken)
	}
	c.secrets.addToken(token.AccessToken)
	c.token.Store(token)
	return token, nil
}

func tokenFailure(err error) error {
	failure, canWait := fmt.Errorf("no token could be fetched: %w", err), isNetworkFailure(err)
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		status := refusal.Response.StatusCode
		// The error's own text quotes the whole reply.
		failure, canWait = fmt.Errorf("the token endpoint answered %d %.60s", status, refusal.ErrorCode), isTemporary(status)
	}
	if canWait {
		return outageError{failure}
	}
	return failure
}

// forgetToken drops a token that was refused. One that has replaced it meanwhile stays.
func (c *credentials) forgetToken(refused *oauth2.Token) { c.token.CompareAndSwap(refused, nil) }

// tokenTransport reads at most maxTokenReply bytes of each reply's body.
type tokenTransport struct{ http.RoundTripper }

func (t tokenTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, err := t.RoundTripper.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxTokenReply+1))
	if err != nil {
		return nil, err
	} else if len(body) > maxTokenReply && reply.StatusCode/100 == 2 {
		return nil, fmt.Errorf("the reply is larger than %d bytes", maxTokenReply)
	}
	reply.Body = io.NopCloser(bytes.NewReader(body))
	return reply, nil
}

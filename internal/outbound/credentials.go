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
	"github.com/countersign/countersign/internal/tokens"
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

	oauth     *config.OAuth2
	grant     *clientcredentials.Config
	endpoint  tokens.Endpoint
	store     atomic.Pointer[tokens.Store]
	client    *http.Client
	transport *http.Transport
	fetching  singleflight.Group
	// token is the one in use, and refused the last that the target did not accept.
	token, refused atomic.Pointer[oauth2.Token]
}

// fetched is an access token. One that came from the store may have been revoked since.
type fetched struct {
	*oauth2.Token
	wasStored bool
}

func newCredentials(target config.Target, tlsConfig *tls.Config, known []string) *credentials {
	c := &credentials{headers: target.Headers, oauth: target.OAuth2, secrets: newSecrets(target, known)}
	if o := target.OAuth2; o != nil {
		c.grant = &clientcredentials.Config{ClientID: o.ClientID, ClientSecret: o.ClientSecret, TokenURL: o.TokenURL, Scopes: o.Scopes, EndpointParams: url.Values{}}
		if o.RefreshToken != "" {
			c.grant.EndpointParams.Set("grant_type", "refresh_token")
		}
		for name, value := range o.Params {
			c.grant.EndpointParams.Set(name, value)
		}
		c.transport = &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: tlsConfig.Clone(), IdleConnTimeout: time.Minute,
			MaxResponseHeaderBytes: maxTokenReply, OnProxyConnectResponse: checkTunnel,
		}
		c.client = &http.Client{
			Timeout: tokenTimeout(target), Transport: tokenTransport{c.transport},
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
	case result := <-c.fetching.DoChan("", c.fetchToken):
		got, _ := result.Val.(fetched)
		return got.Token, got.wasStored, result.Err
	}
}

func (c *credentials) fetchToken() (any, error) {
	fetch := c.fetchForClient
	if c.oauth.RefreshToken != "" {
		fetch = c.refresh
	}
	got, err := fetch()
	if err != nil {
		return nil, err
	}
	c.secrets.addToken(got.AccessToken)
	c.token.Store(got.Token)
	return got, nil
}

// fetchForClient gets an access token for the client's credentials alone.
func (c *credentials) fetchForClient() (fetched, error) {
	token, err := c.ask(context.Background(), c.grant.EndpointParams)
	if err != nil {
		return fetched{}, tokenFailure(err)
	}
	return fetched{Token: token}, nil
}

// ask makes a request of the token endpoint, with these parameters.
func (c *credentials) ask(ctx context.Context, params url.Values) (*oauth2.Token, error) {
	token, err := c.endpoint.Ask(func(style oauth2.AuthStyle) (*oauth2.Token, error) {
		grant := *c.grant
		grant.AuthStyle, grant.EndpointParams = style, params
		return grant.Token(context.WithValue(ctx, oauth2.HTTPClient, c.client))
	})
	if err == nil && token.Expiry.IsZero() {
		token.Expiry = time.Now().Add(defaultTokenLifetime)
	}
	return token, err
}

func tokenFailure(err error) error {
	failure, canWait := fmt.Errorf("no token could be fetched: %w", err), isNetworkFailure(err)
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		status := refusal.Response.StatusCode
		// The error's own text quotes the whole reply.
		failure, canWait = fmt.Errorf("the token endpoint answered %d %.60s", status, refusal.ErrorCode), tokens.IsTemporary(status)
	}
	if canWait {
		return outageError{failure}
	}
	return failure
}

// forgetToken drops a token that was refused. One that has replaced it meanwhile stays.
func (c *credentials) forgetToken(refused *oauth2.Token) {
	if c.token.Load() == refused {
		c.refused.Store(refused)
		c.token.CompareAndSwap(refused, nil)
	}
}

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

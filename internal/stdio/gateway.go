package stdio

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/mcpwire"
)

const (
	// briefTimeout bounds connecting, and the wait for the answer to any request but a call.
	briefTimeout = 10 * time.Second
	// goodbyeTimeout is short, since a client kills a server that is slow to exit.
	goodbyeTimeout = time.Second
)

// endpointPath is what people add to base_url by habit.
var endpointPath = regexp.MustCompile(`/(mcp|mcp/plain|v1)/*$`)

// Gateway is a running Countersign, and an agent's key for it.
type Gateway struct {
	base, key string
	client    *http.Client
}

// NewGateway checks COUNTERSIGN_URL and COUNTERSIGN_KEY. Its errors quote neither, in case they were swapped.
func NewGateway(address, key string) (*Gateway, error) {
	address, key = strings.TrimSpace(address), strings.TrimSpace(key)
	var problems []error
	base, err := url.Parse(address)
	switch {
	case address == "":
		problems = append(problems, errors.New("COUNTERSIGN_URL is not set. "+
			"Set it to the gateway's address, such as https://approvals.example.com."))
	case err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https":
		problems = append(problems, errors.New("COUNTERSIGN_URL must start with https:// or http://, and name a host."))
	case base.User != nil || endpointPath.MatchString(base.Path) || base.RawQuery != "" || base.Fragment != "":
		problems = append(problems, fmt.Errorf("COUNTERSIGN_URL must be only the gateway's base_url, "+
			"with no endpoint, query or password: %s://%s%s",
			base.Scheme, base.Host, endpointPath.ReplaceAllString(base.Path, "")))
	}
	if key == "" {
		problems = append(problems,
			errors.New("COUNTERSIGN_KEY is not set. Set it to a key from `countersign keys create AGENT`."))
	} else if strings.ContainsFunc(key, func(c rune) bool { return c <= ' ' || c > '~' }) {
		problems = append(problems,
			errors.New("COUNTERSIGN_KEY must be only the key, which has no spaces and is all ASCII."))
	}
	if problems != nil {
		return nil, errors.Join(problems...)
	}
	address = base.Scheme + "://" + base.Host + strings.TrimRight(base.Path, "/")
	return &Gateway{base: address, key: key, client: &http.Client{
		// With a new connection each time, net/http resends nothing, and no connection means that nothing was sent.
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true,
			DialContext: (&net.Dialer{Timeout: briefTimeout}).DialContext, TLSHandshakeTimeout: briefTimeout,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// send makes one request of /mcp/plain, in the conversation with that ID.
func (g *Gateway) send(
	ctx context.Context, method, sessionID string, header http.Header, body []byte,
) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, g.base+"/mcp/plain", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, header)
	request.Header.Set("Authorization", "Bearer "+g.key)
	request.Header.Set(mcpwire.SessionHeader, sessionID)
	return g.client.Do(request)
}

// endConversation lets the gateway end the conversation's servers now. If this fails, they end when they are idle.
func (g *Gateway) endConversation(ctx context.Context, sessionID string) {
	ctx, cancel := context.WithTimeout(ctx, goodbyeTimeout)
	defer cancel()
	reply, err := g.send(ctx, http.MethodDelete, sessionID, nil, nil)
	if err == nil {
		_ = reply.Body.Close()
	}
}

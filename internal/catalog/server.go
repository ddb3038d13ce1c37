package catalog

import (
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/pg"
)

// plainPath reads the same whether or not a proxy decodes or cleans it.
var plainPath = regexp.MustCompile(`^(/[\w~-][\w.~-]*)*$`)

func (c *Catalog) checkServer() {
	c.OneOf("database_failover", c.DatabaseFailover, config.FailoverAsynchronous, config.FailoverSynchronous)
	c.checkBaseURL()
	if c.MetricsListen != "" {
		c.checkAddress("metrics_listen", c.MetricsListen)
	}
	if c.DatabaseURL != "" {
		c.checkEndpoint("database_url", c.DatabaseURL)
	}
	c.checkSecretKey()
	c.checkOIDC()
}

// BaseURLOf checks and returns a file's base_url, or its default, for a command that compiles nothing else.
func BaseURLOf(file *config.File) string {
	c := &Catalog{File: file}
	c.checkBaseURL()
	return c.BaseURL
}

func (c *Catalog) checkBaseURL() {
	host, port := c.checkAddress("listen", c.Listen)
	if c.BaseURL == "" {
		if ip := net.ParseIP(host); host == "" || ip != nil && ip.IsUnspecified() {
			host = "127.0.0.1"
		}
		c.BaseURL = "http://" + net.JoinHostPort(host, port)
	}
	base := c.baseURL("base_url", c.BaseURL)
	if !plainPath.MatchString(base.EscapedPath()) {
		c.Errorf("base_url",
			"can have only letters, digits and - _ . ~ in the parts of its path, and none may begin with a dot")
	}
	c.BaseURL, c.BasePath = base.String(), base.Path
}

func (c *Catalog) checkEndpoint(key, connectionString string) pg.Endpoint {
	endpoint, warnings, err := pg.ParseEndpoint(connectionString)
	if err != nil {
		c.Errorf(key, "%v", err)
	}
	for _, warning := range warnings {
		c.Warnf(key, "%s", warning)
	}
	return endpoint
}

func (c *Catalog) checkOIDC() {
	if c.OIDC == nil {
		if len(c.People) == 0 {
			c.Warnf("oidc",
				"is missing, so nobody can sign in to approve or settle; without a provider, name them under `people`")
		}
		return
	}
	if c.httpURL("oidc.issuer", c.OIDC.Issuer).User != nil {
		c.Errorf("oidc.issuer", "cannot hold credentials, because people are shown it; use client_id and client_secret")
	}
	if slices.Contains(c.OIDC.UserAudiences, c.OIDC.ClientID) || slices.Contains(c.OIDC.UserAudiences, c.BaseURL) {
		c.Errorf("oidc.user_audiences",
			"cannot hold client_id or base_url: a sign-in's or an agent's token would pass as a user's")
	}
	if len(c.Roles.Operator) == 0 {
		c.Warnf("roles.operator", "is empty, so nobody can settle an unknown outcome")
	}
}

func (c *Catalog) checkAddress(key, address string) (host, port string) {
	host, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = net.LookupPort("tcp", port)
	}
	if err != nil {
		c.Errorf(key, "%q is not an address such as 127.0.0.1:8080 or :8080", address)
		return "127.0.0.1", "8080"
	}
	return host, port
}

// httpURL does not quote the value in its message, since some URLs are secrets.
func (c *Catalog) httpURL(key, raw string) *url.URL {
	u, err := url.Parse(raw)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		advice := ""
		if err != nil && strings.Contains(raw, "@") {
			advice = "; percent-encode any user name and password in it"
		}
		c.Errorf(key, "is not a URL that starts with https:// or http://%s", advice)
		return &url.URL{}
	}
	// In https://user:12/34@host the password's start is read as a port.
	if u.User == nil && strings.Contains(u.Host, ":") && strings.Contains(raw, "@") {
		c.Warnf(key, "has an @ after its host and port; if it ends a password, percent-encode the password")
	}
	return u
}

// doubledSlash is what "${URL}/api" gives when the variable ends with a slash.
var doubledSlash = regexp.MustCompile(`([^:/])//+`)

// baseURL parses a URL that paths will be added to.
func (c *Catalog) baseURL(key, raw string) *url.URL {
	u := c.httpURL(key, strings.TrimRight(doubledSlash.ReplaceAllString(raw, "$1/"), "/"))
	if u.User != nil || u.RawQuery != "" || u.ForceQuery || u.Fragment != "" {
		c.Errorf(key, "cannot hold credentials, a query or a fragment, because people are shown it")
	}
	return u
}

package ui

import (
	"context"
	"maps"
	"net/url"

	"github.com/google/uuid"
)

// Paths start at the console's root. URL turns one into an address for a browser.

type PageLocation struct {
	// Base is the path of base_url, or empty.
	Base string
	// Page is the path and query that show the same page again.
	Page string
	// Zone is the time zone that the browser last named, whether or not we know it.
	Zone string
}

type locationKey struct{}

func WithLocation(ctx context.Context, p PageLocation) context.Context {
	return context.WithValue(ctx, locationKey{}, p)
}

func locationOf(ctx context.Context) PageLocation {
	p, _ := ctx.Value(locationKey{}).(PageLocation)
	return p
}

func URL(ctx context.Context, path string) string { return locationOf(ctx).Base + path }

func OperationPath(id uuid.UUID) string { return "/operations/" + id.String() }

// SincePath is the path of an operation's page, showing what has changed since the revision with that digest.
func SincePath(id uuid.UUID, digest string) string {
	return OperationPath(id) + "?seen=" + url.QueryEscape(digest)
}

func ComparePath(id uuid.UUID) string { return OperationPath(id) + "/compare" }

func RunPath(agent, run string) string {
	return "/runs/" + url.PathEscape(agent) + "/" + url.PathEscape(run)
}

func ConversationPath(id uuid.UUID) string { return "/conversations/" + id.String() }

func ToolPath(name string) string { return "/tools?name=" + url.QueryEscape(name) }

// ListPath is the path of the operations that pass filters, given as names and values in turn.
func ListPath(filters ...string) string {
	query := url.Values{}
	for i := 0; i < len(filters); i += 2 {
		query.Set(filters[i], filters[i+1])
	}
	return "/operations?" + query.Encode()
}

// WithFilter returns path under the same filters, with one value replaced.
func WithFilter(path string, query url.Values, name, value string) string {
	query = maps.Clone(query)
	query.Del("cursor")
	query.Del("before")
	query.Set(name, value)
	maps.DeleteFunc(query, func(key string, values []string) bool { return values[0] == "" || key == "tick" })
	return path + "?" + query.Encode()
}

func currentPage(ctx context.Context) *url.URL {
	page, err := url.Parse(locationOf(ctx).Page)
	if err != nil {
		return &url.URL{Path: "/"}
	}
	return page
}

// inLanguage is the path of the current page in another language.
func inLanguage(ctx context.Context, tag string) string {
	page := currentPage(ctx)
	query := page.Query()
	query.Set("lang", tag)
	page.RawQuery = query.Encode()
	return page.RequestURI()
}

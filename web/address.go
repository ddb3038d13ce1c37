package web

import (
	"context"
	"maps"
	"net/url"

	"github.com/google/uuid"

	"github.com/countersign/countersign/ops/lifecycle"
)

// Paths in this package start at the console's root. at turns one into an address for a browser.

// PageLocation is where a page is served.
type PageLocation struct {
	// Base is the path of base_url, or empty.
	Base string
	// Page is the path and query that show the same page again.
	Page string
}

type placeKey struct{}

// WithPlace returns a context for drawing pages at p.
func WithPlace(ctx context.Context, p PageLocation) context.Context {
	return context.WithValue(ctx, placeKey{}, p)
}

func placeOf(ctx context.Context) PageLocation {
	p, _ := ctx.Value(placeKey{}).(PageLocation)
	return p
}

func at(ctx context.Context, path string) string { return placeOf(ctx).Base + path }

// OperationPath is the path of an operation's page.
func OperationPath(id uuid.UUID) string { return "/operations/" + id.String() }

// latestPath is the path of o's page as it will stand later, showing what has changed since now.
func latestPath(o *lifecycle.Operation) string {
	return OperationPath(o.ID) + "?seen=" + url.QueryEscape(o.Digest)
}

func comparePath(id uuid.UUID) string { return OperationPath(id) + "/compare" }

// RunPath is the path of a run's page.
func RunPath(agent, run string) string {
	return "/runs/" + url.PathEscape(agent) + "/" + url.PathEscape(run)
}

func toolPath(name string) string { return "/tools?name=" + url.QueryEscape(name) }

// listPath is the path of the operations that pass filters, given as names and values in turn.
func listPath(filters ...string) string {
	query := url.Values{}
	for i := 0; i < len(filters); i += 2 {
		query.Set(filters[i], filters[i+1])
	}
	return "/operations?" + query.Encode()
}

// with returns path under the same filters, with one value replaced.
func with(path string, query url.Values, name, value string) string {
	query = maps.Clone(query)
	query.Del("cursor")
	query.Del("before")
	query.Set(name, value)
	maps.DeleteFunc(query, func(key string, values []string) bool { return values[0] == "" || key == "tick" })
	return path + "?" + query.Encode()
}

// inLanguage is the path of the current page in another language.
func inLanguage(ctx context.Context, tag string) string {
	page, err := url.Parse(placeOf(ctx).Page)
	if err != nil {
		page = &url.URL{Path: "/"}
	}
	query := page.Query()
	query.Set("lang", tag)
	page.RawQuery = query.Encode()
	return page.RequestURI()
}

package ui

import (
	"context"
	"net/url"
	"strconv"

	"github.com/a-h/templ"

	"github.com/countersign/countersign/internal/i18n"
	"github.com/countersign/countersign/ops/lifecycle"
)

// watching gives the script its words and addresses, and tells it what the page showed. o may be nil.
func watching(ctx context.Context, f Frame, o *lifecycle.Operation) templ.Attributes {
	attributes := templ.Attributes{
		"data-root":           URL(ctx, "/"),
		"data-page":           URL(ctx, locationOf(ctx).Page),
		"data-zone":           locationOf(ctx).Zone,
		"data-numbers":        i18n.From(ctx).Numbers.String(),
		"data-newest":         strconv.FormatInt(f.Counts.Now.UnixMilli(), 10),
		"data-say-signed-out": T(ctx, "You have been signed out. Sign in again"),
		"data-say-changed":    T(ctx, "This operation has changed. Show the latest"),
		"data-say-new":        T(ctx, "Something new needs you. Show the inbox"),
		"data-say-not-done":   T(ctx, "Something that was approved did not succeed. Show the inbox"),
		"data-say-quiet":      T(ctx, "The quiet time is over. Show the latest"),
		"data-say-ticked":     T(ctx, "{0} ticked"),
	}
	asked := url.Values{}
	if o != nil {
		asked.Set("operation", o.ID.String())
		attributes["data-stamp"], attributes["data-latest"] = Stamp(o), URL(ctx, SincePath(o.ID, o.Digest))
	}
	if decided := f.Flash.About; decided != nil && !decided.State.Final() {
		asked.Set("decided", decided.ID.String())
	}
	attributes["data-live"] = URL(ctx, "/live?"+asked.Encode())
	return attributes
}

// withCount starts a page's title with what waits for its reader. The script keeps that up to date.
func withCount(title string, count int) string {
	if count == 0 {
		return title
	}
	return "(" + strconv.Itoa(count) + ") " + title
}

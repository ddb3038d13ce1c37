package httptarget

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/target"
)

const (
	// dateSlack allows for a Date in whole seconds, from a clock that is a little off.
	dateSlack = 2 * time.Second
	// dateTick is long enough for any Date to advance.
	dateTick = 1100 * time.Millisecond
)

// noCache asks caches on the way to pass a request on. Configured headers override it.
var noCache = map[string]string{"Cache-Control": "no-cache", "Pragma": "no-cache"}

var (
	// cacheHeader matches X-Cache, CF-Cache-Status, Cache-Status, X-Vercel-Cache and their like.
	cacheHeader = regexp.MustCompile(`(?i)(^|-)cached?(-status|-result)?$`)
	cacheHit    = regexp.MustCompile(`(?i)(^|[^a-z])(hit|stale|updating)($|[^a-z])`)
	// notCacheHit matches what only looks like a hit: a copy that was just confirmed, and RFC 9211's denials.
	notCacheHit  = regexp.MustCompile(`(?i)refresh_hit|hit-for-(pass|miss)|hit=\?0|fwd=stale`)
	staleWarning = regexp.MustCompile(`(^|,)\s*11[0-3]\b`)
)

// checkNotCached refuses a reply that says that it comes from a cache.
func (r *reply) checkNotCached() error {
	if r.Status == http.StatusNonAuthoritativeInfo {
		return fmt.Errorf("the reply comes from a cache (%s)", r.status())
	}
	for name, values := range r.Header {
		value := strings.Join(values, ", ")
		if name == "Age" && strings.Trim(value, "0, ") != "" ||
			name == "Warning" && staleWarning.MatchString(value) ||
			cacheHeader.MatchString(name) && cacheHit.MatchString(notCacheHit.ReplaceAllString(value, "")) {
			return fmt.Errorf("the reply comes from a cache (%s: %.80s)", name, value)
		}
	}
	return nil
}

// freshness is a reply's Date, and whether it may have been cached.
type freshness struct {
	date time.Time
	// maybeCached is set if the reply came through a cache with an Age of 0, or if its Date
	// lags. A wrong clock also makes the Date lag, so neither is proof.
	maybeCached bool
}

func (r *reply) freshness() freshness {
	date, err := http.ParseTime(r.Header.Get("Date"))
	lags := err == nil && r.requestedAt.Sub(date) > dateSlack
	return freshness{date: date, maybeCached: lags || r.Header.Get("Age") != ""}
}

// checkNewerThan compares two replies to the same request, if either may be cached.
// A cache repeats the same Date, so the Date must advance.
func (s freshness) checkNewerThan(previous freshness) error {
	if (s.maybeCached || previous.maybeCached) && (previous.date.IsZero() || !s.date.After(previous.date)) {
		return errors.New("the reply seems to come from a cache (its Date did not advance between two readings)")
	}
	return nil
}

// awaitNextDate waits until a new reply would have a later Date.
func awaitNextDate(ctx context.Context) error {
	if !target.Sleep(ctx, dateTick) {
		return errors.New("the reply may come from a cache, and no time was left to read it again")
	}
	return nil
}

package httptarget

// A miss can lead to a second send of the write, so it must meet all five of these
// conditions. Evidence against any of them makes the lookup inconclusive.
//
//  1. Answered. Every page is a whole 2xx reply other than 202, with no error
//     by the outcome rules, in its envelope, or by a Retry-After (checkPage).
//  2. Fresh. No page comes from a cache. One that may is read again, and its
//     Date must advance (checkFresh, using cache.go).
//  3. Evaluated. `match` gave false for every item, without using text that was
//     garbled or redacted (pass.matchItem, Call.CheckLookup).
//  4. Complete. The last page is within max_pages, and nothing says that there
//     is more (checkEnd, using envelope.go).
//  5. Steady. No item is on two pages (noteItem). For a proof from several
//     pages, a second pass shows the same items in the same order (confirm).

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"net/http"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/target"
)

// maxItems bounds the items that a pass remembers, and so those that a miss can cover.
const maxItems = 100_000

// match returns the result of a finished pass. The error says why the pass is incomplete, and can accompany a hit.
func (p *pass) match() (target.Match, error) {
	if p.Hits > 0 {
		return target.Hit, cmp.Or(p.fetchErr, p.evalErr)
	}
	if problem := cmp.Or(p.fetchErr, p.evalErr, p.call.CheckLookup(), p.incomplete); problem != nil {
		return target.Inconclusive, problem
	}
	return target.Miss, nil
}

// confirm makes a second pass if the first, p, may have read cached pages or a list that
// shifted between pages. It returns the pass whose result counts.
func (p *pass) confirm(ctx context.Context, forProof bool) *pass {
	match, _ := p.match()
	if match == target.Inconclusive || match == target.Hit && p.call.Lookup.ByMarker {
		return p // A marker that was ever there shows the write, however old the page.
	}
	mayHaveShifted := match == target.Miss && forProof && p.Pages > 1
	mayBeCached := slices.ContainsFunc(p.pageFreshness, func(s freshness) bool { return s.maybeCached })
	if !mayHaveShifted && !mayBeCached {
		return p
	}
	second := &pass{client: p.client, call: p.call, previous: p.pageFreshness}
	second.Signal = p.Signal
	if mayBeCached {
		second.fetchErr = awaitNextDate(ctx)
		if second.fetchErr != nil {
			return second
		}
	}
	second.fetchErr = second.walk(ctx)
	if forProof && max(p.Pages, second.Pages) > 1 && second.order != p.order {
		second.incomplete = cmp.Or(second.incomplete,
			errors.New("the list changed while it was read: a second pass showed other items"))
	}
	return second
}

// checkPage refuses a page that reports trouble beside its items.
func checkPage(page *reply, e *envelope) error {
	if err := page.checkRules(target.LookupFailures...); err != nil {
		return err
	}
	if page.Header.Get("Retry-After") != "" {
		return errors.New("the reply has a Retry-After, so its answer may not be ready")
	}
	return e.checkNoError()
}

func (e *envelope) checkNoError() error {
	if e.errorField != "" {
		return fmt.Errorf("the reply says that it failed or is incomplete (%s)", e.errorField)
	}
	return nil
}

// checkFresh refuses a page that comes from a cache.
func (p *pass) checkFresh(page *reply) error {
	now := page.freshness()
	p.pageFreshness = append(p.pageFreshness, now)
	if err := page.checkNotCached(); err != nil || p.previous == nil {
		return err
	}
	var before freshness
	if p.Pages <= len(p.previous) {
		before = p.previous[p.Pages-1]
	}
	return now.checkNewerThan(before)
}

// checkEnd refuses what we take for the last page, which has size items, if there may be more.
func (p *pass) checkEnd(page *reply, e *envelope, request target.Request, size int) error {
	if page.Status == http.StatusPartialContent {
		return errors.New("the target answered " + page.status() + ", and named no next page")
	}
	return p.checkExtent(e, pageLimit(request), size)
}

// CheckOnlyPage refuses the JSON of a lookup that is not paged, if it reports trouble or says that there is
// more than its size items. It serves other kinds of target, whose replies often wrap an HTTP API's.
func CheckOnlyPage(body any, items *expr.Expr, requestJSON string, size int) error {
	request := target.Request{Body: requestJSON}
	e := readEnvelope(items, request, nil, body)
	if items == nil || !plainList.MatchString(items.Source) {
		size = max(size, e.longest)
	}
	p := &pass{Finding: target.Finding{Pages: 1}, listed: size, total: e.total}
	return cmp.Or(e.checkNoError(), p.checkExtent(e, pageLimit(request), size))
}

// checkExtent refuses a last page that is full, or whose envelope suggests more. limit is the size that we asked for.
func (p *pass) checkExtent(e *envelope, limit count, size int) error {
	hasEnd := e.saysEnd || e.hasEmptyNext || e.total.isExact || e.pages.isExact
	if e.limit.value > 0 && (limit.value == 0 || e.limit.value < limit.value) {
		limit = e.limit // A target may give smaller pages than were asked for.
	}
	switch {
	case e.saysMore != "":
		return fmt.Errorf("the reply says that there is more (%s), and the lookup has no next page to read", e.saysMore)
	case e.next != "" && !e.saysEnd:
		return fmt.Errorf("the reply names a next page (%s) that the lookup does not follow", e.next)
	case p.total.value > p.listed:
		return fmt.Errorf("the reply counts %d items (%s), and %d were seen", p.total.value, p.total.name, p.listed)
	case e.pages.value > p.Pages:
		return fmt.Errorf("the reply counts %d pages (%s), and %d were read", e.pages.value, e.pages.name, p.Pages)
	case limit.value > 0 && size >= limit.value && !hasEnd:
		return fmt.Errorf("the last page is full (%s is %d), and nothing says that the list ends there", limit.name,
			limit.value)
	}
	return nil
}

// noteItem records an item's page. It fails if the item was on an earlier page too, which shows that the list shifted.
func (p *pass) noteItem(item any) error {
	if p.Items > maxItems {
		return fmt.Errorf("the list has more than %d items", maxItems)
	}
	id := itemID(item)
	p.order = maphash.Comparable(seed, [2]uint64{p.order, id})
	if page, seen := p.itemPages[id]; seen && page != p.Pages {
		return fmt.Errorf("the list changed while it was read: an item of page %d is listed again", page)
	}
	p.itemPages[id] = p.Pages
	return nil
}

var (
	seed = maphash.MakeSeed()
	// idFields are the usual names of an item's identifier, the surest first.
	idFields = []string{"id", "_id", "uuid", "guid", "gid", "sid", "sys_id", "key", "number", "ts"}
)

// itemID hashes an item's identifier, so that a field such as a view count may
// change between passes. An item without one is hashed whole.
func itemID(item any) uint64 {
	fields, _ := item.(map[string]any)
	for _, name := range idFields {
		upper := strings.ToUpper(name)
		if id := cmp.Or(text(fields[name]), text(fields[upper]), text(fields[upper[:1]+name[1:]])); id != "" {
			return maphash.String(seed, name+"="+id)
		}
	}
	encoded, _ := jsondata.Encode(item) // It was JSON.
	return maphash.Bytes(seed, encoded)
}

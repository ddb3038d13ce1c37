package httptarget

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/target"
)

// maxHitsKept bounds the matching items that are remembered, to tell a repeat from a duplicate.
const maxHitsKept = 1000

// pass is one reading of all the pages of a lookup.
type pass struct {
	client *Client
	call   target.Call
	target.Finding
	// badPage is the start of the first page that had something wrong.
	badPage string
	// hitPages has the page of each hit, since a list that shifts while it is
	// paged shows one item twice, and that is no duplicate.
	hitPages map[[sha256.Size]byte]int

	// fetchErr ended the pass early. evalErr is the first failure of `match` or of the result.
	// incomplete is the first evidence that the pages are not the whole, current list.
	fetchErr, evalErr, incomplete error

	// The rest is kept for the checks in proof.go.
	itemPages map[uint64]int
	// order is a hash of the items' identities, in order.
	order uint64
	// listed counts the items before `items` filtered them, and total is the largest number that a page gave for that.
	listed int
	total  count
	// pageFreshness has one for each page. In a second pass, previous has those of the first.
	pageFreshness, previous []freshness
}

// Lookup searches the target for call's write. It reads on after a hit, to notice a second.
func (c *Client) Lookup(ctx context.Context, call target.Call, forProof bool) target.Finding {
	p := &pass{client: c, call: call}
	p.fetchErr = p.walk(ctx)
	p = p.confirm(ctx, forProof)
	match, problem := p.match()
	p.Match, p.Problem = match, call.Describe(problem)
	if match != target.Hit {
		p.Excerpt = p.badPage
	}
	return p.Finding
}

func (p *pass) walk(ctx context.Context) error {
	p.itemPages, p.hitPages = map[uint64]int{}, map[[sha256.Size]byte]int{}
	defer func() { p.itemPages, p.hitPages = nil, nil }() // Only one pass at a time needs their memory.
	request, err := p.call.Lookup.Request.Render(p.call.Vars)
	if err != nil {
		return err
	}
	for request.URL != "" {
		if p.Pages == p.call.Lookup.MaxPages {
			return fmt.Errorf("there are more pages than max_pages (%d)", p.Pages)
		}
		p.Pages++
		request.URL, err = p.readPage(ctx, request)
		if err != nil {
			return fmt.Errorf("page %d: %w", p.Pages, err)
		}
	}
	return nil
}

// readPage returns the next page's URL, or "" after the last.
func (p *pass) readPage(ctx context.Context, request target.Request) (string, error) {
	page, signal, err := p.client.fetch(ctx, p.call, request, target.LookupFailures...)
	p.Signal = p.Signal.Then(signal)
	if err != nil {
		return "", err
	}
	defer page.close()
	items, err := page.items()
	if err != nil {
		p.badPage = page.excerpt()
		return "", err
	}
	envelope, cached := readEnvelope(page.Lookup.Items, request, page.Header, page.json), p.checkFresh(page)
	p.noteIncomplete(page, cmp.Or(checkPage(page, envelope), cached))
	size := len(items)
	if source := p.call.Lookup.Items; source == nil || !plainList.MatchString(source.Source) {
		size = max(size, envelope.longest)
		p.noteIncomplete(page, page.checkFilter())
	}
	p.listed += size
	p.total.keepMax(envelope.total)
	if cached == nil || p.call.Lookup.ByMarker { // An old page may show a state that has since been undone.
		for _, item := range items {
			p.matchItem(page, item)
			p.noteIncomplete(page, p.noteItem(item))
		}
	}
	next, err := page.next(request.URL)
	if err == nil && next == "" {
		p.noteIncomplete(page, p.checkEnd(page, envelope, request, size))
	}
	return next, err
}

func (p *pass) noteIncomplete(page *reply, incomplete error) {
	if incomplete != nil && p.incomplete == nil {
		p.incomplete, p.badPage = fmt.Errorf("page %d: %w", p.Pages, incomplete), page.excerpt()
	}
}

func (p *pass) matchItem(page *reply, item any) {
	p.Items++
	matches, err := page.Matches(item)
	p.evalErr = cmp.Or(p.evalErr, err)
	if !matches {
		return
	}
	encoded, _ := jsondata.Encode(item) // It was JSON.
	sum := sha256.Sum256(encoded)
	if first, seen := p.hitPages[sum]; seen && first != p.Pages {
		return
	}
	if p.Hits < maxHitsKept {
		p.hitPages[sum] = p.Pages
	}
	p.evalErr = cmp.Or(p.AddHit(page.Reply), p.evalErr)
}

// plainList matches an `items` that only selects a list, and so leaves none of it out.
var plainList = regexp.MustCompile(`^[\w.?]+(\[\??["'][^"']*["']\][\w.?]*)*(\.orValue\(\[\]\))?$`)

// checkFilter refuses an `items` that may have left an item out because its text is garbled.
func (r *reply) checkFilter() error {
	source := r.Lookup.Items
	if source == nil || len(r.Garbled) == 0 {
		return nil
	}
	_, _, err := source.Eval(r.Garbled.Guard(r.Vars, source))
	return err
}

func (r *reply) items() ([]any, error) {
	if err := r.checkAnswered(); err != nil {
		return nil, err
	}
	source := r.Lookup.Items
	// An optional field is simply absent from an HTML page, null or "busy", which would pass for a miss.
	needsJSON := source == nil || slices.Contains(source.Uses, "response.json") && r.Status != http.StatusNoContent
	switch kind := jsontext.Value(jsondata.TrimBOM(r.Body)).Kind(); {
	case needsJSON && !r.isJSON:
		return nil, errors.New("the reply is not JSON")
	case needsJSON && kind != '{' && kind != '[':
		return nil, errors.New("the reply is neither an object nor a list")
	case source == nil:
		return []any{r.json}, nil
	}
	return r.EvalItems()
}

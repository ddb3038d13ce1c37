// Package batch draws the review of several operations before one action on them all, and its results.
package batch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/web/explain"
	"github.com/countersign/countersign/web/ui"
)

type Item struct {
	history.Detail
	Definition *catalog.Tool
	// Because is what its tier tells approvers.
	Because string
	// Refusal says why the action cannot be, or was not, done to it.
	Refusal error
	// NoVerdict says why each verdict cannot be given, when the action is to settle.
	NoVerdict map[lifecycle.Verdict]error
	// Changed is set if the operation differs from what was ticked. Its row then starts unticked.
	Changed bool
	// Unticked is set if the person has left it out on the review page.
	Unticked bool
	// Omitted says why the page does not show the content, if it does not.
	Omitted Omission
	// Ticked is what the person saw when they ticked it.
	Ticked lifecycle.Seen
}

func (it Item) isTicked() bool { return !it.Changed && !it.Unticked }

// path leads to the item's own page, showing what has changed since it was ticked.
func (it Item) path() string {
	return ui.SincePath(it.ID, it.Ticked.Digest)
}

// verdictWarning is the first reason why some verdict would be refused for it.
func (it Item) verdictWarning(ctx context.Context) string {
	for _, verdict := range lifecycle.Verdicts {
		if refusal := it.NoVerdict[verdict]; refusal != nil {
			return ui.ShortRefusal(ctx, refusal)
		}
	}
	return ""
}

// Page is a batch before or after it is carried out.
type Page struct {
	ui.Frame
	Action ui.Action
	Items  []Item
	// Name tells this review from others, so that the script can keep its ticks.
	Name string
	// Unseen counts the items that the viewer may not see. Fates has those of them that they were once asked about.
	Unseen int
	Fates  []history.Fate
}

// offers reports whether an item can be ticked. Rejecting and cancelling send
// nothing, so they alone can be done to content that the page does not show.
func (p Page) offers(it Item) bool {
	return it.Refusal == nil && (it.Omitted == "" || p.Action == ui.Reject || p.Action == ui.Cancel)
}

func (p Page) count(matches func(Item) bool) (n int) {
	for _, it := range p.Items {
		if matches(it) {
			n++
		}
	}
	return n
}

func (p Page) refused() int {
	return p.count(func(it Item) bool { return it.Refusal != nil })
}

// withWarnings lists the rows to read before an approval, since its button is at hand before they are in view.
func (p Page) withWarnings() (warned []Item) {
	for _, it := range p.Items {
		if p.Action == ui.Approve && p.offers(it) && (explain.HasWarning(it.Detail) || it.RevisionNumber > 1) {
			warned = append(warned, it)
		}
	}
	return warned
}

func (p Page) markers() string {
	var markers []string
	for _, it := range p.Items {
		if p.offers(it) && it.CarriesMarker(it.Definition.Compiled()) {
			markers = append(markers, it.Marker+"  "+it.OperationID)
		}
	}
	return strings.Join(markers, "\n")
}

// verdictLimits refuses a verdict that no item allows, and warns of one that some do not.
func (p Page) verdictLimits(ctx context.Context) map[lifecycle.Verdict]explain.VerdictLimit {
	limits := map[lifecycle.Verdict]explain.VerdictLimit{}
	for _, verdict := range lifecycle.Verdicts {
		var refusals []error
		for _, it := range p.Items {
			if p.offers(it) && fault.IsFinalRefusal(it.NoVerdict[verdict]) {
				refusals = append(refusals, it.NoVerdict[verdict])
			}
		}
		if n := len(refusals); n > 0 && n == p.count(p.offers) {
			limits[verdict] = explain.LimitOf(ctx, refusals[0])
		} else if n > 0 {
			limits[verdict] = explain.VerdictLimit{Text: ui.N(ctx,
				"Not possible for %d of them, which would stay as it is.",
				"Not possible for %d of them, which would stay as they are.", n)}
		}
	}
	notApplied := limits[lifecycle.VerdictNotApplied]
	notApplied.Effect = p.ifNotApplied(ctx)
	limits[lifecycle.VerdictNotApplied] = notApplied
	return limits
}

// ifNotApplied says what that verdict leads to, if it is the same for every item.
func (p Page) ifNotApplied(ctx context.Context) string {
	return cmp.Or(p.common(func(it Item) string { return explain.IfNotApplied(ctx, it.Operation) }),
		ui.T(ctx, "What follows is not the same for all. Each row says it, after “If it was not applied”."))
}

func (p Page) consequence(ctx context.Context, it Item) string {
	return explain.Consequence(ctx, p.Viewer, it.Detail, p.Action)
}

// common returns what is said of every item that can be ticked, or nothing if that differs.
func (p Page) common(say func(Item) string) string {
	var said []string
	for _, it := range p.Items {
		if p.offers(it) {
			said = append(said, say(it))
		}
	}
	if said = slices.Compact(said); len(said) == 1 {
		return said[0]
	}
	return ""
}

// MaxBytes is the most content on a page of a batch, both as it is stored and as HTML.
const MaxBytes = 8 << 20

// Omission is why a page of a batch does not show an item's content.
type Omission string

const (
	PageFull Omission = "page full"
	TooLarge Omission = "too large"
)

// FitReview omits the content of the items that Review cannot show whole.
func (p *Page) FitReview(ctx context.Context) { p.fit(ctx, reviewContent) }

// FitResults omits the changes of the items that Results cannot show whole.
func (p *Page) FitResults(ctx context.Context) { p.fit(ctx, itemChanges) }

// fit draws each item once for its size, since the stored size says little about that of the HTML.
func (p *Page) fit(ctx context.Context, draw func(Item) templ.Component) {
	room := MaxBytes
	for i, it := range p.Items {
		if it.Omitted != "" || it.Revision == nil {
			continue
		}
		var size byteCount
		isCut, err := ui.Render(ctx, &size, draw(it))
		switch {
		case err != nil || isCut:
			p.Items[i].Omitted = TooLarge
		case int(size) > room:
			p.Items[i].Omitted = PageFull
		default:
			room -= int(size)
		}
	}
}

// byteCount is a writer that only counts, and fails beyond MaxBytes.
type byteCount int

func (n *byteCount) Write(data []byte) (int, error) {
	*n += byteCount(len(data))
	if *n > MaxBytes {
		return 0, errors.New("larger than a page")
	}
	return len(data), nil
}

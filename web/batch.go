package web

import (
	"context"
	"net/url"
	"strings"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
)

// BatchAction is something that can be done to many operations at once.
type BatchAction string

// The batch actions.
const (
	BatchApprove   BatchAction = "approve"
	BatchReject    BatchAction = "reject"
	BatchReconcile BatchAction = "reconcile"
	BatchCancel    BatchAction = "cancel"
	BatchSettle    BatchAction = "settle"
)

// words gives the action's name, and the sentence that confirms it. That has no number,
// since a row can be unticked after the page is drawn.
func (a BatchAction) words(ctx context.Context) (verb, confirm string) {
	switch a {
	case BatchApprove:
		return tr(ctx, "Approve"), tr(ctx, "Approve the ticked operations")
	case BatchReject:
		return tr(ctx, "Reject"), tr(ctx, "Reject the ticked operations")
	case BatchReconcile:
		return tr(ctx, "Reconcile"), tr(ctx, "Reconcile the ticked operations")
	case BatchCancel:
		return tr(ctx, "Cancel"), tr(ctx, "Cancel the ticked operations")
	default:
		return tr(ctx, "Settle"), tr(ctx, "Settle the ticked operations")
	}
}

// commentLabel says who will read the comment, on a single page and in a batch alike.
func (a BatchAction) commentLabel(ctx context.Context) string {
	switch a {
	case BatchReject:
		return tr(ctx, "Tell the agent why")
	case BatchCancel:
		return tr(ctx, "Why, for the record")
	default:
		return tr(ctx, "Comment, for the record")
	}
}

func cannotRecall(ctx context.Context) string {
	return tr(ctx, "This stops further sends. It cannot recall the request that was sent, which may still be applied.")
}

// BatchItem is one row of a batch.
type BatchItem struct {
	history.Detail
	Definition *catalog.Tool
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

// path leads to the item's own page, showing what has changed since it was ticked.
func (it BatchItem) path() string {
	return OperationPath(it.ID) + "?seen=" + url.QueryEscape(it.Ticked.Digest)
}

// verdictWarning is the first reason why some verdict would be refused for it.
func (it BatchItem) verdictWarning(ctx context.Context) string {
	for _, verdict := range lifecycle.Verdicts {
		if refusal := it.NoVerdict[verdict]; refusal != nil {
			return shorten(ctx, why(ctx, refusal), catalog.MaxSummary)
		}
	}
	return ""
}

// BatchPage is a batch before or after it is carried out.
type BatchPage struct {
	Frame
	Action BatchAction
	Items  []BatchItem
	// Name tells this review from others, so that the script can keep its ticks.
	Name string
	// Unseen counts the items that name nothing that the viewer may see. Fates has those of them that the viewer was asked about.
	Unseen int
	Fates  []history.Fate
}

// offers reports whether an item can be ticked. Rejecting and cancelling send
// nothing, so they alone can be done to content that the page does not show.
func (p BatchPage) offers(it BatchItem) bool {
	return it.Refusal == nil && (it.Omitted == "" || p.Action == BatchReject || p.Action == BatchCancel)
}

func (p BatchPage) count(matches func(BatchItem) bool) (n int) {
	for _, it := range p.Items {
		if matches(it) {
			n++
		}
	}
	return n
}

func (p BatchPage) refused() int {
	return p.count(func(it BatchItem) bool { return it.Refusal != nil })
}

func (p BatchPage) markers() string {
	var markers []string
	for _, it := range p.Items {
		if p.offers(it) && ops.CarriesMarker(it.Operation, it.Definition) {
			markers = append(markers, it.Marker+"  "+it.OperationID)
		}
	}
	return strings.Join(markers, "\n")
}

// verdictLimits refuses a verdict that no item allows, and warns of one that some do not.
func (p BatchPage) verdictLimits(ctx context.Context) map[lifecycle.Verdict]verdictLimit {
	limits := map[lifecycle.Verdict]verdictLimit{}
	for _, verdict := range lifecycle.Verdicts {
		var refusals []error
		for _, it := range p.Items {
			if p.offers(it) && fault.IsFinalRefusal(it.NoVerdict[verdict]) {
				refusals = append(refusals, it.NoVerdict[verdict])
			}
		}
		if n := len(refusals); n > 0 && n == p.count(p.offers) {
			limits[verdict] = limitOf(ctx, refusals[0])
		} else if n > 0 {
			limits[verdict] = verdictLimit{text: trn(ctx, "Not possible for %d of them, which would stay as it is.", "Not possible for %d of them, which would stay as they are.", n)}
		}
	}
	notApplied := limits[lifecycle.VerdictNotApplied]
	notApplied.effect = p.ifNotApplied(ctx)
	limits[lifecycle.VerdictNotApplied] = notApplied
	return limits
}

// ifNotApplied says what that verdict leads to, if it is the same for every item.
func (p BatchPage) ifNotApplied(ctx context.Context) (common string) {
	for _, it := range p.Items {
		if !p.offers(it) {
			continue
		}
		effect := ifNotApplied(ctx, it.Operation)
		if common != "" && effect != common {
			return tr(ctx, "What follows is not the same for all. Each says above what becomes of it.")
		}
		common = effect
	}
	return common
}

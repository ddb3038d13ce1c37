package console

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/web/batch"
	"github.com/countersign/countersign/web/ui"
)

const reviewPath, batchPath = "/operations/review", "/operations/batch"

func (v *visit) batchAction() (action, error) {
	a := actions[v.form.Get("action")]
	if a.check == nil {
		return a, fault.New(fault.InvalidRequest, msg.BatchActionUnknown)
	}
	return a, nil
}

func (v *visit) ticked() (action, []lifecycle.Seen, error) {
	a, err := v.batchAction()
	if err != nil {
		return a, nil, err
	}
	items, err := v.items("item")
	if err == nil && len(items) == 0 {
		err = fault.New(fault.InvalidArguments, msg.BatchEmpty)
	}
	return a, items, err
}

func (v *visit) review() error {
	v.flipTick()
	if _, _, err := v.choice(); err != nil {
		return v.refuse(posted{Page: "/"}, err, v.inbox)
	}
	return v.answer(posted{Page: reviewPath, replaces: v.form.Get("review")}, v.showReview)
}

var errBatchForgotten = fault.New(fault.WrongState, msg.FormForgotten)

// showReview shows the items as they stand now, so Back never offers what is done already.
func (v *visit) showReview() error {
	items, ticked, err := v.choice()
	if err != nil {
		return errBatchForgotten
	}
	page, err := v.batchPage(items, func(lifecycle.Seen, *lifecycle.Brief) bool { return true })
	if err != nil {
		return err
	}
	// These two checks read the content. An item without it is left out whatever they would say.
	checkNeedsContent := page.Action == ui.Reconcile || page.Action == ui.Settle
	for i, it := range page.Items {
		_, page.Items[i].Because = v.Ops.TierOf(it.Operation)
		page.Items[i].Unticked = !slices.Contains(ticked, it.Ticked)
		if it.Omitted == "" || !checkNeedsContent {
			page.Items[i].Refusal = actions[string(page.Action)].check(v, it.Operation)
		}
	}
	if page.Action == ui.Settle {
		if err := v.checkVerdicts(page.Items); err != nil {
			return err
		}
	}
	page.Name = v.QueryParam("form")
	page.FitReview(v.ctx())
	return render(v.Context, v.status(nil), batch.Review(page))
}

// checkVerdicts makes the checks of the single page for each row that can be settled.
func (v *visit) checkVerdicts(rows []batch.Item) error {
	var shown []lifecycle.Seen
	for _, it := range rows {
		shown = append(shown, it.Ticked)
	}
	sizes, err := v.history.Sizes(v.ctx(), idsOf(shown))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(v.ctx(), ops.VerdictCheckTimeout)
	defer cancel()
	return cmp.Or(v.forEach(shown, sizes, func(i int, _ lifecycle.Seen) error {
		if it := &rows[i]; it.Omitted == "" && it.Refusal == nil {
			it.NoVerdict = v.Ops.CheckVerdicts(ctx, it.Operation)
		}
		return nil
	})...)
}

// batch applies the action to each item separately, as if its own form had been sent.
func (v *visit) batch() error {
	a, items, err := v.ticked()
	if err != nil {
		return v.refuse(posted{Page: "/"}, err, v.inbox)
	}
	if err := v.checkSharedFields(); err != nil {
		return v.refuse(posted{Page: reviewPath}, err, v.showReview)
	}
	failures, err := v.carryOutAll(a, items)
	if err != nil {
		return err
	}
	if cmp.Or(failures...) == nil {
		return v.confirmBatch(items)
	}
	result := posted{Page: batchPath}
	for _, failure := range failures {
		result.Refusals = append(result.Refusals, refusalOf(failure))
	}
	return v.answer(result, v.showResults)
}

// carryOutAll returns each item's error. Those whose order matters are done in turn, and the rest together.
func (v *visit) carryOutAll(a action, items []lifecycle.Seen) ([]error, error) {
	sizes, err := v.history.Sizes(v.ctx(), idsOf(items))
	if err != nil {
		return nil, err
	}
	rows, err := v.history.Briefs(v.ctx(), v.viewer, idsOf(items))
	if err != nil {
		return nil, err
	}
	isApproval := v.form.Get("action") == string(ui.Approve)
	ordered := v.Ops.InOrderOfDeciding(slices.Collect(maps.Values(rows)), isApproval)
	failures := v.forEach(items, sizes, func(_ int, seen lifecycle.Seen) error {
		if slices.Contains(ordered, seen.ID) {
			return nil
		}
		return a.carryOut(v, seen)
	})
	for _, id := range ordered {
		for i, seen := range items {
			if seen.ID == id {
				carryOut := func(int, lifecycle.Seen) error { return a.carryOut(v, seen) }
				failures[i] = v.forEach(items[i:i+1], sizes, carryOut)[0]
			}
		}
	}
	return failures, nil
}

func (v *visit) confirmBatch(items []lifecycle.Seen) error {
	action, pending, sent := ui.Action(v.form.Get("action")), 0, 0
	rows, _ := v.history.Briefs(v.ctx(), v.viewer, idsOf(items)) // The batch is done, whether or not this can be added.
	for _, o := range rows {
		if action == ui.Approve && o.State == lifecycle.Pending {
			pending++
		}
		if action == ui.Cancel && o.Effect() != lifecycle.EffectNone {
			sent++
		}
	}
	counts := url.Values{
		"count": {strconv.Itoa(len(items))}, "pending": {strconv.Itoa(pending)}, "sent": {strconv.Itoa(sent)},
	}
	return v.redirect("/", string(action), counts)
}

// showResults shows what came of a batch in which some items were refused.
func (v *visit) showResults() error {
	_, items, err := v.ticked()
	refusals := v.posted.Refusals
	if err != nil || len(refusals) != len(items) {
		return errBatchForgotten
	}
	outcome := func(seen lifecycle.Seen) error { return refusals[slices.Index(items, seen)].err() }
	page, err := v.batchPage(items, func(seen lifecycle.Seen, now *lifecycle.Brief) bool {
		return outcome(seen) != nil && seen.Digest != now.Digest
	})
	if err != nil {
		return err
	}
	for i, it := range page.Items {
		page.Items[i].Refusal = outcome(it.Ticked)
	}
	page.FitResults(v.ctx())
	status := http.StatusOK
	if v.Request().Method == http.MethodPost {
		status = http.StatusConflict
	}
	return render(v.Context, status, batch.Results(page))
}

// checkSharedFields finds what would refuse every item alike.
func (v *visit) checkSharedFields() error {
	if v.form.Get("action") != "settle" {
		_, err := v.remark("comment")
		return err
	}
	settlement, err := v.settlement()
	return cmp.Or(err, settlement.Validate())
}

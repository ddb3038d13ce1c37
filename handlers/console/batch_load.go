package console

import (
	"cmp"
	"context"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/web"
)

const (
	// batchWorkers is how many items of one batch are handled at once. An approval may read its object from the target.
	batchWorkers = 8
	// batchWorkBytes bounds the stored size of the items that all batches together
	// handle at once. Checking an item can take fifty times its size in memory.
	batchWorkBytes = 4 << 20
)

// batchPage loads a row for each item, and the content of those that need it, for as
// long as the page has room. judge then adds what the page says about each.
func (v *visit) batchPage(items []lifecycle.Seen, needsContent func(int, *lifecycle.Operation) bool, judge func(int, *web.BatchItem)) (page web.BatchPage, err error) {
	rows, err := v.Ops.GetBriefs(v.ctx(), v.viewer, idsOf(items))
	if err != nil {
		return page, err
	}
	details, err := v.loadWhatFits(items, func(i int) bool { return rows[items[i].ID] != nil && needsContent(i, rows[items[i].ID]) })
	if err != nil {
		return page, err
	}
	var unseen []uuid.UUID
	for i, seen := range items {
		if rows[seen.ID] == nil {
			unseen = append(unseen, seen.ID)
			continue
		}
		it := web.BatchItem{Detail: details[seen], Definition: v.Ops.Catalog.Tools[rows[seen.ID].Tool], Ticked: seen}
		if it.Operation == nil {
			it.Operation, it.Omitted = rows[seen.ID], web.PageFull
		}
		it.Changed = seen.Digest != it.Digest || seen.Attempt != len(it.Attempts)
		judge(i, &it)
		page.Items = append(page.Items, it)
	}
	page.Unseen = len(unseen)
	if page.Fates, err = v.Ops.Fates(v.ctx(), v.viewer, unseen...); err != nil {
		return page, err
	}
	page.Action = web.BatchAction(v.form.Get("action"))
	page.Frame, err = v.frame(nil)
	return page, err
}

// loadWhatFits loads the wanted items whose stored sizes fit on one page together, and always the first.
func (v *visit) loadWhatFits(items []lifecycle.Seen, wanted func(int) bool) (map[lifecycle.Seen]history.Detail, error) {
	var candidates, chosen []lifecycle.Seen
	for i, seen := range items {
		if wanted(i) {
			candidates = append(candidates, seen)
		}
	}
	sizes, err := v.Ops.Sizes(v.ctx(), idsOf(candidates))
	if err != nil {
		return nil, err
	}
	room := web.BatchBytes
	for _, seen := range candidates {
		if sizes[seen.ID] <= room || len(chosen) == 0 {
			chosen, room = append(chosen, seen), room-sizes[seen.ID]
		}
	}
	details := make([]history.Detail, len(chosen))
	failures := v.forEach(chosen, sizes, func(i int, seen lifecycle.Seen) (err error) {
		if details[i], err = v.Ops.Detail(v.ctx(), v.viewer, seen.ID, seen.Digest); fault.Is(err, fault.NotFound) || ops.IsOutOfSight(err) {
			return nil // A revision has just taken it out of the viewer's sight, so it stays without content.
		}
		return err
	})
	loaded := map[lifecycle.Seen]history.Detail{}
	for i, seen := range chosen {
		loaded[seen] = details[i]
	}
	return loaded, cmp.Or(failures...)
}

// forEach calls fn for several items at once, or fewer if they are large, and returns each one's error.
func (v *visit) forEach(items []lifecycle.Seen, sizes map[uuid.UUID]int, fn func(int, lifecycle.Seen) error) []error {
	failures := make([]error, len(items))
	ctx := context.WithoutCancel(v.ctx()) // A confirmed batch goes on, even if its page is closed.
	var workers errgroup.Group
	workers.SetLimit(batchWorkers)
	for i, seen := range items {
		size := int64(min(sizes[seen.ID], batchWorkBytes))
		workers.Go(func() error {
			if failures[i] = v.batchWork.Acquire(ctx, size); failures[i] == nil {
				defer v.batchWork.Release(size)
				failures[i] = fn(i, seen)
			}
			return nil
		})
	}
	_ = workers.Wait() // None returns an error.
	return failures
}

func idsOf(items []lifecycle.Seen) []uuid.UUID {
	ids := make([]uuid.UUID, len(items))
	for i, seen := range items {
		ids[i] = seen.ID
	}
	return ids
}

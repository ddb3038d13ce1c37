package console

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/web/batch"
	"github.com/countersign/countersign/web/ui"
)

const (
	// batchWorkers is how many items of one batch are handled at once, since an approval may wait for its target.
	batchWorkers = 8
	// batchWorkBytes bounds the stored size of the items that all batches together
	// handle at once. Checking an item can take fifty times its size in memory.
	batchWorkBytes = 4 << 20
)

// contentFilter says whether a page needs the content of an operation that was ticked as seen.
type contentFilter func(seen lifecycle.Seen, now *lifecycle.Brief) bool

// batchPage loads a row for each item, and the content of those that need it, for as long as the page has room.
func (v *visit) batchPage(items []lifecycle.Seen, needsContent contentFilter) (batch.Page, error) {
	page := batch.Page{Action: ui.Action(v.form.Get("action"))}
	rows, err := v.history.Briefs(v.ctx(), v.viewer, idsOf(items))
	if err != nil {
		return page, err
	}
	details, err := v.loadWhatFits(slices.DeleteFunc(slices.Clone(items), func(seen lifecycle.Seen) bool {
		return rows[seen.ID] == nil || !needsContent(seen, rows[seen.ID])
	}))
	if err != nil {
		return page, err
	}
	var unseen []uuid.UUID
	for _, seen := range items {
		row := rows[seen.ID]
		if row == nil {
			unseen = append(unseen, seen.ID)
			continue
		}
		it := batch.Item{Detail: details[seen], Definition: v.Ops.Catalog.Tools[row.Tool], Ticked: seen}
		if it.Operation == nil {
			it.Operation = &lifecycle.Operation{Brief: *row} // It is only shown, as one whose content is left out.
			it.Omitted = batch.PageFull
		}
		it.Changed = seen.Digest != it.Digest || seen.Attempt != len(it.Attempts)
		page.Items = append(page.Items, it)
	}
	page.Unseen = len(unseen)
	page.Fates, err = v.history.Fates(v.ctx(), v.viewer, unseen...)
	if err != nil {
		return page, err
	}
	page.Frame, err = v.frame(nil)
	return page, err
}

// loadWhatFits loads the items whose stored sizes fit on one page together, and always the first.
func (v *visit) loadWhatFits(candidates []lifecycle.Seen) (map[lifecycle.Seen]history.Detail, error) {
	sizes, err := v.history.Sizes(v.ctx(), idsOf(candidates))
	if err != nil {
		return nil, err
	}
	var chosen []lifecycle.Seen
	room := batch.MaxBytes
	for _, seen := range candidates {
		if sizes[seen.ID] <= room || len(chosen) == 0 {
			chosen = append(chosen, seen)
			room -= sizes[seen.ID]
		}
	}
	details := make([]history.Detail, len(chosen))
	failures := v.forEach(chosen, sizes, func(i int, seen lifecycle.Seen) (err error) {
		details[i], err = v.history.Detail(v.ctx(), v.viewer, seen.ID, seen.Digest)
		if fault.Is(err, fault.NotFound) || history.IsOutOfSight(err) {
			return nil // A revision has just taken it out of the viewer's sight, so it stays without content.
		}
		if err == nil && details[i].Trail.Untrusted.Exists() { // A search for every item would be too slow.
			details[i], err = v.history.WithOrigins(v.ctx(), v.viewer, details[i])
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
	var workers errgroup.Group
	workers.SetLimit(batchWorkers)
	for i, seen := range items {
		size := int64(min(sizes[seen.ID], batchWorkBytes))
		workers.Go(func() error {
			_ = v.batchWork.Acquire(context.Background(), size) // A batch goes on, even if its page is closed.
			defer v.batchWork.Release(size)
			failures[i] = fn(i, seen)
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

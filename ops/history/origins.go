package history

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/origins"
	"github.com/countersign/countersign/ops/store"
)

// originBytes is how much of the latest taskWindow calls is searched.
const originBytes = 32 << 20

// Origins say in which earlier replies of its trail an operation's values first appeared.
type Origins struct {
	Found []Origin
	// NotFound has its mail addresses and hosts that are in no reply that was searched.
	NotFound []string
	// IsPartial is set if some replies were not searched: erased ones, or those past the window.
	IsPartial bool
}

// Origin has nothing of the reply but the value, which the operation's own page shows anyway.
type Origin struct {
	origins.Value
	// Call gave the reply, and Step is its place among the calls that were searched.
	Call Twin
	Step int
}

// WithOrigins adds those of a pending operation. A configuration with no labels is spared the search.
func (r *Reader) WithOrigins(ctx context.Context, v Viewer, d Detail) (Detail, error) {
	if !r.hasLabels || d.State != lifecycle.Pending || d.Revision == nil || d.IsUndo() {
		return d, nil
	}
	values, err := r.agentsValues(ctx, d)
	if len(values) == 0 {
		return d, err
	}
	window := store.Window{Before: d.Revision.CreatedAt, Calls: taskWindow, Bytes: originBytes}
	calls, err := r.store.EarlierCalls(ctx, &d.Brief, window)
	if err != nil {
		return d, err
	}
	steps := searchReplies(&d.Brief, calls, origins.NewFinder(values))
	isLeftOut := func(s step) bool { return s.IsLeftOut }
	d.Origins.IsPartial = len(calls) == taskWindow || slices.ContainsFunc(steps, isLeftOut)
	for i, value := range values {
		if err := r.addOrigin(v, &d.Origins, value, i, steps); err != nil {
			return d, err
		}
	}
	return d, nil
}

// agentsValues leaves out what an approver has typed. Otherwise an edit could probe replies that they may not open.
func (r *Reader) agentsValues(ctx context.Context, d Detail) ([]origins.Value, error) {
	values := origins.ValuesIn(d.Revision.Params)
	if !d.Edited {
		return values, nil
	}
	asked, err := r.store.Revision(ctx, d.ID, d.History.latest(func(e HistoryEntry) bool {
		return e.Cause == lifecycle.CauseSubmitted || e.Cause == lifecycle.CauseAmended
	}))
	if asked == nil {
		return nil, err
	}
	agents := origins.ValuesIn(asked.Params)
	return slices.DeleteFunc(values, func(value origins.Value) bool { return !slices.Contains(agents, value) }), nil
}

// step is an earlier call of the trail, with the indexes of the values in its reply.
type step struct {
	store.EarlierCall
	holds []int
	isOwn bool
	// loaded is set by load.
	loaded *lifecycle.Operation
}

// load reads the whole call once, however many values its reply holds.
func (s *step) load(from *store.Store) (_ *lifecycle.Operation, err error) {
	if s.loaded == nil {
		s.loaded, err = from.LoadOrStub(s.ID)
	}
	return s.loaded, err
}

func searchReplies(o *lifecycle.Brief, calls []store.EarlierCall, finder *origins.Finder) []step {
	steps := make([]step, len(calls))
	var searches errgroup.Group
	searches.SetLimit(runtime.GOMAXPROCS(0))
	for i, call := range calls {
		searches.Go(func() error {
			reply, isOwn, err := call.Reply(o)
			steps[i] = step{EarlierCall: call, holds: finder.In(reply), isOwn: isOwn || err != nil}
			steps[i].IsLeftOut = call.IsLeftOut || err != nil
			return nil
		})
	}
	_ = searches.Wait() // None fails: a damaged reply is only left out.
	return slices.DeleteFunc(steps, func(s step) bool { return !s.isOwn })
}

func (r *Reader) addOrigin(v Viewer, to *Origins, value origins.Value, index int, steps []step) error {
	first := slices.IndexFunc(steps, func(s step) bool { return slices.Contains(s.holds, index) })
	isInFound := func(o Origin) bool { return o.Step == first+1 && strings.Contains(o.Text, value.Text) }
	if first >= 0 && slices.ContainsFunc(to.Found, isInFound) {
		return nil
	}
	if first >= 0 {
		call, err := steps[first].load(r.store)
		if err != nil {
			return err
		}
		// A reply that repeats what its own call said is no origin.
		if call.Revision != nil && origins.NewFinder([]origins.Value{value}).In(call.Revision.Params) == nil {
			to.Found = append(to.Found, Origin{value, Twin{&call.Brief, v.Sees(&call.Brief)}, first + 1})
		}
	} else if value.Kind == origins.MailAddress || value.Kind == origins.Host {
		to.NotFound = append(to.NotFound, value.Text)
	}
	return nil
}

package history

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/countersign/countersign/ops/lifecycle"
)

// Wait is a range of times that approvals took, from From up to To. Lists can filter by its Name.
type Wait struct {
	Name     string
	From, To time.Duration
}

// Waits covers all times, shortest first.
var Waits = []Wait{
	{"minute", 0, time.Minute}, {"minutes", time.Minute, 10 * time.Minute}, {"hour", 10 * time.Minute, time.Hour},
	{"day", time.Hour, 24 * time.Hour}, {"longer", 24 * time.Hour, 1<<63 - 1},
}

// Trends counts what has come of the operations that were submitted in a period. Each count is the length of a list under the same filters.
type Trends struct {
	// Spans are the hours or days of the period, oldest first. The last is still running.
	Spans []Span
	// Approvals counts by the time that they took, in the order of Waits.
	Approvals  []int
	MedianWait time.Duration
	// Reached counts each milestone, and Tools has those of each tool that people decided on, busiest first.
	Reached map[lifecycle.Milestone]int
	Tools   []ToolDecisions
}

// Span counts by state the operations submitted from Start up to End.
type Span struct {
	Start, End time.Time
	States     map[lifecycle.State]int
}

// ToolDecisions counts one tool's operations by what people decided.
type ToolDecisions struct {
	Tool                       string
	Approved, Rejected, Edited int
}

// Trends covers the last count spans of the given length, which is whole hours, aligned to UTC.
func (r *Reader) Trends(ctx context.Context, v Viewer, length time.Duration, count int) (t Trends, err error) {
	if err := v.requireSeesAll(); err != nil {
		return t, err
	}
	now, err := r.db.Now(ctx)
	if err != nil {
		return t, err
	}
	for i := range count {
		start := now.UTC().Truncate(length).Add(time.Duration(i+1-count) * length)
		t.Spans = append(t.Spans, Span{start, start.Add(length), map[lifecycle.State]int{}})
	}
	var rows []counted
	err = r.db.AdHoc().Select(ctx, &rows, `
		SELECT kind, CASE WHEN kind = 'state' THEN floor(date_part('epoch', hour - $1) / $3) ELSE 0 END AS span,
			CASE WHEN kind = 'milestone' THEN name ELSE '' END AS tool, value, sum(count) AS count
		FROM hourly_counts WHERE hour >= $1 AND hour < $2 GROUP BY 1, 2, 3, 4 HAVING sum(count) > 0`,
		t.Spans[0].Start, t.Spans[count-1].End, length.Seconds())
	byKind := map[string][]counted{}
	for _, row := range rows {
		byKind[row.Kind] = append(byKind[row.Kind], row)
	}
	for _, row := range byKind["state"] {
		t.Spans[row.Span].States[lifecycle.State(row.Value)] = row.Count
	}
	t.addDecisions(byKind["milestone"])
	t.addWaits(byKind["wait"])
	return t, err
}

// counted is how many operations have a state in one span, a milestone with one tool, or a wait. Value names which.
type counted struct {
	Kind, Tool, Value string
	Span, Count       int
}

func (t *Trends) addDecisions(counts []counted) {
	t.Reached = map[lifecycle.Milestone]int{}
	byTool := map[string]map[lifecycle.Milestone]int{}
	for _, c := range counts {
		if byTool[c.Tool] == nil {
			byTool[c.Tool] = map[lifecycle.Milestone]int{}
		}
		byTool[c.Tool][lifecycle.Milestone(c.Value)] = c.Count
		t.Reached[lifecycle.Milestone(c.Value)] += c.Count
	}
	for tool, n := range byTool {
		if d := (ToolDecisions{tool, n[lifecycle.WasApproved], n[lifecycle.WasRejected], n[lifecycle.WasEdited]}); d.Approved+d.Rejected > 0 {
			t.Tools = append(t.Tools, d)
		}
	}
	slices.SortFunc(t.Tools, func(a, b ToolDecisions) int {
		return cmp.Or(b.Approved+b.Rejected-a.Approved-a.Rejected, cmp.Compare(a.Tool, b.Tool))
	})
}

func (t *Trends) addWaits(counts []counted) {
	t.Approvals = make([]int, len(Waits))
	total, below := 0, 0
	bySeconds := map[int]int{}
	for _, c := range counts {
		seconds, _ := strconv.Atoi(c.Value) // The view gives a number.
		bySeconds[seconds] = c.Count
		total += c.Count
	}
	for _, seconds := range slices.Sorted(maps.Keys(bySeconds)) {
		waited := time.Duration(seconds) * time.Second
		t.Approvals[slices.IndexFunc(Waits, func(w Wait) bool { return waited < w.To })] += bySeconds[seconds]
		if 2*below < total {
			t.MedianWait = waited
		}
		below += bySeconds[seconds]
	}
}

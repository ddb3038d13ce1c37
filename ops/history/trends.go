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

// Trends counts what came of the operations submitted in a period. Each count equals that of a filtered list.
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

// Trends covers the last count spans of the given length, which is whole hours, aligned to midnight in zone.
func (r *Reader) Trends(
	ctx context.Context, v Viewer, length time.Duration, count int, zone *time.Location,
) (t Trends, err error) {
	if err := v.requireSeesAll(); err != nil {
		return t, err
	}
	now, err := r.db.Now(ctx)
	if err != nil {
		return t, err
	}
	t.Spans = lastSpans(now.In(zone), length, count)
	var rows []counted
	err = r.db.AdHoc().Select(ctx, &rows, `
		SELECT kind, CASE WHEN kind = 'state' THEN floor(date_part('epoch', hour - $1) / $3) ELSE 0 END AS span,
			CASE WHEN kind = 'milestone' THEN name ELSE '' END AS tool, value, sum(count) AS count
		FROM hourly_counts WHERE hour >= $1 AND hour < $2 GROUP BY 1, 2, 3, 4 HAVING sum(count) > 0`,
		t.Spans[0].Start, t.Spans[count-1].End, length.Seconds())
	t.Reached = map[lifecycle.Milestone]int{}
	byTool, bySeconds := map[string]map[lifecycle.Milestone]int{}, map[int]int{}
	for _, row := range rows {
		switch row.Kind {
		case "state":
			t.Spans[row.Span].States[lifecycle.State(row.Value)] = row.Count
		case "milestone":
			if byTool[row.Tool] == nil {
				byTool[row.Tool] = map[lifecycle.Milestone]int{}
			}
			byTool[row.Tool][lifecycle.Milestone(row.Value)] = row.Count
			t.Reached[lifecycle.Milestone(row.Value)] += row.Count
		case "wait":
			seconds, _ := strconv.Atoi(row.Value) // The view gives a number.
			bySeconds[seconds] = row.Count
		}
	}
	t.addDecisions(byTool)
	t.addWaits(bySeconds)
	return t, err
}

// lastSpans returns count empty spans of that length. The last has now in it. They are aligned to
// midnight at now's offset from UTC, in whole hours, since history is counted by the hour.
func lastSpans(now time.Time, length time.Duration, count int) (spans []Span) {
	_, seconds := now.Zone()
	offset := (time.Duration(seconds) * time.Second).Truncate(time.Hour)
	last := now.UTC().Add(offset).Truncate(length).Add(-offset)
	for i := range count {
		start := last.Add(time.Duration(i+1-count) * length)
		spans = append(spans, Span{start, start.Add(length), map[lifecycle.State]int{}})
	}
	return spans
}

// counted is how many operations have a state in one span, a milestone with one tool, or a wait. Value names which.
type counted struct {
	Kind, Tool, Value string
	Span, Count       int
}

func (t *Trends) addDecisions(byTool map[string]map[lifecycle.Milestone]int) {
	for tool, n := range byTool {
		d := ToolDecisions{tool, n[lifecycle.WasApproved], n[lifecycle.WasRejected], n[lifecycle.WasEdited]}
		if d.Approved+d.Rejected > 0 {
			t.Tools = append(t.Tools, d)
		}
	}
	slices.SortFunc(t.Tools, func(a, b ToolDecisions) int {
		return cmp.Or(b.Approved+b.Rejected-a.Approved-a.Rejected, cmp.Compare(a.Tool, b.Tool))
	})
}

func (t *Trends) addWaits(bySeconds map[int]int) {
	t.Approvals = make([]int, len(Waits))
	total, below := 0, 0
	for _, count := range bySeconds {
		total += count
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

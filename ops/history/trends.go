package history

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lib/pq"

	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// trendsTimeout allows for a period that holds millions of operations.
const trendsTimeout = 30 * time.Second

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

// Trends covers the last count spans of the given length, which are aligned to UTC.
func (r *Reports) Trends(ctx context.Context, length time.Duration, count int) (t Trends, err error) {
	now, err := r.db.Now(ctx)
	if err != nil {
		return t, err
	}
	ctx = pg.WithStatementTimeout(ctx, trendsTimeout)
	for i := range count {
		start := now.UTC().Truncate(length).Add(time.Duration(i+1-count) * length)
		t.Spans = append(t.Spans, Span{start, start.Add(length), map[lifecycle.State]int{}})
	}
	if err := r.countStates(ctx, t.Spans); err != nil {
		return t, err
	}
	counts, err := r.countMilestones(ctx, t.Spans[0].Start, t.Spans[count-1].End)
	t.addDecisions(slices.DeleteFunc(slices.Clone(counts), func(c milestoneCount) bool { return !c.IsByTool }))
	t.addWaits(slices.DeleteFunc(counts, func(c milestoneCount) bool { return c.IsByTool || c.Milestone != lifecycle.WasApproved }))
	return t, err
}

// countStates reads only the index on state.
func (r *Reports) countStates(ctx context.Context, spans []Span) error {
	bounds := pg.NewColumns(2)
	for _, span := range spans {
		bounds.Add(lifecycle.FirstIDAt(span.Start), lifecycle.FirstIDAt(span.End))
	}
	var counts []struct {
		Span  int             `db:"span"`
		State lifecycle.State `db:"state"`
		Count int             `db:"count"`
	}
	err := r.db.AdHoc().Select(ctx, &counts, `
		SELECT b.span, s.state, (SELECT count(*) FROM operations o WHERE o.state = s.state COLLATE "C" AND o.id >= b.first AND o.id < b.next) AS count
		FROM unnest($1::uuid[], $2::uuid[]) WITH ORDINALITY AS b(first, next, span), unnest($3::text[]) AS s(state)`,
		append(pg.Args(bounds), pg.Array(lifecycle.StateNames()))...)
	for _, c := range counts {
		spans[c.Span-1].States[c.State] = c.Count
	}
	return err
}

// milestoneCount counts the operations that reached a milestone, either of one tool or after one wait.
type milestoneCount struct {
	Milestone lifecycle.Milestone `db:"milestone"`
	IsByTool  bool                `db:"is_by_tool"`
	Tool      string              `db:"tool"`
	Seconds   int                 `db:"waited"`
	Count     int                 `db:"count"`
}

// countMilestones reads the period's milestones once, and returns the shorter waits first. The bounds
// are subqueries so that the planner takes the range for a narrow one. Otherwise it may read all history.
func (r *Reports) countMilestones(ctx context.Context, start, end time.Time) (counts []milestoneCount, err error) {
	err = r.db.AdHoc().Select(ctx, &counts, `
		SELECT milestone, tool IS NOT NULL AS is_by_tool, coalesce(tool, '') AS tool, coalesce(waited, 0) AS waited, count(*) AS count
		FROM milestones m WHERE milestone = ANY($1::text[]) AND operation >= (SELECT $2::uuid) AND operation < (SELECT $3::uuid)
		GROUP BY milestone, GROUPING SETS (m.tool, m.waited) ORDER BY m.waited`,
		pq.Array(lifecycle.Milestones), lifecycle.FirstIDAt(start), lifecycle.FirstIDAt(end))
	return counts, err
}

func (t *Trends) addDecisions(counts []milestoneCount) {
	t.Reached = map[lifecycle.Milestone]int{}
	byTool := map[string]map[lifecycle.Milestone]int{}
	for _, c := range counts {
		if byTool[c.Tool] == nil {
			byTool[c.Tool] = map[lifecycle.Milestone]int{}
		}
		byTool[c.Tool][c.Milestone] = c.Count
		t.Reached[c.Milestone] += c.Count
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

func (t *Trends) addWaits(counts []milestoneCount) {
	t.Approvals = make([]int, len(Waits))
	total, below := 0, 0
	for _, c := range counts {
		total += c.Count
	}
	for _, c := range counts {
		waited := time.Duration(c.Seconds) * time.Second
		t.Approvals[slices.IndexFunc(Waits, func(w Wait) bool { return waited < w.To })] += c.Count
		if 2*below < total {
			t.MedianWait = waited
		}
		below += c.Count
	}
}

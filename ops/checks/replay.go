package checks

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// maxExamples is how many operations are kept to show each kind of difference.
const maxExamples = 3

// ToolReplay is what the rules make of one tool's operations.
type ToolReplay struct {
	Name string
	Same int
	// More and Fewer would need another number of approvals, and Others the same number from other people.
	More, Fewer, Others, Refused ReplayDifference
	// Unjudged have no content left, or lack the object that the tool is now bound to.
	Unjudged int
}

// ReplayDifference counts the operations that would fare otherwise in one way.
type ReplayDifference struct {
	Count    int
	Examples []ReplayExample
}

// ReplayExample is one operation, with what it needed and what it would need. Refusal is set in place of Would.
type ReplayExample struct {
	*lifecycle.Operation
	Would   approvals.Ballot
	Refusal error
}

func (d *ReplayDifference) add(e ReplayExample) {
	d.Count++
	if len(d.Examples) < maxExamples {
		e.Revision, e.Result = nil, nil // They may be large.
		d.Examples = append(d.Examples, e)
	}
}

// Replay judges each recent operation in its current revision, with its object as it was read then. It takes them in
// order, so that caps fill as they would have, and begins earlier by the longest `per` of any cap.
func Replay(ctx context.Context, c *catalog.Catalog, s *store.Store, last time.Duration) ([]*ToolReplay, error) {
	now, err := s.Now(ctx)
	if err != nil {
		return nil, err
	}
	since, lead := now.Add(-last), time.Duration(0)
	for _, limit := range c.Caps {
		lead = max(lead, limit.Per)
	}
	j, tools := &judge{checker: New(c), totals: newTotals()}, map[string]*ToolReplay{}
	for o, err := range s.SubmittedSince(ctx, since.Add(-lead)) {
		if err != nil {
			return nil, err
		}
		e := j.judge(o)
		if o.CreatedAt.Before(since) {
			continue
		}
		if tools[o.Tool] == nil {
			tools[o.Tool] = &ToolReplay{Name: o.Tool}
		}
		tools[o.Tool].add(e)
	}
	var inOrder []*ToolReplay
	for _, name := range catalog.Names(tools) {
		inOrder = append(inOrder, tools[name])
	}
	return inOrder, nil
}

func (t *ToolReplay) add(e ReplayExample) {
	switch was := e.Ballot; {
	case errors.Is(e.Refusal, errUnjudged):
		t.Unjudged++
	case e.Refusal != nil:
		t.Refused.add(e)
	case e.Would.Need > was.Need:
		t.More.add(e)
	case e.Would.Need < was.Need:
		t.Fewer.add(e)
	case was.Need > 0 && !slices.Equal(e.Would.From, was.From):
		t.Others.add(e)
	default:
		t.Same++
	}
}

var errUnjudged = errors.New("what the rules need was not stored")

type judge struct {
	checker *Checker
	totals  *totals
}

func (j *judge) judge(o *lifecycle.Operation) ReplayExample {
	if o.Revision == nil {
		return ReplayExample{Operation: o, Refusal: errUnjudged}
	}
	j.totals.advance(o.CreatedAt)
	anew := *o
	anew.Now, anew.Charges = o.Revision.CreatedAt, nil
	t := j.checker.Try(&anew, o.Revision.Params, Sources{
		KeyHolder: NoKeyHolder, CapTotal: j.totals.read,
		ReadObject: func(*catalog.Call) (*target.Object, error) {
			if o.Revision.Object == nil {
				return nil, errUnjudged
			}
			return o.Revision.Object, nil
		},
	}, StepRequest)
	if t.Refusal != nil {
		return ReplayExample{Operation: o, Refusal: t.Refusal}
	}
	for _, charge := range t.Charges {
		j.totals.add(charge, o.CountsUntil(charge))
	}
	// The floor comes from an edit or a twin, so it would apply under any rule.
	return ReplayExample{Operation: o, Would: approvals.Open(t.Rule(), o.Floor, anew.Now)}
}

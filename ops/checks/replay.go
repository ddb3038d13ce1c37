package checks

import (
	"container/heap"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// maxExamples is how many operations are kept to show each kind of difference.
const maxExamples = 3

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
// order, so that caps and trails fill as they would have. It begins earlier by the longest `per` of any cap.
func Replay(ctx context.Context, c *catalog.Catalog, s *store.Store, last time.Duration) ([]*ToolReplay, error) {
	now, err := s.Now(ctx)
	if err != nil {
		return nil, err
	}
	since, lead := now.Add(-last), time.Duration(0)
	if c.RulesReadTrail || c.HasLabel(config.Egress) {
		lead = approvals.TrailOfCaller
	}
	for _, limit := range c.Caps {
		lead = max(lead, limit.Per)
	}
	j := &judge{checker: New(c), totals: map[string]decimal.Decimal{}, trails: replayedTrails{}}
	tools := map[string]*ToolReplay{}
	for o, err := range s.SubmittedSince(ctx, since.Add(-lead)) {
		if err != nil {
			return nil, err
		}
		e := j.judge(o)
		j.trails.add(o, c)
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
	// totals are by a charge's subject, whose hash covers the cap's name.
	totals  map[string]decimal.Decimal
	endings endings
	trails  replayedTrails
}

func (j *judge) readTotal(charge approvals.Charge, _ uuid.UUID) (decimal.Decimal, error) {
	return j.totals[string(charge.Subject)], nil
}

// count adds a charge to its total until that time, or for ever if it is zero.
func (j *judge) count(charge approvals.Charge, until time.Time) {
	subject := string(charge.Subject)
	j.totals[subject] = j.totals[subject].Add(charge.Amount)
	if !until.IsZero() {
		heap.Push(&j.endings, ending{until, subject, charge.Amount})
	}
}

// advance takes out the charges that have stopped counting by now.
func (j *judge) advance(now time.Time) {
	for len(j.endings) > 0 && !j.endings[0].at.After(now) {
		e, _ := heap.Pop(&j.endings).(ending)
		j.totals[e.subject] = j.totals[e.subject].Sub(e.amount)
		if j.totals[e.subject].IsZero() {
			delete(j.totals, e.subject)
		}
	}
}

func (j *judge) judge(o *lifecycle.Operation) ReplayExample {
	if o.Revision == nil {
		return ReplayExample{Operation: o, Refusal: errUnjudged}
	}
	j.advance(o.CreatedAt)
	anew := *o
	anew.Now, anew.Charges, anew.Trail = o.Revision.CreatedAt, nil, approvals.Trail{}
	t := j.checker.Try(&anew, o.Revision.Params, Sources{
		Connection: AnyConnection, KeyHolder: NoKeyHolder, CapTotal: j.readTotal, Trail: j.trails.before,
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
		j.count(charge, o.CountsUntil(charge))
	}
	// The floor comes from an edit or a twin, so it would apply under any rule.
	return ReplayExample{Operation: o, Would: approvals.Open(t.Rule(), o.Floor, anew.Now)}
}

type ending struct {
	at      time.Time
	subject string
	amount  decimal.Decimal
}

// endings is a heap, with the earliest first.
type endings []ending

func (h endings) Len() int           { return len(h) }
func (h endings) Less(i, j int) bool { return h[i].at.Before(h[j].at) }
func (h endings) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *endings) Push(e any)        { *h = append(*h, e.(ending)) }

func (h *endings) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

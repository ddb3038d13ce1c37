package checks

import (
	"container/heap"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/approvals"
)

// totals keeps the caps' totals in memory, as time moves forward.
type totals struct {
	// bySubject needs no cap's name, since a subject's hash covers that.
	bySubject map[string]decimal.Decimal
	endings   endings
}

func newTotals() *totals { return &totals{bySubject: map[string]decimal.Decimal{}} }

func (t *totals) read(charge approvals.Charge, _ uuid.UUID) (decimal.Decimal, error) {
	return t.bySubject[string(charge.Subject)], nil
}

// add counts a charge until that time, or for ever if it is zero.
func (t *totals) add(charge approvals.Charge, until time.Time) {
	subject := string(charge.Subject)
	t.bySubject[subject] = t.bySubject[subject].Add(charge.Amount)
	if !until.IsZero() {
		heap.Push(&t.endings, ending{until, subject, charge.Amount})
	}
}

// advance takes out the charges that have stopped counting by now.
func (t *totals) advance(now time.Time) {
	for len(t.endings) > 0 && !t.endings[0].at.After(now) {
		e, _ := heap.Pop(&t.endings).(ending)
		t.bySubject[e.subject] = t.bySubject[e.subject].Sub(e.amount)
		if t.bySubject[e.subject].IsZero() {
			delete(t.bySubject, e.subject)
		}
	}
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

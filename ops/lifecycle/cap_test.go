package lifecycle

import (
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/target"
)

func charge(before, amount int64) approvals.Charges {
	return approvals.Charges{{
		Cap: "daily", Label: "Dana", Max: decimal.NewFromInt(100), Millis: time.Hour.Milliseconds(),
		Before: decimal.NewFromInt(before), Amount: decimal.NewFromInt(amount),
	}}
}

func charged(before, amount int64) func(*story) {
	return func(s *story) { s.charges = charge(before, amount) }
}

func TestPastACapAWriteNeedsAPersonAndItsEventNamesNoAmount(t *testing.T) {
	submitted(t, 0, charged(60, 40)).want(Queued)

	s := submitted(t, 0, charged(60, 41))
	s.want(Pending)
	note := s.revisionMessage(CauseSubmitted, false).String()
	if !strings.Contains(note, "daily") || strings.Contains(note, "41") {
		t.Errorf("the event says %q", note)
	}
}

func TestACapThatComesToBeExceededVoidsTheApprovals(t *testing.T) {
	s := submitted(t, 1, charged(0, 40))
	s.approve(firstLead)
	s.charges = charge(70, 40)
	s.claim()
	s.want(Pending, string(CauseCapExceeded))

	s.approve(firstLead)
	s.send(applied)
}

func TestACapThatIsRemovedReleasesItsChargeWithoutARevision(t *testing.T) {
	s := submitted(t, 1, charged(0, 40))
	s.charges = nil
	if c := s.applyConfiguration(); !c.Recharged || len(c.Released) != 1 || !c.RequiresInCharge || c.Revised {
		t.Errorf("the change is %+v", c)
	}
}

func TestOnlyWhatMayHaveHappenedCountsUnderACapAndHoldsItsKey(t *testing.T) {
	var stillOpen time.Time
	for name, c := range map[string]struct {
		end         func(*story)
		countsUntil time.Time
		holdsKey    bool
	}{
		"waiting":   {func(*story) {}, stillOpen, true},
		"unknown":   {func(s *story) { s.send(lost) }, stillOpen, true},
		"succeeded": {func(s *story) { s.send(applied) }, start.Add(time.Hour), true},
		"errored":   {func(s *story) { s.send(errorByRule) }, start.Add(time.Hour), true},
		"abandoned": {func(s *story) { s.send(lost); s.settle(VerdictAbandon) }, start.Add(time.Hour), true},
		"refused":   {func(s *story) { s.send(target.Answer{Outcome: target.Refused}) }, start, false},
		"cancelled": {func(s *story) { s.cancel() }, start, false},
	} {
		s := submitted(t, 0, charged(0, 40), withBusinessKey)
		c.end(s)
		key, _ := HeldKey(s.Operation)
		if until := s.CountsUntil(s.Charges[0]); !until.Equal(c.countsUntil) || (key != nil) != c.holdsKey {
			t.Errorf("%s: it counts until %v, and holds the key %q", name, until, key)
		}
	}
}

func TestErasureLeavesNoContentAndKeepsWhatCounts(t *testing.T) {
	s := submitted(t, 0, charged(0, 40), withBusinessKey)
	s.send(target.Answer{Outcome: target.Errored, Message: "Dana is unknown.", Excerpt: "Dana"})
	s.do(func() *Change { return Erase(s.Operation) })
	if stored := string(Encode(s.Record)); strings.Contains(stored, "Dana") || strings.Contains(stored, "ticket") {
		t.Errorf("the record is %s", stored)
	}
	if key, _ := HeldKey(s.Operation); key == nil || len(s.Charges) != 1 || s.Fingerprint == nil || s.Error.Code != CodeTargetError {
		t.Errorf("it has lost more than its content: %+v", s.Record)
	}
}

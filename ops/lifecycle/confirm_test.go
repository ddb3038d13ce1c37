package lifecycle

import (
	"slices"
	"testing"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/target"
)

func withConfirm(s *story) { s.tool.Confirm = &config.Confirm{} }

func (s *story) confirm(reading *target.Reading) *Change {
	s.t.Helper()
	s.claim()
	return s.do(func() *Change { return Confirm(s.Operation, s.Operation, s.readGate(), s.tool, reading) })
}

func TestOnlyReadsThatWereAnsweredConfirmOrContradictAWrite(t *testing.T) {
	holds := []*target.Reading{{IsAnswered: true, Holds: true}}
	differs := []*target.Reading{{IsAnswered: true, Message: "It is still open."}}
	failed := []*target.Reading{{}}
	outage := []*target.Reading{{Signal: target.Signal{Outage: "connection refused"}}}
	for name, c := range map[string]struct {
		readings []*target.Reading
		want     ConfirmStatus
	}{
		"at once":                {holds, Confirmed},
		"after a lag":            {slices.Concat(differs, failed, differs, holds), Confirmed},
		"after a long outage":    {slices.Concat(slices.Repeat(outage, 20), holds), Confirmed},
		"contradicted":           {slices.Repeat(differs, confirmReads), NotConfirmed},
		"never answered":         {slices.Repeat(failed, maxConfirmFailures), Unchecked},
		"beyond hope":            {[]*target.Reading{{IsHopeless: true}}, Unchecked},
		"under another contract": {[]*target.Reading{nil}, Unchecked},
	} {
		s := submitted(t, 0, withConfirm)
		s.send(applied)
		var last *Change
		for _, reading := range c.readings {
			if s.IsDone() || s.Confirmed() != nil || s.DueAt.IsZero() {
				t.Fatalf("%s: it stopped early: %+v", name, s.Confirmation)
			}
			last = s.confirm(reading)
		}
		s.want(Succeeded, string(c.want))
		if !s.IsDone() || (s.Confirmed() == nil) != (c.want == Unchecked) || s.unblocksFollowers() != (c.want == Confirmed) {
			t.Errorf("%s: it ended as %+v", name, s.Confirmation)
		}
		isReported := slices.Contains(last.Notices, NoticeNeedsOperator) && s.Confirmation.Message == "It is still open."
		if isReported != (c.want == NotConfirmed) {
			t.Errorf("%s: the notices are %v", name, last.Notices)
		}
	}
}

func TestACheckIsGivenUpAtTheDeadlineOrOnErasure(t *testing.T) {
	for _, end := range []func(*story){
		func(s *story) { s.fireTimer() },
		func(s *story) { s.do(func() *Change { return Erase(s.Operation) }) },
	} {
		s := submitted(t, 0, withConfirm)
		s.send(applied)
		end(s)
		if s.Confirmation.Status != Unchecked || !s.DueAt.IsZero() || s.confirm(&target.Reading{Holds: true}) != nil {
			t.Errorf("its check is %+v", s.Confirmation)
		}
	}
}

func TestACheckHoldsItsResourceAndAsksOnlyTheAccountThatGotTheWrite(t *testing.T) {
	s := submitted(t, 0, withConfirm, func(s *story) { s.tool.Serialize = true })
	s.send(applied)
	if s.LeaseUntil.IsZero() || s.IsLeased() || !CanConfirm(s.Operation, s.tool) {
		t.Errorf("its lease is until %v, or it cannot be confirmed", s.LeaseUntil)
	}
	s.tool.Account = "theirs"
	if CanConfirm(s.Operation, s.tool) || CanConfirm(s.Operation, nil) {
		t.Error("another account, or a tool that is gone, could confirm it")
	}
}

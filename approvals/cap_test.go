package approvals_test

import (
	"errors"
	"testing"

	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/fault"
)

func charge(before, amount, limit int64) approvals.Charge {
	return approvals.Charge{Cap: "daily", Before: decimal.NewFromInt(before), Amount: decimal.NewFromInt(amount), Max: decimal.NewFromInt(limit)}
}

func totalOf(total int64) func(approvals.Charge) (decimal.Decimal, error) {
	return func(approvals.Charge) (decimal.Decimal, error) { return decimal.NewFromInt(total), nil }
}

func TestAChargeKeepsItsRoomOnlyIfItIsNoLargerAndTheCapNoLower(t *testing.T) {
	within, over := charge(400, 50, 500), charge(490, 50, 500)
	for name, c := range map[string]struct {
		held, wanted      approvals.Charge
		isRevised, isKept bool
	}{
		"the same":                 {within, charge(0, 50, 500), false, true},
		"smaller":                  {within, charge(0, 40, 500), true, true},
		"larger":                   {within, charge(0, 51, 500), true, false},
		"a higher cap":             {within, charge(0, 50, 600), false, true},
		"a lower cap":              {within, charge(0, 50, 499), false, false},
		"over, and checked again":  {over, charge(0, 50, 500), false, true},
		"over, and amended":        {over, charge(0, 50, 500), true, false},
		"over, under a higher cap": {over, charge(0, 50, 600), false, false},
	} {
		got, err := approvals.Charges{c.held}.Reserve(approvals.Charges{c.wanted}, c.isRevised, totalOf(0))
		if err != nil || got[0].IsTaken == c.isKept || c.isKept && got[0].ExceedsCap() != c.held.ExceedsCap() {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestACapIsExceededOnlyPastItsMaxAndMayThenRefuse(t *testing.T) {
	for _, refuses := range []bool{false, true} {
		for total, exceeds := range map[string]bool{"0.1": false, "0.11": true} { // As floats, 0.1 + 0.2 is more than 0.3.
			wanted := approvals.Charge{Cap: "daily", Amount: decimal.New(2, -1), Max: decimal.New(3, -1), Refuses: refuses}
			got, err := approvals.Charges{}.Reserve(approvals.Charges{wanted}, false, func(approvals.Charge) (decimal.Decimal, error) {
				return decimal.NewFromString(total)
			})
			if fault.Is(err, fault.CapExceeded) != (exceeds && refuses) || (len(got.Exceeded()) > 0) != (exceeds && !refuses) {
				t.Errorf("on top of %s, with refuses %t: %+v, %v", total, refuses, got, err)
			}
		}
	}
}

func TestNothingIsChargedForZeroOrWithoutItsTotal(t *testing.T) {
	errDown := errors.New("the database is down")
	unreadable := func(approvals.Charge) (decimal.Decimal, error) { return decimal.Zero, errDown }
	for amount, want := range map[int64]error{0: nil, 1: errDown} {
		got, err := approvals.Charges{}.Reserve(approvals.Charges{charge(0, amount, 5)}, false, unreadable)
		if len(got) > 0 || !errors.Is(err, want) {
			t.Errorf("for %d: %+v, %v", amount, got, err)
		}
	}
}

func TestARenamedCapIsTheSameTotalAndAnotherSubjectIsNot(t *testing.T) {
	over := charge(490, 50, 500)
	renamed, elsewhere := over, over
	renamed.Cap, renamed.StoredAs = "per_day", "daily"
	elsewhere.Subject, elsewhere.Label = []byte("other"), "Dana"
	held := approvals.Charges{over}
	if next := (approvals.Charges{renamed}); next.ExceedsMoreThan(held) || len(held.Without(next)) > 0 || held.Equal(next) || !held.Equal(approvals.Charges{over}) {
		t.Error("a rename exceeds anew, releases the charge, or need not be stored")
	}
	if next := (approvals.Charges{elsewhere}); len(held.Without(next)) != 1 || next.WithoutLabels()[0].Label != "" || next[0].Label == "" {
		t.Error("another subject keeps the charge, or the wrong label is erased")
	}
	if !held.ExceedsMoreThan(approvals.Charges{charge(0, 50, 500)}) {
		t.Error("a charge that used to fit does not exceed anew")
	}
}

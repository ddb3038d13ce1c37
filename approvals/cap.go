package approvals

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
)

// Charge is what one operation counts for under one cap. It is a reservation: it is judged against the total once, when
// it is taken, and what others take later does not push it past the cap.
//
// This file has the rules of caps. Package checks only renders a call's amounts, and the store only keeps the totals.
type Charge struct {
	Cap string `json:"cap"`
	// StoredAs is set if the cap's totals are stored under another name, as after a rename.
	StoredAs string `json:"stored_as,omitzero"`
	// Subject is a hash of the cap's `by`. Label is the start of that text, which retention erases.
	Subject []byte          `json:"subject"`
	Label   string          `json:"label,omitzero"`
	Amount  decimal.Decimal `json:"amount"`
	// Before is the total of the other operations when the charge was taken.
	Before decimal.Decimal `json:"before"`

	// These are the cap's `max`, its `per`, and whether it refuses what would exceed it.
	Max     decimal.Decimal `json:"max"`
	Millis  int64           `json:"millis"`
	Refuses bool            `json:"refuses,omitzero"`

	// IsTaken is set when Before has just been read. The store confirms it as it commits.
	IsTaken bool `json:"-"`
}

func (c Charge) ExceedsCap() bool { return c.Before.Add(c.Amount).GreaterThan(c.Max) }

func (c Charge) StoredCap() string { return cmp.Or(c.StoredAs, c.Cap) }

func (c Charge) SameTotal(other Charge) bool {
	return c.StoredCap() == other.StoredCap() && bytes.Equal(c.Subject, other.Subject)
}

func (c Charge) sameTerms(other Charge) bool {
	return c.SameTotal(other) && c.Amount.Equal(other.Amount) && c.Max.Equal(other.Max) && c.Refuses == other.Refuses
}

type Charges []Charge

// Reserve returns the charges that take the place of held. It reads a total only for a charge that is not held
// already, and refuses one that exceeds a cap which refuses. isRevised says that someone has changed the parameters.
func (held Charges) Reserve(
	wanted Charges, isRevised bool, readTotal func(Charge) (decimal.Decimal, error),
) (reserved Charges, err error) {
	for _, charge := range wanted {
		if charge.Amount.IsZero() {
			continue
		}
		if i := slices.IndexFunc(held, charge.SameTotal); i >= 0 && held[i].hasRoomFor(charge, isRevised) {
			charge.Before = held[i].Before
		} else {
			charge.IsTaken = true
			charge.Before, err = readTotal(charge)
		}
		if err != nil {
			return reserved, err
		}
		if charge.Refuses && charge.ExceedsCap() {
			return reserved, fault.New(fault.CapExceeded, msg.CapExceeded(charge.Cap, charge.Max.String()))
		}
		reserved = append(reserved, charge)
	}
	return reserved, nil
}

// hasRoomFor reports whether wanted can keep c's reservation: it is no larger, and the cap is no lower. A charge that
// exceeded its cap is taken anew after any change, since it may now fit.
func (c Charge) hasRoomFor(wanted Charge, isRevised bool) bool {
	if c.ExceedsCap() {
		return !isRevised && wanted.sameTerms(c)
	}
	return wanted.Amount.LessThanOrEqual(c.Amount) && wanted.Max.GreaterThanOrEqual(c.Max)
}

func (held Charges) Exceeded() (caps []string) {
	for _, c := range held {
		if c.ExceedsCap() {
			caps = append(caps, c.Cap)
		}
	}
	return caps
}

func (held Charges) ExceedsMoreThan(earlier Charges) bool {
	return slices.ContainsFunc(held, func(c Charge) bool {
		didExceed := func(was Charge) bool { return was.StoredCap() == c.StoredCap() && was.ExceedsCap() }
		return c.ExceedsCap() && !slices.ContainsFunc(earlier, didExceed)
	})
}

// Equal reports whether storing other in place of held would change nothing.
func (held Charges) Equal(other Charges) bool {
	return slices.EqualFunc(held, other, func(a, b Charge) bool {
		return a.sameTerms(b) && a.Cap == b.Cap && a.Millis == b.Millis && a.Before.Equal(b.Before)
	})
}

// Without returns the charges to totals that none of the others counts towards.
func (held Charges) Without(others Charges) Charges {
	isShared := func(c Charge) bool { return slices.ContainsFunc(others, c.SameTotal) }
	return slices.DeleteFunc(slices.Clone(held), isShared)
}

func (held Charges) WithoutLabels() Charges {
	held = slices.Clone(held)
	for i := range held {
		held[i].Label = ""
	}
	return held
}

package approvals

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/shopspring/decimal"
)

// Charge is what one operation counts for under one cap. It is a reservation: it is judged against
// the total once, when it is taken, and what others take later does not push it past the cap.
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

// ExceedsCap reports whether the charge took its total past the cap.
func (c Charge) ExceedsCap() bool { return c.Before.Add(c.Amount).GreaterThan(c.Max) }

// StoredCap is the name under which the charge's total is stored.
func (c Charge) StoredCap() string { return cmp.Or(c.StoredAs, c.Cap) }

// SameTotal reports whether both count towards one total.
func (c Charge) SameTotal(other Charge) bool {
	return c.StoredCap() == other.StoredCap() && bytes.Equal(c.Subject, other.Subject)
}

func (c Charge) sameTerms(other Charge) bool {
	return c.SameTotal(other) && c.Amount.Equal(other.Amount) && c.Max.Equal(other.Max) && c.Refuses == other.Refuses
}

// Charges are one operation's.
type Charges []Charge

// Keep returns wanted in the place that the operation holds already, if it is no larger and the cap
// no lower. Otherwise wanted must be taken anew.
// isRevised says that someone has changed the parameters, which may now fit.
func (held Charges) Keep(wanted Charge, isRevised bool) (_ Charge, isKept bool) {
	i := slices.IndexFunc(held, wanted.SameTotal)
	if i < 0 {
		return wanted, false
	}
	wanted.Before = held[i].Before
	if held[i].ExceedsCap() {
		return wanted, !isRevised && wanted.sameTerms(held[i])
	}
	return wanted, wanted.Amount.LessThanOrEqual(held[i].Amount) && wanted.Max.GreaterThanOrEqual(held[i].Max)
}

// Exceeded names the caps that the charges exceed.
func (held Charges) Exceeded() (caps []string) {
	for _, c := range held {
		if c.ExceedsCap() {
			caps = append(caps, c.Cap)
		}
	}
	return caps
}

// ExceedsMoreThan reports whether the charges exceed a cap that the earlier ones did not.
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

// Without returns those of the charges whose total none of the others counts towards.
func (held Charges) Without(others Charges) Charges {
	return slices.DeleteFunc(slices.Clone(held), func(c Charge) bool { return slices.ContainsFunc(others, c.SameTotal) })
}

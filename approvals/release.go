package approvals

import "time"

// A restored database may have forgotten a cancel, a rejection, a revocation or a total. So a write
// is released only by an approval that is given after the restore was noticed.

// ForRelease returns the rule for such a write. If it would have needed nobody, any of the operators may
// release it too, and so may the person who asked for it.
func (r Rule) ForRelease(operators []string) Rule {
	if r.Count == 0 && !r.NeedsPerson {
		r.From = union(r.From, operators)
		r.AllowSelf = true
	}
	r.NeedsPerson = true
	return r
}

// ForRelease returns the ballot of such a write. It has no approvals, and needs at least one.
func (b Ballot) ForRelease(operators []string, now time.Time) Ballot {
	if b.Need == 0 {
		rule := Rule{From: b.From}.ForRelease(operators)
		b.From, b.AllowSelf = rule.From, rule.AllowSelf
	}
	b.Given = nil
	return b.ForPerson(now)
}

// IsUnseen reports whether the ballot lets a write go that no person has seen: it needs nobody, or a grant has met it.
func (b Ballot) IsUnseen() bool { return b.Need == 0 || b.Granted() != nil }

// ForPerson returns the ballot as one that only a person's own approval can meet.
func (b Ballot) ForPerson(now time.Time) Ballot {
	if b.Granted() != nil {
		b.Given = nil
	}
	if b.Need == 0 && b.ExpiresAt.IsZero() {
		b.OpenedAt, b.ExpiresAt = now, now.Add(DefaultExpiry)
	}
	b.Need = max(b.Need, 1)
	return b
}

package lifecycle

import "time"

// An attempt's lease lasts to its deadline. If that is far off, a crash would leave the operation executing for
// minutes, and its target's writes waiting. So such an attempt gets a short lease, which its sender renews.
const (
	// LongestLease is the longest timeout for which one lease covers a whole request. It also bounds each read that comes before or after a send.
	LongestLease = time.Minute
	shortLease   = 20 * time.Second
	// RenewEvery lets a few renewals fail before a short lease runs out.
	RenewEvery = 5 * time.Second
)

// NeedsRenewal reports whether the attempt has a short lease.
func (a Attempt) NeedsRenewal() bool { return a.Deadline.Sub(a.StartedAt) > LongestLease }

// leaseEnd is how far a lease that is given now covers the attempt.
func (a Attempt) leaseEnd(now time.Time) time.Time {
	if a.NeedsRenewal() {
		return earliest(a.Deadline, now.Add(shortLease))
	}
	return a.Deadline
}

// RenewLease extends the lease of sent's last attempt, if o is still waiting for that attempt's answer.
func RenewLease(o, sent *Operation) *Change {
	attempt := sent.Attempts[len(sent.Attempts)-1]
	if o.State != Executing || !o.Attempts[len(o.Attempts)-1].StartedAt.Equal(attempt.StartedAt) {
		return nil
	}
	c := newChange(o)
	c.LeaseUntil = attempt.leaseEnd(c.Now).Add(LeaseMargin)
	return c
}

package approvals

import "time"

// Escalation lets more people decide a ballot that has waited long enough.
type Escalation struct {
	To []string `json:"to"`
	// Since is when the wait began, and Millis how long it lasts.
	Since  time.Time `json:"since"`
	Millis int64     `json:"millis"`
	IsDone bool      `json:"is_done,omitzero"`
}

func (e Escalation) At() time.Time { return e.Since.Add(time.Duration(e.Millis) * time.Millisecond) }

// IsZero reports whether the ballot never escalates.
func (e Escalation) IsZero() bool { return len(e.To) == 0 }

// continuing returns e with the time that has been waited under earlier.
func (e Escalation) continuing(earlier Escalation) Escalation {
	if !e.IsZero() && !earlier.IsZero() {
		e.Since, e.IsDone = earlier.Since, earlier.IsDone && e.Millis <= earlier.Millis
	}
	return e
}

// EscalatesAt is when more people are to be asked, or zero if that will not happen or has.
func (b Ballot) EscalatesAt() time.Time {
	if b.Escalation.IsZero() || b.Escalation.IsDone {
		return time.Time{}
	}
	return b.Escalation.At()
}

// Asked lists the groups and addresses that may decide now. It is empty if no approval is needed.
func (b Ballot) Asked() []string {
	if b.Need == 0 {
		return nil
	}
	return b.mayDecide()
}

func (b Ballot) mayDecide() []string {
	if !b.Escalation.IsDone {
		return b.From
	}
	return union(b.From, b.Escalation.To)
}

// BeforeEscalation returns b as it was before those that it escalates to could decide.
func (b Ballot) BeforeEscalation() Ballot {
	b.Escalation.IsDone = false
	return b
}

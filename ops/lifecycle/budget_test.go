package lifecycle

import (
	"testing"
	"time"

	"github.com/countersign/countersign/ops/limits"
)

func TestPausesStopTheDeadlinesClock(t *testing.T) {
	start := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	minute := func(n int) time.Time { return start.Add(time.Duration(n) * time.Minute) }
	pause := func(from, to int) limits.Pause { return limits.Pause{StartedAt: minute(from), EndedAt: minute(to)} }
	for name, c := range map[string]struct {
		pauses []limits.Pause
		want   int
	}{
		"none":                      {nil, 60},
		"one":                       {[]limits.Pause{pause(10, 30)}, 80},
		"begun before the queueing": {[]limits.Pause{pause(-20, 5)}, 65},
		"overlapping":               {[]limits.Pause{pause(10, 30), pause(20, 40)}, 90},
		"one inside another":        {[]limits.Pause{pause(10, 50), pause(20, 30)}, 100},
		"begun after the deadline":  {[]limits.Pause{pause(70, 90)}, 60},
		"still going":               {[]limits.Pause{{StartedAt: minute(50)}}, 210},
	} {
		o := Brief{Now: minute(200), Pauses: c.pauses, Record: Record{Budget: Budget{QueuedAt: start, Millis: time.Hour.Milliseconds()}}}
		if got := o.Deadline(); !got.Equal(minute(c.want)) {
			t.Errorf("%s: the deadline is after %s, want %d minutes", name, got.Sub(start), c.want)
		}
	}
}

func TestBackoffDoublesUpToAMinuteOrItsBase(t *testing.T) {
	for _, c := range []struct {
		base  time.Duration
		round int
		want  time.Duration
	}{{time.Second, 0, time.Second}, {time.Second, 3, 8 * time.Second}, {time.Second, 1000, time.Minute}, {time.Hour, 2, time.Hour}} {
		if got := backoffCeiling(c.base, c.round); got != c.want {
			t.Errorf("backoffCeiling(%s, %d) = %s, want %s", c.base, c.round, got, c.want)
		}
	}
}

package i18n

import (
	"strconv"
	"time"
)

const day = 24 * time.Hour

// Time writes an instant to the second, in the reader's zone, which it names.
func (l *Locale) Time(t time.Time) string {
	return t.In(l.Zone).Format(l.timeLayout()) + " " + l.Offset(t)
}

// Date writes the day of an instant, in the reader's zone.
func (l *Locale) Date(t time.Time) string { return t.In(l.Zone).Format(l.dateLayout()) }

func (l *Locale) timeLayout() string { return l.T("2 Jan 2006, 15:04:05") }
func (l *Locale) dateLayout() string { return l.T("2 Jan 2006") }

// Duration writes d exactly, as a configured one must be: 60 hours, 1 day, or 1 hour 30 seconds.
func (l *Locale) Duration(d time.Duration) string {
	for _, unit := range []time.Duration{day, time.Hour, time.Minute, time.Second} {
		if d > 0 && d%unit == 0 && (d/unit <= 120 || unit == day) {
			return l.count(d, unit)
		}
	}
	for _, unit := range []time.Duration{day, time.Hour, time.Minute} {
		if d > unit {
			return l.Sentences(l.count(d, unit), l.Duration(d%unit))
		}
	}
	return l.T("%s seconds", strconv.FormatFloat(d.Seconds(), 'f', -1, 64))
}

// About writes d in one unit. It rounds down, so that nobody is told of more time than they have.
func (l *Locale) About(d time.Duration) string {
	// A page is drawn a moment after the event, when a day is 23:59:59.
	for _, step := range []struct{ unit, from, slack time.Duration }{
		{day, 3 * day, time.Minute},
		{time.Hour, 2 * time.Hour, 30 * time.Second},
		{time.Minute, 2 * time.Minute, time.Second},
	} {
		if d+step.slack >= step.from || (d-step.unit).Abs() <= step.slack {
			return l.count(d+step.slack, step.unit)
		}
	}
	if d > 0 && d < time.Second {
		return l.T("under a second")
	}
	return l.count(d, time.Second)
}

// Relative says about how far t is from now.
func (l *Locale) Relative(t, now time.Time) string {
	switch d := t.Sub(now); {
	case d > 0:
		return l.T("in %s", l.About(d))
	case d > -5*time.Second:
		return l.T("just now")
	default:
		return l.T("%s ago", l.About(-d))
	}
}

// count writes the whole units in d.
func (l *Locale) count(d, unit time.Duration) string {
	switch n := int(d / unit); unit {
	case day:
		return l.N("%d day", "%d days", n)
	case time.Hour:
		return l.N("%d hour", "%d hours", n)
	case time.Minute:
		return l.N("%d minute", "%d minutes", n)
	default:
		return l.N("%d second", "%d seconds", n)
	}
}

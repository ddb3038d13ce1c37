package i18n

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // A small container has no zone files.

	"github.com/countersign/countersign/internal/human"
)

// zoneName has one spelling for each zone, which bounds the cache. It leaves out "Local", the server's own.
var zoneName = regexp.MustCompile(`^(UTC|[A-Z][\w+-]{0,30}(/[A-Z][\w+-]{0,30}){1,2})$`)

// zones caches each *time.Location by its name, since loading one reads a file.
var zones sync.Map

// FindZone returns the time zone with an IANA name such as Europe/Berlin, or else UTC and false.
func FindZone(name string) (*time.Location, bool) {
	cached, _ := zones.Load(name)
	if zone, isCached := cached.(*time.Location); isCached {
		return zone, true
	}
	if !zoneName.MatchString(name) {
		return time.UTC, false
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return time.UTC, false
	}
	zones.Store(name, zone)
	return zone, true
}

// In returns l, writing and reading times in that zone.
func (l *Locale) In(zone *time.Location) *Locale {
	own := *l
	own.Zone = zone
	return &own
}

// Offset names the reader's zone at an instant, as in UTC+5:30. A name such as CST would be ambiguous.
func (l *Locale) Offset(t time.Time) string {
	_, seconds := t.In(l.Zone).Zone()
	sign, minutes := "+", seconds/60
	if minutes < 0 {
		sign, minutes = "-", -minutes
	}
	switch {
	case minutes == 0:
		return "UTC"
	case minutes%60 == 0:
		return fmt.Sprintf("UTC%s%d", sign, minutes/60)
	default:
		return fmt.Sprintf("UTC%s%d:%02d", sign, minutes/60, minutes%60)
	}
}

var offsetAtEnd = regexp.MustCompile(` ?UTC(?:([+-])(\d\d?)(?::(\d\d))?)?$`)

// ParseTime reads a time as a page in any language prints it, or as human.ParseTime does. Without an offset it is in
// the reader's zone. isDate says that the text named only a day.
func (l *Locale) ParseTime(text string) (t time.Time, isDate bool, err error) {
	text, zone := strings.Join(strings.Fields(text), " "), l.Zone
	if match := offsetAtEnd.FindStringSubmatch(text); match != nil {
		hours, _ := strconv.Atoi(match[1] + match[2]) // What is left out is 0.
		minutes, _ := strconv.Atoi(match[1] + match[3])
		text, zone = strings.TrimSuffix(text, match[0]), time.FixedZone("", (hours*60+minutes)*60)
	}
	for _, printed := range Locales {
		toTheSecond, date := printed.timeLayout(), printed.dateLayout()
		for _, layout := range []string{toTheSecond, strings.TrimSuffix(toTheSecond, ":05"), date} {
			if t, err := time.ParseInLocation(layout, text, zone); err == nil {
				return t, layout == date, nil
			}
		}
	}
	t, err = human.ParseTimeIn(text, zone)
	return t, len(text) == len(time.DateOnly), err
}

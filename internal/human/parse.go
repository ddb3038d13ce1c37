package human

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

var days = regexp.MustCompile(`^(\d+(?:\.\d+)?)([dw])(.*)$`)

// ParseDuration reads Go's durations, and also days and weeks: 90s, 1d12h, 2w.
func ParseDuration(text string) (time.Duration, error) {
	compact := strings.ReplaceAll(text, " ", "")
	if match := days.FindStringSubmatch(compact); match != nil {
		count, _ := strconv.ParseFloat(match[1], 64)
		hours := count * map[string]float64{"d": 24, "w": 7 * 24}[match[2]]
		compact = strconv.FormatFloat(hours, 'f', -1, 64) + "h" + match[3]
	}
	duration, err := time.ParseDuration(compact)
	if err != nil {
		return 0, fmt.Errorf("%q is not a duration; write it with a unit, such as 30s, 5m, 2h or 1d", text)
	}
	return duration, nil
}

// ParseTime reads a date, or a date and time, as UTC unless it has a zone. Empty text gives the zero time.
func ParseTime(text string) (time.Time, error) { return ParseTimeIn(text, time.UTC) }

// ParseTimeIn is ParseTime with another zone in place of UTC.
func ParseTimeIn(text string, zone *time.Location) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time such as 2026-03-01 or 2026-03-01T14:30", text)
}

// plainAmount leaves out exponents, with which a few bytes could stand for a number of a billion digits.
var plainAmount = regexp.MustCompile(`^[-+]?(\d{1,30}(\.\d{0,30})?|\.\d{1,30})$`)

var ErrNegativeAmount = errors.New("cannot be negative")

// ParseAmount reads an exact decimal number that is not negative.
func ParseAmount(text string) (decimal.Decimal, error) {
	if !plainAmount.MatchString(text) {
		return decimal.Zero, fmt.Errorf(
			"%.40q is not an amount such as 500 or 49.90, with at most 30 digits on each side of the point", text)
	}
	amount, err := decimal.NewFromString(text)
	if amount.IsNegative() {
		return decimal.Zero, ErrNegativeAmount
	}
	return amount, err
}

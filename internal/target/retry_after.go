package target

import (
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"
)

const (
	// maxHold caps Retry-After, so that one absurd value cannot block a target for good.
	maxHold = 24 * time.Hour
	// Numbers of at least these sizes are Unix times, not delays. As a delay, the first would be 31 years.
	epochSeconds, epochMilliseconds = 1e9, 1e12
)

// RetryAfter reads a Retry-After header, or a rule's `retry_after`. targetDate is the reply's Date, if it has one.
func RetryAfter(value any, targetDate string) time.Duration {
	return min(max(until(value, targetDate), 0), maxHold)
}

// until reads a number, a duration or a time. A time is measured on our clock
// and on the target's, and the longer wait is taken.
func until(value any, targetDate string) time.Duration {
	switch v := value.(type) {
	case time.Duration:
		return v
	case time.Time:
		if theirs, err := http.ParseTime(targetDate); err == nil {
			return max(time.Until(v), v.Sub(theirs))
		}
		return time.Until(v)
	case int64, uint64, float64, string:
		text := fmt.Sprint(v)
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return untilNumber(number, targetDate)
		}
		if at, err := http.ParseTime(text); err == nil {
			return until(at, targetDate)
		}
		if at, err := time.Parse(time.RFC3339, text); err == nil {
			return until(at, targetDate)
		}
	}
	return 0
}

func untilNumber(n float64, targetDate string) time.Duration {
	switch {
	case math.IsNaN(n) || math.IsInf(n, 0) || n <= 0:
		return 0
	case n >= epochMilliseconds:
		return until(time.UnixMilli(int64(min(n, 1000*epochMilliseconds))), targetDate)
	case n >= epochSeconds:
		return until(time.UnixMilli(int64(n*1000)), targetDate)
	default:
		return time.Duration(n * float64(time.Second))
	}
}

package ui

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/limits"
)

// Every form carries what its page showed. These write that, and read it back.

// Stamp changes whenever anything is logged about o.
func Stamp(o *lifecycle.Operation) string { return strconv.Itoa(o.Head.Seq) }

func FormatTime(t time.Time) string { return t.Format(time.RFC3339Nano) }

// FormatItem names a row of a batch, and what was seen of it.
func FormatItem(seen lifecycle.Seen) string {
	return strings.Join([]string{seen.ID.String(), seen.Digest, strconv.Itoa(seen.Attempt), FormatTime(seen.At)}, "_")
}

func ParseItem(value string) (lifecycle.Seen, bool) {
	parts := strings.Split(value, "_")
	if len(parts) != 4 {
		return lifecycle.Seen{}, false
	}
	return ParseSeen(parts[0], parts[1], parts[2], parts[3])
}

// ParseSeen reads a form's hidden fields. One that is missing reads as a value that is never current.
func ParseSeen(id, digest, attempt, at string) (seen lifecycle.Seen, ok bool) {
	var err error
	seen.Digest = digest
	seen.Attempt, _ = strconv.Atoi(attempt)
	seen.At, _ = time.Parse(time.RFC3339Nano, at)
	seen.ID, err = uuid.Parse(id)
	return seen, err == nil
}

// ParseSeenScope reads the hidden fields of a form on the Targets page. A program may leave them out.
func ParseSeenScope(form url.Values) (seen limits.SeenScope) {
	seen.Pause = form.Get("pause")
	seen.At, _ = time.Parse(time.RFC3339Nano, form.Get("seen_at"))
	seen.HeldUntil, _ = time.Parse(time.RFC3339Nano, form.Get("held_until"))
	return seen
}

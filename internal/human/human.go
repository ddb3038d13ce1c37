// Package human reads what people type and save: text from any editor, times, amounts, addresses and mistyped names.
// It also shortens text for them.
package human

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/mail"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Normalize undoes what editors add: a byte order mark, UTF-16 and CR LF.
func Normalize(source []byte) []byte {
	if decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), source); err == nil {
		source = decoded
	}
	return bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n"))
}

// Suggest returns `; did you mean "x"?` for the candidate nearest to a mistyped word, or nothing.
func Suggest(word string, candidates []string) string {
	if nearest := Nearest(word, candidates, 2+len(word)/5); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// Nearest returns the candidate that differs least from word, in at most that many characters, or nothing.
func Nearest(word string, candidates []string, within int) string {
	best, bestDistance := "", within+1
	for _, candidate := range slices.Sorted(slices.Values(candidates)) {
		d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if d < bestDistance && d < len(candidate) {
			best, bestDistance = candidate, d
		}
	}
	return best
}

// IsAddress reports whether text is one mail address, with no name or angle brackets around it.
func IsAddress(text string) bool {
	parsed, err := mail.ParseAddress(text)
	return err == nil && parsed.Address == text && len(text) <= 254
}

// ErrTooLarge is wrapped by the error of a file that is over its limit.
var ErrTooLarge = errors.New("is too large")

// ReadFile reads a text file of at most limit bytes, and normalizes it.
func ReadFile(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist", path)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	source, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if len(source) > limit {
		return nil, fmt.Errorf("%s %w: the limit is %d MiB", path, ErrTooLarge, limit>>20)
	}
	source = Normalize(source)
	// NUL bytes are what UTF-16 looks like without its byte order mark.
	if err == nil && (!utf8.Valid(source) || bytes.IndexByte(source, 0) >= 0) {
		return nil, fmt.Errorf("%s is not text in UTF-8; save it in that encoding", path)
	}
	return source, err
}

var cutNotice = regexp.MustCompile(`^… \((\d{1,9}) more characters\)$`)

// Shorten keeps the first limit characters of text, and says how many more there
// were. If text was shortened before, the count covers both cuts.
func Shorten(text string, limit int) string {
	kept, more := Cut(text, limit)
	if more == 0 {
		return kept
	}
	return fmt.Sprintf("%s… (%d more characters)", kept, more)
}

// Cut is Shorten with the count apart, for wording it in another language.
func Cut(text string, limit int) (kept string, more int) {
	body, cutBefore := text, 0
	if i := strings.LastIndex(text, "… ("); i >= 0 {
		if match := cutNotice.FindStringSubmatch(text[i:]); match != nil {
			body = text[:i]
			cutBefore, _ = strconv.Atoi(match[1]) // The pattern allows only digits.
		}
	}
	if len(body) <= limit {
		return body, cutBefore
	}
	count := 0
	for i := range body {
		if count == limit {
			return body[:i], utf8.RuneCountInString(body[i:]) + cutBefore
		}
		count++
	}
	return body, cutBefore
}

// Count writes "1 approval" or "2 approvals", in English.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

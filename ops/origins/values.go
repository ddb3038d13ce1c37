// Package origins picks the values of a call that an approver may want to trace, and finds them in earlier replies.
// That is evidence and no proof, since a model can reword what it has read. It does no I/O.
package origins

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/weblink"
)

const (
	// MaxValues is how many of a call's values are traced.
	MaxValues = 16
	// maxScanned is how many bytes of a call's text they are picked from.
	maxScanned = 32 << 10
	// A shorter value would be found by chance, and a longer one is not copied whole.
	minLength, minWordLength, maxLength = 4, 8, 300
)

// Kind says what a value is. Those that say where a call goes come first.
type Kind int

const (
	MailAddress Kind = iota
	Link
	Host
	Whole
	// Code is a word with several digits, such as an account's number, inside a longer text.
	Code
)

// Value is a parameter, or a part of one.
type Value struct {
	Text string
	Kind Kind
}

var (
	mailAddress = regexp.MustCompile(`[\w.+-]+@[\w-]+(?:\.[\w-]+)+`)
	code        = regexp.MustCompile(`[A-Za-z0-9]*\d{3}[A-Za-z0-9]*`)
)

// ValuesIn returns those of a call's parameters, most telling first.
func ValuesIn(params jsontext.Value) (values []Value) {
	decoded, _ := jsondata.Decode(params) // They have been checked.
	texts := leaves(decoded)
	slices.SortStableFunc(texts, func(a, b string) int { return len(a) - len(b) }) // A long body hides no recipient.
	seen, room := map[string]bool{}, maxScanned
	add := func(kind Kind, found ...string) {
		for _, text := range found {
			if minLength <= len(text) && len(text) <= maxLength && !seen[text] {
				seen[text] = true
				values = append(values, Value{text, kind})
			}
		}
	}
	for _, whole := range texts {
		text := wordsWithin(whole, room)
		room = max(room-len(whole), 0)
		add(MailAddress, mailAddress.FindAllString(text, MaxValues)...)
		for _, link := range weblink.Links(text) {
			add(Link, link)
			add(Host, weblink.Host(link))
		}
		if len(text) >= minWordLength || strings.ContainsAny(text, "0123456789") {
			add(Whole, whole)
		}
		add(Code, code.FindAllString(text, MaxValues)...)
	}
	slices.SortStableFunc(values, func(a, b Value) int { return cmp.Compare(a.Kind, b.Kind) })
	return values[:min(len(values), MaxValues)]
}

// wordsWithin cuts a text to that many bytes, and to the end of a word, so that no value or character is cut short.
func wordsWithin(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return text[:strings.LastIndexAny(text[:size], " \t\r\n\"<>")+1]
}

// leaves returns the strings and the numbers in a decoded value, as text.
func leaves(value any) (texts []string) {
	switch value := value.(type) {
	case nil, bool:
	case string:
		texts = append(texts, value)
	case []any:
		for _, element := range value {
			texts = append(texts, leaves(element)...)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			texts = append(texts, leaves(value[name])...)
		}
	default:
		encoded, _ := jsondata.Encode(value)
		texts = append(texts, string(encoded))
	}
	return texts
}

// Package search says what text an operation is found by, and turns text into the n-grams that index it. It does no I/O.
//
// A query matches an entry that holds each of its words, anywhere and in any letter case. Chinese
// has no spaces between words, so only a search for substrings serves every language. The n-grams
// narrow down the candidates: text that holds a word has all of that word's n-grams.
//
// Entries are stored. A change to Fold or Grams needs a migration that empties them.
package search

import (
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/ops/lifecycle"
)

// Entry is what is stored for one operation.
type Entry struct {
	Text  string
	Grams []int16
}

// EntryOf has o's summary, its IDs, and who asked for it. An erased operation has no summary.
func EntryOf(o *lifecycle.Operation) Entry {
	parts := []string{o.Summary, o.OperationID, o.Run, o.Agent}
	if o.User != nil {
		parts = append(parts, o.User.Label(), o.User.Name)
	}
	for i, part := range parts {
		parts[i], _ = human.Cut(part, catalog.MaxSummary)
	}
	text := Fold(strings.Join(parts, "\n"))
	return Entry{text, Grams(append(strings.Fields(text), o.ID.String()))}
}

// Fold removes the differences of letter case, of width (ＡＢＣ) and of how an accent is encoded.
func Fold(text string) string { return norm.NFKC.String(cases.Fold().String(norm.NFKC.String(text))) }

// Words splits a query, and folds it.
func Words(query string) []string { return strings.Fields(Fold(query)) }

var partOfUUID = regexp.MustCompile(`^[0-9a-f-]{6,36}$`)

// MayBeInUUID reports whether a word is looked for in operations' UUIDs too. A shorter one would be in many by chance.
func MayBeInUUID(word string) bool { return partOfUUID.MatchString(word) }

// Grams hashes every three characters in a row of each word. In Chinese and Korean,
// where a word is often shorter, it also hashes every one and every two.
func Grams(words []string) []int16 {
	var grams []int16
	add := func(gram []rune) { grams = append(grams, int16(crc32.ChecksumIEEE([]byte(string(gram))))) }
	for _, word := range words {
		for rest := []rune(word); len(rest) > 0; rest = rest[1:] {
			for n := 1; n <= min(3, len(rest)); n++ {
				if n == 3 || slices.ContainsFunc(rest[:n], isSyllable) {
					add(rest[:n])
				}
			}
		}
	}
	slices.Sort(grams)
	return slices.Compact(grams)
}

// Rarest leaves out the n-grams that are over ten times as common as the rarest, given their counts in a sample of entries.
// The index would read through their long lists, and they would rule out few candidates.
func Rarest(grams []int16, counts map[int16]int) []int16 {
	least := counts[slices.MinFunc(grams, func(a, b int16) int { return counts[a] - counts[b] })]
	return slices.DeleteFunc(slices.Clone(grams), func(gram int16) bool { return counts[gram] > 10*max(least, 1) })
}

func isSyllable(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hangul)
}

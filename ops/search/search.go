// Package search says what text an operation is found by. It does no I/O.
//
// A query matches text that holds each of its terms, anywhere and in any letter case. Chinese has no spaces between
// words, so only a search for substrings serves every language. The text is stored, so changing Fold needs a migration.
package search

import (
	"regexp"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

var straightQuotes = strings.NewReplacer("‘", "'", "’", "'", "“", `"`, "”", `"`, "„", `"`,
	"«", `"`, "»", `"`, "「", `"`, "」", `"`, "『", `"`, "』", `"`)

// Fold removes the differences of letter case, of width (ＡＢＣ), of how an accent is encoded,
// of the shape of quotation marks, and of the amount of white space.
func Fold(text string) string {
	folded := norm.NFKC.String(cases.Fold().String(norm.NFKC.String(text)))
	return strings.Join(strings.Fields(straightQuotes.Replace(folded)), " ")
}

// Terms folds a query, and splits it into words. What stands in double quotation marks stays one term.
func Terms(query string) (terms []string) {
	parts := strings.Split(Fold(query), `"`)
	for i, part := range parts {
		if isQuoted := i%2 == 1 && i+1 < len(parts); isQuoted {
			terms = appendTerm(terms, part)
			continue
		}
		for word := range strings.FieldsSeq(part) {
			terms = appendTerm(terms, strings.Trim(word, "'`"))
		}
	}
	return terms
}

func appendTerm(terms []string, term string) []string {
	if term = strings.TrimSpace(term); term != "" {
		return append(terms, term)
	}
	return terms
}

var partOfUUID = regexp.MustCompile(`^[0-9a-f-]{6,36}$`)

// MayBeInUUID reports whether a word is looked for in operations' UUIDs too. A shorter one would be in many by chance.
func MayBeInUUID(word string) bool { return partOfUUID.MatchString(word) }

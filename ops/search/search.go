// Package search says what text an operation is found by. It does no I/O.
//
// A query matches text that holds each of its words, anywhere and in any letter case. Chinese has no spaces between
// words, so only a search for substrings serves every language. The text is stored, so changing Fold needs a migration.
package search

import (
	"regexp"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/ops/lifecycle"
)

// TextOf has o's summary, its IDs, and who asked for it. An erased operation has no summary.
func TextOf(o *lifecycle.Operation) string {
	parts := []string{o.Summary, o.OperationID, o.Run, o.Agent}
	if o.User != nil {
		parts = append(parts, o.User.Label(), o.User.Name)
	}
	for i, part := range parts {
		parts[i], _ = human.Cut(part, catalog.MaxSummary)
	}
	return Fold(strings.Join(parts, "\n"))
}

// Fold removes the differences of letter case, of width (ＡＢＣ) and of how an accent is encoded.
func Fold(text string) string { return norm.NFKC.String(cases.Fold().String(norm.NFKC.String(text))) }

// Words splits a query, and folds it.
func Words(query string) []string { return strings.Fields(Fold(query)) }

var partOfUUID = regexp.MustCompile(`^[0-9a-f-]{6,36}$`)

// MayBeInUUID reports whether a word is looked for in operations' UUIDs too. A shorter one would be in many by chance.
func MayBeInUUID(word string) bool { return partOfUUID.MatchString(word) }

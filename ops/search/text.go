package search

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/ops/lifecycle"
)

// Every indexed character costs time at each write, so these bound the parameters and facts that are searched.
const (
	// maxValues is how many strings and numbers of the parameters are considered, from the start.
	maxValues = 1000
	// maxContent is how many characters of them, and of the facts, are kept.
	maxContent = 1000
)

// TextOf has o's summary, its tool, its IDs, who asked for it, and the values of its parameters and facts.
// An erased operation has no summary and no values.
func TextOf(o *lifecycle.Operation) string {
	parts := []string{o.Summary, o.Tool, o.OperationID, o.Run, o.Agent}
	if o.User != nil {
		parts = append(parts, o.User.Label(), o.User.Name)
	}
	for i, part := range parts {
		part, _ = human.Cut(part, catalog.MaxSummary)
		parts[i] = Fold(part)
	}
	text := strings.Join(parts, "\n")
	if o.Revision == nil || o.Erased {
		return text
	}
	return withValues(text, valuesOf(o.Revision))
}

// withValues adds the values that text lacks. It takes short ones first, so that a long one cannot crowd out a name.
func withValues(text string, values []string) string {
	slices.SortStableFunc(values, func(a, b string) int { return len(a) - len(b) })
	room := maxContent
	for i := 0; i < len(values) && room > 0; i++ {
		start, _ := human.Cut(values[i], room)
		if folded := Fold(start); !strings.Contains(text, folded) {
			folded, _ = human.Cut(folded, room) // Folding can make text longer.
			text += "\n" + folded
			room -= utf8.RuneCountInString(folded)
		}
	}
	return text
}

func valuesOf(r *lifecycle.Revision) (values []string) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(r.Params))
	for len(values) < maxValues {
		token, err := decoder.ReadToken()
		if err != nil {
			break
		}
		container, position := decoder.StackIndex(decoder.StackDepth())
		isName := container == '{' && position%2 == 1
		if !isName && (token.Kind() == '"' || token.Kind() == '0') {
			values = append(values, token.String())
		}
	}
	for _, fact := range r.Facts {
		values = append(values, fact.Value)
	}
	return values
}

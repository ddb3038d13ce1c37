package search

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/ops/lifecycle"
)

func TestSpellingsOfOneWordFoldAlike(t *testing.T) {
	for a, b := range map[string]string{"PRINTER": "printer", "Überweisung": "u\u0308berweisung", "ＲＥＦ－１": "ref-1", "STRASSE": "Straße", "ΟΔΟΣ": "οδος", "Возврат": "возврат"} {
		if Fold(a) != Fold(b) {
			t.Errorf("%q folds to %q, and %q to %q", a, Fold(a), b, Fold(b))
		}
	}
}

func TestAnyPartOfAnEntryHasOnlyItsGrams(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("abC -1政策证한éß\n")
	for range 2000 {
		var o lifecycle.Operation
		for range 1 + random.IntN(30) {
			o.Summary += string(alphabet[random.IntN(len(alphabet))])
		}
		summary := []rune(o.Summary)
		from := random.IntN(len(summary))
		text, words := TextOf(&o), Terms(string(summary[from:from+1+random.IntN(len(summary)-from)]))
		if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			t.Fatalf("%q would not find %q", words, o.Summary)
		}
	}
}

func TestAnEntryIsBoundedAndKeepsTheRequester(t *testing.T) {
	o := &lifecycle.Operation{Brief: lifecycle.Brief{OperationID: "Ref-7"}}
	o.Summary, o.User = strings.Repeat("long ", 100_000), &identity.Person{Email: "Li@example.com", Name: "李"}
	if text := TextOf(o); len(text) > 1000 || !strings.HasSuffix(text, "ref-7\n\n\nli@example.com\n李") {
		t.Errorf("got %q", text)
	}
}

func TestAQueryIsSplitIntoWordsAndQuotedPhrases(t *testing.T) {
	for query, want := range map[string]string{
		`“Dana  Lee” A1`: "dana lee|a1", `'a1' o’brien`: "a1|o'brien", `5" disk`: "5|disk", `"" 「政策」`: "政策",
	} {
		if got := strings.Join(Terms(query), "|"); got != want {
			t.Errorf("%s gives %s, want %s", query, got, want)
		}
	}
}

func TestShortValuesAreIndexedBeforeALongOne(t *testing.T) {
	params := `{"body": "` + strings.Repeat("㍿", 100_000) + `", "to": [{"name": "Dana"}], "order": 4711, "rush": true}`
	o := &lifecycle.Operation{Revision: &lifecycle.Revision{Params: []byte(params)}}
	text := TextOf(o)
	if !strings.Contains(text, "dana\n4711\n株式会社") || strings.Contains(text, "name") || len(text) > 3*maxContent+20 {
		t.Errorf("got %d bytes: %.60q", len(text), text)
	}
	if o.Erased = true; strings.TrimSpace(TextOf(o)) != "" {
		t.Error("erased content is indexed")
	}
}

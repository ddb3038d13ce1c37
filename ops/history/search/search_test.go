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
		entry, words := EntryOf(&o), Words(string(summary[from:from+1+random.IntN(len(summary)-from)]))
		if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(entry.Text, word) }) ||
			slices.ContainsFunc(Grams(words), func(gram int16) bool { return !slices.Contains(entry.Grams, gram) }) {
			t.Fatalf("%q would not find %q", words, o.Summary)
		}
	}
}

func TestAnEntryIsBoundedAndKeepsTheRequester(t *testing.T) {
	o := &lifecycle.Operation{OperationID: "Ref-7"}
	o.Summary, o.User = strings.Repeat("long ", 100_000), &identity.Person{Email: "Li@example.com", Name: "李"}
	if text := EntryOf(o).Text; len(text) > 1000 || !strings.HasSuffix(text, "ref-7\n\n\nli@example.com\n李") {
		t.Errorf("got %q", text)
	}
}

func TestStoredGramsDoNotMove(t *testing.T) {
	if got := Grams([]string{"abc"}); !slices.Equal(got, []int16{0x41c2}) { // CRC-32 of "abc" is 0x352441c2.
		t.Errorf("got %v", got)
	}
	if got := len(Grams([]string{"政策", "ab"})); got != 3 {
		t.Errorf("got %d grams", got)
	}
}

func TestRarestKeepsTheGramsThatNarrowASearch(t *testing.T) {
	for _, c := range []struct {
		counts map[int16]int
		want   []int16
	}{
		{nil, []int16{1, 2, 3}},
		{map[int16]int{1: 100, 3: 10}, []int16{2, 3}},
		{map[int16]int{1: 51, 2: 50, 3: 5}, []int16{2, 3}},
		{map[int16]int{1: 100, 2: 100, 3: 100}, []int16{1, 2, 3}},
	} {
		if got := Rarest([]int16{1, 2, 3}, c.counts); !slices.Equal(got, c.want) {
			t.Errorf("with %v it keeps %v, want %v", c.counts, got, c.want)
		}
	}
}

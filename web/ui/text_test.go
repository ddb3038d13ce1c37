package ui

import (
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/human"
)

func TestHeadlineSaysHowMuchIsLeftOut(t *testing.T) {
	fits := strings.Repeat("长", MaxHeadlineLength)
	for text, want := range map[string]string{fits: fits, fits + "abc": fits + "… (3 more characters)", "a\nb": "a ↵ b"} {
		if got := Headline(t.Context(), text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestHeadlineCountsWhatWasCutBeforeItToo(t *testing.T) {
	stored := human.Shorten(strings.Repeat("长", 5000), catalog.MaxSummary)
	if got, want := Headline(t.Context(), stored), strings.Repeat("长", MaxHeadlineLength)+"… (4,800 more characters)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

package invisible

import (
	"strings"
	"testing"
)

func TestRevealShowsOnlyHiddenCharactersAndCanBeUndone(t *testing.T) {
	for text, want := range map[string]string{
		"政策 שלום é\n\t❤\uFE0F":     "政策 שלום é\n\t❤\uFE0F",
		"a\u202Eb\u200B\u2066":     "a⟦U+202E⟧b⟦U+200B⟧⟦U+2066⟧",
		"\U000E0041\x1B\r\u0085":   "⟦U+E0041⟧⟦U+001B⟧⟦U+000D⟧⟦U+0085⟧",
		"\u00AD\u3164\u2028\uFEFF": "⟦U+00AD⟧⟦U+3164⟧⟦U+2028⟧⟦U+FEFF⟧",
		"a\uFE0F❤\uFE0F\uFE0F":     "a⟦U+FE0F⟧❤\uFE0F⟦U+FE0F⟧",
		"⟦x⟧ ⟦U+202E⟧":             "⟦x⟧ ⟦U+27E6⟧U+202E⟧",
	} {
		if got := Reveal(text); got != want || Conceal(got) != text {
			t.Errorf("%q is revealed as %q and undone as %q; want %q", text, got, Conceal(got), want)
		}
	}
}

func TestEmojiAndJoinedScriptsRaiseNoAlarm(t *testing.T) {
	for _, text := range []string{
		"🧑\u200d💻", "👩🏽\u200d🚀", "👨\u200d👩\u200d👧\u200d👦", "🏳\uFE0F\u200d🌈", "❤\uFE0F\u200d🔥", "1\uFE0F\u20E3 #\uFE0F\u20E3", "‼\uFE0F", "☺\uFE0E", "🇨🇳",
		"🏴" + flagTags[1], "می\u200cخواهم", "क्\u200dष क्\u200cष", "ශ්\u200dරී", "Việt vie\u0323\u0302t", "བསྒྲུབས", "שָּׁ֑", "\xff\xfe",
	} {
		if Contains(text) {
			t.Errorf("%q is shown as %s", text, Reveal(text))
		}
	}
}

func TestTheSameCharactersAreShownWhereNothingNeedsThem(t *testing.T) {
	for _, text := range []string{
		"ad\u200dmin", "ad\u200cmin", "🧑\u200d", "🧑\u200d\u200d💻", "🧑\u200c💻", "1\uFE0F0", "$\uFE0F", "می\u200c\u200cخ", "政\u200d策",
		"🏴\U000E0068\U000E0069\U000E007F", "🏴" + flagTags[0] + "\U000E0041", "a" + strings.Repeat("\u0301", 105), "क" + strings.Repeat("\u094D\u200d", 50),
	} {
		if !Contains(text) || Conceal(Reveal(text)) != text {
			t.Errorf("%q is shown as %s", text, Reveal(text))
		}
	}
}

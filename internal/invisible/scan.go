package invisible

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	nonJoiner     = '\u200C'
	joiner        = '\u200D'
	textSelector  = '\uFE0E'
	emojiSelector = '\uFE0F'
	keycap        = '\u20E3'
	blankBraille  = '\u2800'
	blackFlag     = '\U0001F3F4'

	// maxStackedMarks is more than any script puts on one letter. Further marks paint over the lines around it.
	maxStackedMarks = 5
)

// flagTags spell the flags of England, Scotland and Wales. Any other tag characters are invisible text.
var flagTags = []string{
	"\U000E0067\U000E0062\U000E0065\U000E006E\U000E0067\U000E007F",
	"\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F",
	"\U000E0067\U000E0062\U000E0077\U000E006C\U000E0073\U000E007F",
}

type Character struct {
	Rune   rune
	Offset int
}

// Scan says of each character whether it is hidden: it is invisible, or reorders or covers its neighbours.
// One that an emoji or a script needs just there is not, since false alarms teach people to ignore real ones.
func Scan(text string) iter.Seq2[Character, bool] {
	return func(yield func(Character, bool) bool) {
		var previous rune // 0 after a hidden one
		marks, flagEnd := 0, 0
		for i, r := range text {
			_, size := utf8.DecodeRuneInString(text[i:])
			rest := text[i+size:]
			if r < unicode.MaxASCII || !unicode.In(r, unicode.Mn, unicode.Me) && r != joiner && r != nonJoiner {
				marks = 0
			} else {
				marks++
			}
			if r == blackFlag {
				flagEnd = len(text) - len(afterFlagTags(rest))
			}
			hidden := marks > maxStackedMarks || i >= flagEnd && isInvisible(r) && !isNeeded(previous, r, rest)
			if !yield(Character{r, i}, hidden) {
				return
			}
			previous = r
			if hidden {
				previous = 0
			}
		}
	}
}

func afterFlagTags(text string) string {
	for _, tags := range flagTags {
		if rest, ok := strings.CutPrefix(text, tags); ok {
			return rest
		}
	}
	return text
}

func isInvisible(r rune) bool {
	if r <= unicode.MaxASCII {
		return r < ' ' && r != '\n' && r != '\t' || r == unicode.MaxASCII
	}
	return r == blankBraille || '\u2000' <= r && r <= '\u200A' ||
		unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Zl, unicode.Zp) ||
		unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// isNeeded reports whether r, which is invisible, changes how its neighbours look.
func isNeeded(previous, r rune, rest string) bool {
	next, size := utf8.DecodeRuneInString(rest)
	if size == 0 {
		next = 0
	}
	switch r {
	case emojiSelector, textSelector:
		return isPictograph(previous) || next == keycap && strings.ContainsRune("0123456789#*", previous)
	case joiner, nonJoiner:
		joinsEmoji := r == joiner && (isPictograph(previous) || previous == emojiSelector) && isPictograph(next)
		joinsConsonants := isVirama(previous) || unicode.IsLetter(previous) && isVirama(next)
		return joinsEmoji || joinsConsonants || isCursive(previous) && isCursive(next)
	default:
		return false
	}
}

func isPictograph(r rune) bool {
	return r > unicode.MaxASCII && unicode.IsSymbol(r) || strings.ContainsRune("‼⁉ℹ〰〽", r)
}

// isVirama reports whether r is the mark that joins consonants in the scripts of India and its neighbours.
func isVirama(r rune) bool {
	const viramaClass = 9
	return norm.NFC.PropertiesString(string(r)).CCC() == viramaClass
}

func isCursive(r rune) bool {
	return unicode.IsLetter(r) && unicode.In(r, unicode.Arabic, unicode.Syriac, unicode.Mongolian, unicode.Nko)
}

package content

import (
	"regexp"
	"strings"

	"github.com/countersign/countersign/internal/invisible"
)

// A change of white space alone cannot be seen, so it is drawn with signs.

var (
	anyBlanks = regexp.MustCompile(`[\t\n\p{Zs}]+`)
	// outerBlanks are at either end of a text.
	outerBlanks = regexp.MustCompile(`^[\t\p{Zs}]+|[\t\p{Zs}]+$`)
	// doubtfulBlanks are easy to miss: those that start a text or end a line, and unusual spaces.
	doubtfulBlanks = regexp.MustCompile(`^[\t\p{Zs}]+|(?m:[\t\p{Zs}]+$)|[^\P{Zs} ]+`)
)

func signsFor(blanks string) string {
	var signs strings.Builder
	for _, r := range blanks {
		switch r {
		case ' ':
			signs.WriteString("␣")
		case '\t':
			signs.WriteString("⇥")
		case '\n':
			signs.WriteString("↵\n")
		default:
			invisible.WriteCodePoints(&signs, string(r), "⟦", "⟧")
		}
	}
	return signs.String()
}

// withOuterBlanks shows the white space around a value of one line.
func withOuterBlanks(text string) string {
	if strings.Contains(text, "\n") {
		return text
	}
	return outerBlanks.ReplaceAllStringFunc(text, signsFor)
}

// showChangedBlanks marks the white space that is easy to miss, or all of it if nothing else has changed.
func showChangedBlanks(was, is *block) {
	isOnlyBlanks := anyBlanks.ReplaceAllString(was.middle.text, "") == anyBlanks.ReplaceAllString(is.middle.text, "")
	for _, b := range []*block{was, is} {
		if isOnlyBlanks {
			b.middle.text = anyBlanks.ReplaceAllStringFunc(b.middle.text, signsFor)
		} else {
			b.middle.text = withDoubtfulBlanks(b)
		}
	}
}

// withDoubtfulBlanks returns b's middle. A letter stands for the text around it, so a space between words is kept.
func withDoubtfulBlanks(b *block) string {
	var before, after string
	if b.head != "" {
		before = "x"
	}
	if b.tail != "" && !strings.HasPrefix(b.tail, "\n") {
		after = "x"
	}
	text := doubtfulBlanks.ReplaceAllStringFunc(before+b.middle.text+after, signsFor)
	return text[len(before) : len(text)-len(after)]
}

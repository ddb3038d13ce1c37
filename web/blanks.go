package web

import (
	"regexp"
	"strings"
)

// White space cannot be seen at the end of a line, nor can one kind be told from another. These put a sign in its place.

var (
	anyBlanks = regexp.MustCompile(`[\t\n\p{Zs}]+`)
	// outerBlanks are at either end of a text.
	outerBlanks = regexp.MustCompile(`^[\t\p{Zs}]+|[\t\p{Zs}]+$`)
	// doubtfulBlanks are all that a reader would not take for what they are: those that start a text or end a line, and unusual spaces.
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
			writeCodePoints(&signs, string(r), "⟦", "⟧")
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

// showChangedBlanks shows the white space in the middles, in which two blocks differ. If they differ in nothing else, it shows all of it.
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

// withDoubtfulBlanks returns b's middle. A letter stands in for any text around it, so that a space between words is left alone.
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

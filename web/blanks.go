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
	// doubtfulBlanks are all that a reader would not take for what they are: those at the end of a line, and unusual spaces.
	doubtfulBlanks = regexp.MustCompile(`(?m:[\t\p{Zs}]+$)|[^\P{Zs} ]+`)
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

// withChangedBlanks shows the white space in the parts in which two texts differ. If they differ in nothing else, it shows all of it.
func withChangedBlanks(was, is string) (string, string) {
	if anyBlanks.ReplaceAllString(was, "") == anyBlanks.ReplaceAllString(is, "") {
		return anyBlanks.ReplaceAllStringFunc(was, signsFor), anyBlanks.ReplaceAllStringFunc(is, signsFor)
	}
	show := func(text string) string {
		return outerBlanks.ReplaceAllStringFunc(doubtfulBlanks.ReplaceAllStringFunc(text, signsFor), signsFor)
	}
	return show(was), show(is)
}

// Package diff finds what differs between two JSON values, by path, and between two texts, by line.
package diff

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Kind says what became of some lines.
type Kind int

const (
	Kept Kind = iota
	Removed
	Added
	// Folded lines are kept too, and far from any change.
	Folded
)

// contextLines is how many kept lines stand on each side of a change.
const contextLines = 2

// Block is a run of lines of one kind. Text has their line breaks.
type Block struct {
	Kind  Kind
	Text  string
	Lines int
}

// Lines returns the blocks that turn before into after, in order.
func Lines(before, after string) (blocks []Block) {
	was, is := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	add := func(kind Kind, lines []string) {
		if len(lines) > 0 {
			blocks = append(blocks, Block{kind, strings.Join(lines, ""), len(lines)})
		}
	}
	keep := func(lines []string, head, tail int) {
		if len(lines) <= head+tail+1 {
			add(Kept, lines)
			return
		}
		add(Kept, lines[:head])
		add(Folded, lines[head:len(lines)-tail])
		add(Kept, lines[len(lines)-tail:])
	}
	done, head := 0, 0
	for _, change := range lcs.DiffLines(was, is) {
		keep(was[done:change.Start], head, contextLines)
		add(Removed, was[change.Start:change.End])
		add(Added, is[change.ReplStart:change.ReplEnd])
		done, head = change.End, contextLines
	}
	keep(was[done:], head, 0)
	return blocks
}

// SameEnds returns how many bytes two texts share at their start, and then at their end.
// Neither cut falls inside a character as people see one, such as an emoji or a letter with its accents.
func SameEnds(a, b string) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head > 0 && (!canCut(a, head) || !canCut(b, head)) {
		head--
	}
	for tail < shorter-head && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	for tail > 0 && (!canCut(a, len(a)-tail) || !canCut(b, len(b)-tail)) {
		tail--
	}
	return head, tail
}

// canCut is cautious: it allows a cut only before a character that never joins the one before it.
func canCut(text string, at int) bool {
	const firstCombiningMark = '\u0300'
	next, _ := utf8.DecodeRuneInString(text[at:])
	return at == len(text) || next < firstCombiningMark ||
		unicode.In(next, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Punct)
}

package content

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/web/internal/diff"
	"github.com/countersign/countersign/web/ui"
)

// Short values stand side by side. Long ones are compared by line, and then within the lines.

const (
	// shortValue is the most bytes of a value that stands beside the other, whole.
	shortValue = 160
	// maxBlocks bounds the runs of lines in one view. Further changes are shown as one run each.
	maxBlocks = 2000
	// keptAround is how many bytes of unchanged text stay on each side of a change within lines.
	keptAround = 120
)

// piece is a text with its share of the page, in bytes of HTML.
type piece struct {
	text string
	room int
}

// block is a run of lines. In one that replaces another, only middle differs, and
// skippedBefore and skippedAfter count the unchanged characters that are left out.
type block struct {
	diff.Block
	head, tail                  string
	middle                      *piece
	skippedBefore, skippedAfter int
}

// laidOut is a change with either its two sides or its blocks.
type laidOut struct {
	change
	was, is block
	blocks  []block
}

// layOut shares blockBytes among the changes. cut says that some text is not whole.
func layOut(found []change) (all []laidOut, cut bool) {
	var pieces []*piece
	blocksLeft := maxBlocks
	for _, c := range found {
		l, was, is := laidOut{change: c}, ValueText(c.before), ValueText(c.after)
		isLong := max(len(was), len(is)) > shortValue || strings.Contains(was+is, "\n")
		if isLong && c.before.Kind() == c.after.Kind() && was != is {
			l.blocks = blocksOf(was, is, blocksLeft)
			blocksLeft -= len(l.blocks)
		} else {
			l.was, l.is = sideBySide(c.before, c.after)
			pieces = append(pieces, l.was.middle, l.is.middle)
		}
		for _, b := range l.blocks {
			pieces = append(pieces, b.middle)
		}
		all = append(all, l)
	}
	return all, share(pieces, ui.MaxBlockBytes)
}

// sideBySide marks where two values differ. That is all of each, unless both are text.
func sideBySide(before, after jsontext.Value) (was, is block) {
	was.Text, is.Text = ValueText(before), ValueText(after)
	if was.Text == is.Text { // Such as 5 and "5".
		was.Text, is.Text = string(before), string(after)
	}
	was.middle, is.middle = &piece{was.Text, ui.MaxBlockBytes}, &piece{is.Text, ui.MaxBlockBytes}
	if before.Kind() == '"' && after.Kind() == '"' {
		markDifference(&was, &is)
	}
	return was, is
}

// markDifference leaves in each block's middle only what the other does not have.
func markDifference(was, is *block) {
	head, tail := diff.SameEnds(was.Text, is.Text)
	was.narrow(head, tail)
	is.narrow(head, tail)
	showChangedBlanks(was, is)
}

func blocksOf(was, is string, limit int) (blocks []block) {
	runs := diff.Lines(was, is)
	if len(runs) > limit {
		runs = []diff.Block{{Kind: diff.Removed, Text: was}, {Kind: diff.Added, Text: is}}
	}
	for i, run := range runs {
		b := block{Block: run, middle: &piece{text: run.Text}}
		switch {
		case run.Kind == diff.Folded:
			b.middle.text = ""
		case run.Kind == diff.Kept && len(run.Text) > 4*keptAround:
			b.Kind, b.middle.text = diff.Folded, ""
		case run.Kind == diff.Added && i > 0 && runs[i-1].Kind == diff.Removed:
			markDifference(&blocks[i-1], &b)
		case run.Kind != diff.Kept && strings.TrimSpace(run.Text) == "":
			b.middle.text = anyBlanks.ReplaceAllStringFunc(run.Text, signsFor)
		}
		blocks = append(blocks, b)
	}
	return blocks
}

// narrow sets apart the ends that the block shares with another, and leaves out most of a long one.
func (b *block) narrow(head, tail int) {
	end := len(b.Text) - tail
	b.head, b.middle.text, b.tail = b.Text[:head], b.Text[head:end], b.Text[end:]
	if head > 2*keptAround {
		from := runeStart(b.head, head-keptAround)
		b.skippedBefore, b.head = utf8.RuneCountInString(b.head[:from]), b.head[from:]
	}
	if tail > 2*keptAround {
		to := runeStart(b.tail, keptAround)
		b.skippedAfter, b.tail = utf8.RuneCountInString(b.tail[to:]), b.tail[:to]
	}
}

func runeStart(text string, at int) int {
	for at > 0 && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

// share gives the short pieces what they need first, so that a long one cannot crowd out an amount.
func share(pieces []*piece, room int) (cut bool) {
	slices.SortStableFunc(pieces, func(a, b *piece) int { return len(a.text) - len(b.text) })
	for i, p := range pieces {
		p.room = room / (len(pieces) - i)
		end, size := ui.Fit(p.text, p.room)
		room -= size
		cut = cut || end < len(p.text)
	}
	return cut
}

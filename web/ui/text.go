package ui

import (
	"bufio"
	"context"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/a-h/templ"

	"github.com/countersign/countersign/internal/invisible"
)

// These keep a page bounded in bytes, whatever agents and targets send.
// Parameters alone are never cut: intake has limited them to 1 MiB.
const (
	// MaxTextLength is the most characters of a message or a comment. It is above what a person may type.
	MaxTextLength = 20_000
	// MaxBlockBytes is the most HTML for a request, an object, a result or a reason.
	MaxBlockBytes = 2 << 20
	// maxMarks is how many runs of hidden characters a page highlights. Later ones are written as ⟦U+202E⟧.
	maxMarks = 5000
)

// renderState is what the components of one page share.
type renderState struct {
	marks int
	// cut is set once content has been drawn only in part.
	cut bool
}

type renderStateKey struct{}

func renderStateOf(ctx context.Context) *renderState {
	if d, ok := ctx.Value(renderStateKey{}).(*renderState); ok {
		return d
	}
	return &renderState{}
}

// Render draws a page, and reports whether any text on it had to be cut short.
func Render(ctx context.Context, to io.Writer, page templ.Component) (isCut bool, err error) {
	var state renderState
	err = page.Render(context.WithValue(ctx, renderStateKey{}, &state), to)
	return state.cut, err
}

// Characters draws all of an untrusted text, with hidden characters as their code points.
func Characters(text string) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, to io.Writer) error {
		page, out := renderStateOf(ctx), bufio.NewWriterSize(to, 512) // Flush reports any failed write.
		for run, hidden := range invisible.Runs(text) {
			switch {
			case !hidden:
				_, _ = out.WriteString(templ.EscapeString(run))
			case page.marks < maxMarks:
				page.marks++
				_, first := utf8.DecodeRuneInString(run)
				title := templ.EscapeString(T(ctx, "Hidden characters, shown by code point"))
				_, _ = out.WriteString(`<span class="codepoint" title="` + title + `">`)
				invisible.WriteCodePoints(out, run[:first], "", "")
				invisible.WriteCodePoints(out, run[first:], " ", "")
				_, _ = out.WriteString(`</span>`)
			default:
				invisible.WriteCodePoints(out, run, "⟦", "⟧")
			}
		}
		return out.Flush()
	})
}

// CharactersWithin draws as much of text as takes limit bytes of HTML, and says how much is left out.
func CharactersWithin(text string, limit int) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, to io.Writer) error {
		end, _ := Fit(text, limit)
		if err := Characters(text[:end]).Render(ctx, to); err != nil || end == len(text) {
			return err
		}
		renderStateOf(ctx).cut = true
		return cutNotice(utf8.RuneCountInString(text[end:])).Render(ctx, to)
	})
}

// Fit returns where text must end to take at most limit bytes of HTML, and how many it then takes.
func Fit(text string, limit int) (end, size int) {
	for c, hidden := range invisible.Scan(text) {
		cost := utf8.RuneLen(c.Rune)
		if hidden {
			cost = len("⟦U+10FFFF⟧")
		} else if strings.ContainsRune(`<>&"'`, c.Rune) {
			cost = len("&amp;")
		}
		if size+cost > limit {
			return c.Offset, size
		}
		size += cost
	}
	return len(text), size
}

// Package invisible finds the characters that could make untrusted text read differently from what it is,
// and writes them as code points.
package invisible

import (
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"
)

// Runs splits text into runs of visible characters and runs of hidden ones, and says which are hidden.
func Runs(text string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		start, hidden := 0, false
		for c, isHidden := range Scan(text) {
			if isHidden != hidden {
				if !yield(text[start:c.Offset], hidden) {
					return
				}
				start, hidden = c.Offset, isHidden
			}
		}
		yield(text[start:], hidden)
	}
}

func Contains(text string) bool {
	for _, hidden := range Runs(text) {
		if hidden {
			return true
		}
	}
	return false
}

// WriteCodePoints writes each character as U+202E, between before and after. A write error is left for out to report.
func WriteCodePoints(out io.Writer, hidden, before, after string) {
	var code []byte
	for _, r := range hidden {
		code = append(append(code[:0], before...), "U+"...)
		for shift := 20; shift >= 0; shift -= 4 {
			if shift < 16 || r>>shift > 0 {
				code = append(code, "0123456789ABCDEF"[r>>shift&0xF])
			}
		}
		code = append(code, after...)
		_, _ = out.Write(code)
	}
}

// Reveal writes hidden characters as ⟦U+202E⟧, for places that take no markup.
func Reveal(text string) string {
	var out strings.Builder
	for run, hidden := range Runs(text) {
		if hidden {
			WriteCodePoints(&out, run, "⟦", "⟧")
		} else {
			// Text that imitates the notation must not be read back as it.
			out.WriteString(strings.ReplaceAll(run, "⟦U+", "⟦U+27E6⟧U+"))
		}
	}
	return out.String()
}

var revealed = regexp.MustCompile(`⟦U\+([0-9A-F]{4,6})⟧`)

// Conceal undoes Reveal.
func Conceal(text string) string {
	return revealed.ReplaceAllStringFunc(text, func(match string) string {
		code, _ := strconv.ParseInt(revealed.FindStringSubmatch(match)[1], 16, 32)
		return string(rune(code))
	})
}

// Package ui has the parts that all pages of the console share: the frame, small components, paths and common words.
// Each area of the console is a package beside this one. They do no I/O, and do not import each other.
//
// Whatever an agent, a target or a person wrote is drawn with Text: never as markup or a link, with every invisible
// character shown, and never cut without saying so. Our own words go through T, and our links through URL.
package ui

import (
	"context"
	"regexp"
	"time"

	"github.com/a-h/templ"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/i18n"
	"github.com/countersign/countersign/internal/msg"
)

// T words a format in the reader's language.
func T(ctx context.Context, format string, args ...any) string {
	return i18n.From(ctx).T(format, args...)
}

// N is T for a message about n things.
func N(ctx context.Context, one, many string, n int, args ...any) string {
	return i18n.From(ctx).N(one, many, n, args...)
}

// Say words a message of the core.
func Say(ctx context.Context, m msg.Message) string { return i18n.From(ctx).Message(m) }

func Refusal(ctx context.Context, err error) string { return Say(ctx, fault.From(err).Message) }

// ShortRefusal is Refusal for a place that has room for only a few lines.
func ShortRefusal(ctx context.Context, err error) string {
	return Shorten(ctx, Refusal(ctx, err), catalog.MaxSummary)
}

func Sentences(ctx context.Context, all ...string) string { return i18n.From(ctx).Sentences(all...) }

func Count(ctx context.Context, n int) string { return i18n.From(ctx).Count(n) }

func ExactTime(ctx context.Context, t time.Time) string { return i18n.From(ctx).Time(t) }

func RelativeTime(ctx context.Context, t, now time.Time) string {
	return i18n.From(ctx).Relative(t, now)
}

// Duration is exact, as a configured one must be.
func Duration(ctx context.Context, d time.Duration) string { return i18n.From(ctx).Duration(d) }

// Age is about how long ago t was.
func Age(ctx context.Context, t, now time.Time) string {
	return i18n.From(ctx).About(max(now.Sub(t), time.Second))
}

// Shorten keeps the first limit characters of text, and says how many more there were.
func Shorten(ctx context.Context, text string, limit int) string {
	kept, more := human.Cut(text, limit)
	if more == 0 {
		return kept
	}
	return kept + T(ctx, "… (%d more characters)", more)
}

var placeholder = regexp.MustCompile(`\{\d\}`)

// Fill draws a sentence with a component in place of each {0}, {1} and so on. A translation may reorder them.
func Fill(sentence string, parts ...templ.Component) templ.Component {
	var all []templ.Component
	done := 0
	for _, match := range placeholder.FindAllStringIndex(sentence, -1) {
		if i := int(sentence[match[0]+1] - '0'); i < len(parts) {
			all = append(all, Plain(sentence[done:match[0]]), parts[i])
			done = match[1]
		}
	}
	return templ.Join(append(all, Plain(sentence[done:]))...)
}

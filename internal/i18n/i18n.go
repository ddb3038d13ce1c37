// Package i18n words text for people in their language.
//
// The English in the source is the key of each message, as with gettext. Another
// language is one .po file in locales, named for its BCP 47 tag. Text for agents is never translated.
package i18n

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"time"

	"github.com/leonelquinteros/gotext"
	"golang.org/x/text/language"

	"github.com/countersign/countersign/internal/msg"
)

//go:embed locales/*.po
var files embed.FS

// Locale is one language's messages, with how its reader writes numbers and times.
type Locale struct {
	Tag language.Tag
	// Name is what the language calls itself.
	Name string
	// Numbers is the language whose separators and currency symbols are used.
	Numbers  language.Tag
	Zone     *time.Location
	messages *gotext.Po
}

// English needs no catalog.
var English = newLocale(language.English, "English", gotext.NewPo())

func newLocale(tag language.Tag, name string, messages *gotext.Po) *Locale {
	return &Locale{Tag: tag, Name: name, Numbers: tag, Zone: time.UTC, messages: messages}
}

// Locales lists every language, English first.
var Locales, matcher = load()

func load() ([]*Locale, language.Matcher) {
	locales, tags := []*Locale{English}, []language.Tag{English.Tag}
	paths, _ := fs.Glob(files, "locales/*.po") // Reading embedded files cannot fail.
	for _, path := range paths {
		messages := gotext.NewPoFS(files)
		messages.ParseFile(path)
		tag := language.MustParse(strings.TrimSuffix(strings.TrimPrefix(path, "locales/"), ".po"))
		locales = append(locales, newLocale(tag, messages.Headers.Get("X-Language-Name"), messages))
		tags = append(tags, tag)
	}
	return locales, language.NewMatcher(tags)
}

func Tags() (tags []string) {
	for _, l := range Locales {
		tags = append(tags, l.Tag.String())
	}
	return tags
}

// Match returns the best locale for a language tag or an Accept-Language header, or else English and false.
func Match(accepted string) (*Locale, bool) {
	tags, _, _ := language.ParseAcceptLanguage(accepted) // A malformed one names no language.
	for _, tag := range tags {
		if _, i, confidence := matcher.Match(tag); confidence != language.No && baseOf(tag) == baseOf(Locales[i].Tag) {
			return Locales[i], true
		}
	}
	return English, false
}

func baseOf(tag language.Tag) language.Base {
	base, _ := tag.Base()
	return base
}

type localeKey struct{}

func With(ctx context.Context, l *Locale) context.Context {
	return context.WithValue(ctx, localeKey{}, l)
}

// From returns the reader's locale, or English.
func From(ctx context.Context) *Locale {
	if l, ok := ctx.Value(localeKey{}).(*Locale); ok {
		return l
	}
	return English
}

// T translates format, and fills it in as fmt does. format must be a literal, so that the catalog's test finds it.
func (l *Locale) T(format string, args ...any) string {
	return l.messages.Get(format, l.withSeparators(args)...)
}

// N is T for a message about n things. n is also its first argument, which the form for one may leave out.
func (l *Locale) N(one, many string, n int, args ...any) string {
	format := l.messages.GetN(one, many, n)
	if !strings.Contains(format, "%") {
		return format
	}
	return fmt.Sprintf(format, l.withSeparators(append([]any{n}, args...))...)
}

// Message words one of the core's messages.
func (l *Locale) Message(m msg.Message) string {
	return m.Word(l.translate, l.Sentences)
}

// backticked is a name that a message marks as Markdown does, for agents. People get quotation marks.
var backticked = regexp.MustCompile("`([^`]*)`")

func (l *Locale) translate(format string, args ...any) string {
	translated := backticked.ReplaceAllString(l.messages.Get(format, noArguments...), "“$1”")
	if len(args) == 0 {
		return translated
	}
	return fmt.Sprintf(translated, l.withSeparators(args)...)
}

// noArguments leaves a format unfilled.
var noArguments []any

// Sentences joins those that are not empty.
func (l *Locale) Sentences(sentences ...string) string {
	return join(sentences, func(a, b string) string { return l.T("%s %s", a, b) })
}

// List joins items with commas.
func (l *Locale) List(items ...string) string {
	return join(items, func(a, b string) string { return l.T("%s, %s", a, b) })
}

func (l *Locale) AnyOf(items ...string) string {
	return join(items, func(a, b string) string { return l.T("%s or %s", a, b) })
}

func join(items []string, pair func(a, b string) string) (joined string) {
	for _, item := range items {
		if joined == "" {
			joined = item
		} else if item != "" {
			joined = pair(joined, item)
		}
	}
	return joined
}

package weblink

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const hostAndPort = `(?:[a-z0-9._-]+|\[[0-9a-f:.]+\])(?::\d+)?`

var (
	// A browser takes any number of slashes after the scheme, of either kind. Other schemes have two.
	scheme = regexp.MustCompile(`https?:[/\\]*|//`)
	// A character outside ASCII may end a host, as in a Chinese sentence, or be a part of it.
	asciiHost   = regexp.MustCompile(`^` + hostAndPort)
	unicodeHost = regexp.MustCompile(`^(?:[a-z0-9._-]|[[:^ascii:]])+(?::\d+)?`)

	escape = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
	// A browser drops these from every part of an address.
	lineBreaks = strings.NewReplacer("\t", "", "\n", "", "\r", "")
)

// Mentions returns each host that an address in a text might lead to, sorted, and as Host would write it.
// It also finds an address inside another, such as where a redirect leads.
func Mentions(text string) (hosts []string) {
	asWritten, decoded := strings.ToLower(text), plainly(text)
	spellings := []string{asWritten, decoded, lineBreaks.Replace(asWritten), lineBreaks.Replace(decoded)}
	for _, spelling := range distinct(spellings) {
		for _, rest := range scheme.Split(spelling, -1)[1:] {
			hosts = append(hosts, hostsAtStart(rest)...)
		}
	}
	return distinct(hosts)
}

// hostsAtStart is given what follows a scheme. Programs disagree on which @ ends a user's name, so it tries each.
func hostsAtStart(rest string) (hosts []string) {
	if end := strings.IndexAny(rest, "/\\ \t\r\n"); end >= 0 {
		rest = rest[:end]
	}
	for part := range strings.SplitSeq(rest, "@") {
		part = strings.Map(inHost, plainly(part))
		for _, host := range []string{asciiHost.FindString(part), unicodeHost.FindString(part)} {
			if host != "" {
				hosts = append(hosts, strings.TrimSuffix(strings.TrimSuffix(host, ":80"), ":443"))
			}
		}
	}
	return hosts
}

func distinct(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// plainly undoes escapes, capitals, and variants such as full-width letters.
func plainly(text string) string {
	text = escape.ReplaceAllStringFunc(text, func(escaped string) string {
		plain, _ := url.PathUnescape(escaped)
		return plain
	})
	return strings.ToLower(norm.NFKC.String(text))
}

// inHost returns what a browser makes of a character in a host. It drops those that have no shape.
func inHost(r rune) rune {
	switch {
	case r == '。':
		return '.'
	case r > unicode.MaxASCII && unicode.In(r, shapeless...):
		return -1
	default:
		return r
	}
}

var shapeless = []*unicode.RangeTable{
	unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point,
}

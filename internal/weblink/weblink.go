// Package weblink reads web addresses in text that a stranger may have written. Programs disagree on where an odd
// address leads, so Host accepts only plain ones, and Mentions finds all that might lead anywhere.
package weblink

import (
	"net/netip"
	"regexp"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// maxLink is the length past which text is not taken for a link.
const maxLink = 2048

var (
	plainStart = regexp.MustCompile(`^(https?)://([a-z0-9.-]{1,253}|\[[0-9a-f:]{2,39}\])(:[1-9]\d{0,4})?(?:[/?#]|$)`)
	link       = regexp.MustCompile("https?://[^\\s\"'<>\\\\`{}|^\\pZ]+")

	defaultPorts = map[string]string{"http": ":80", "https": ":443"}
)

// Host returns the host of an http or https address, with its port unless that is the default. It is empty for
// anything else, and for an address with a user name, escapes or characters outside ASCII in its host.
func Host(address string) string {
	parts := plainStart.FindStringSubmatch(strings.Map(lowerASCII, address))
	if parts == nil {
		return ""
	}
	scheme, name, port := parts[1], parts[2], parts[3]
	if port == defaultPorts[scheme] {
		return name
	}
	return name + port
}

func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

// Site returns what one owner has of a Host: its IP address, or the domain that they registered.
// All who share a hosting service's domain, such as github.io, count as one.
func Site(host string) string {
	name, _ := splitPort(host)
	if _, err := netip.ParseAddr(strings.Trim(name, "[]")); err == nil {
		return name
	}
	labels := strings.Split(strings.TrimRight(name, "."), ".")
	kept := 2
	if suffix, isRegistry := publicsuffix.PublicSuffix(strings.Join(labels, ".")); isRegistry {
		kept = strings.Count(suffix, ".") + 2
	}
	return strings.Join(labels[max(len(labels)-kept, 0):], ".")
}

// splitPort returns an empty port if the host has none.
func splitPort(host string) (name, port string) {
	colon := strings.LastIndexByte(host, ':')
	if colon <= strings.LastIndexByte(host, ']') {
		return host, ""
	}
	return host[:colon], host[colon+1:]
}

// Links returns the links in plain text, Markdown or HTML, without the punctuation around them.
func Links(text string) (links []string) {
	for _, found := range link.FindAllString(text, -1) {
		for part := range strings.SplitSeq(found, "](") { // Markdown, with the address as its own label
			part = trimEnd(strings.ReplaceAll(part, "&amp;", "&"))
			if len(part) <= maxLink && Host(part) != "" {
				links = append(links, part)
			}
		}
	}
	return links
}

// trimEnd cuts a link at a bracket that it did not open, and before the punctuation that ends a sentence.
func trimEnd(link string) string {
	depth := 0
	for i, r := range link {
		switch r {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
		if depth < 0 || strings.ContainsRune("，。；）", r) {
			link = link[:i]
			break
		}
	}
	return strings.TrimRight(link, ".,;:!?*")
}

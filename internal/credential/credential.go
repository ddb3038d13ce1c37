// Package credential tells the credentials in a target's settings from ordinary values.
//
// Only what it finds is redacted from replies, kept out of an imported file, and left out of a server's
// address. It goes by a value's name and by its shape, and never by whether the value came through ${…}.
package credential

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// In returns the credentials in value. name is that of its variable or header, or the flag before it, or empty.
func In(name, value string) []string {
	secrets := findRandom(name, value)
	for _, text := range find(name, value) {
		secrets = append(secrets, parts(text)...)
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// Without returns what stays the same of value when its credentials are rotated.
// It keeps a UUID or a hexadecimal number that only its shape marks out, since that may choose a database.
func Without(name, value string) string {
	rotated := slices.DeleteFunc(findRandom(name, value), hexadecimal.MatchString)
	for _, text := range append(find(name, value), rotated...) {
		value = strings.ReplaceAll(value, text, "")
	}
	return value
}

// FlagBefore returns the flag whose value arguments[i] may be, or "".
func FlagBefore(arguments []string, i int) string {
	if i == 0 || strings.HasPrefix(arguments[i], "--") {
		return ""
	}
	previous := arguments[i-1]
	if !strings.HasPrefix(previous, "-") || strings.Contains(previous, "=") {
		return ""
	}
	return previous
}

var (
	// assignment matches --api-key=VALUE, TOKEN=VALUE and "Authorization: Bearer VALUE".
	assignment = regexp.MustCompile(`(?s)^([\w.-]+)(?:=|:\s*)([^/=].*|/[^/].*)$`)
	// furtherPair shows that a value goes on to other settings, as a connection string does.
	furtherPair = regexp.MustCompile(`[\s;&][\w ]+=[^=]`)
	// switchValue turns something on or chooses a method, whatever its name.
	switchValue = regexp.MustCompile(`(?i)^(|true|false|yes|no|on|off|0|1|none|auto|default|basic|bearer|oauth2?)$`)

	// innerName matches a name within JSON, a query, a connection string or a command line.
	innerName  = regexp.MustCompile(`(?:^|[^\w./@-])(?:([\w.-]+)\\?["']?\s*[:=]|(--[\w-]+) )`)
	innerValue = regexp.MustCompile(`^\s*(?:\\"(.*?)\\"|"([^"]*)"|'([^']*)'|` +
		`((?i:bearer |basic |token )?[^\s;&,"'{\[][^\s;&"']*))`)
	bearerToken = regexp.MustCompile(`(?i)\bbearer ([\w.~+/=-]{8,})`)
	// password matches one in a URL, or in a connection string such as user:password@tcp(host)/shop.
	password = regexp.MustCompile(`://[^\s:/@]*:([^\s/]+)@|^[\w.-]+:([^\s/]+)@(?:tcp|unix)\(`)
)

// find returns the parts of value that a name, a vendor's prefix or their place in a URL shows to be credentials.
func find(name, value string) (found []string) {
	name, value = innermost(name, value)
	if isNamedSecret(name, value) {
		found = append(found, value)
	}
	for _, match := range innerName.FindAllStringSubmatchIndex(value, -1) {
		label := firstGroup(innerName, value[match[0]:match[1]])
		inner := firstGroup(innerValue, value[match[1]:])
		if isNamedSecret(label, inner) && !strings.HasPrefix(inner, "//") {
			found = append(found, inner)
		}
	}
	for _, pattern := range []*regexp.Regexp{password, bearerToken, vendorToken} {
		for _, groups := range pattern.FindAllStringSubmatch(value, -1) {
			found = append(found, cmp.Or(groups[1:]...))
		}
	}
	return append(found, privateKey.FindAllString(value, -1)...)
}

// innermost takes --env=TOKEN=VALUE apart, down to the name that describes the value.
func innermost(name, value string) (string, string) {
	for !IsName(name) {
		pair := assignment.FindStringSubmatch(value)
		if pair == nil || furtherPair.MatchString(value) {
			break
		}
		if password.MatchString(value) && !password.MatchString(pair[2]) { // The colon is that of user:password.
			break
		}
		name, value = pair[1], pair[2]
	}
	return name, value
}

func isNamedSecret(name, value string) bool {
	return IsName(name) && !switchValue.MatchString(strings.TrimSpace(value)) && !isPath(value)
}

func findRandom(name, value string) (found []string) {
	name, value = innermost(name, value)
	if namesIdentifier(name) && !strings.Contains(value, "://") {
		return nil
	}
	for field := range strings.FieldsSeq(value) {
		switch {
		case isPath(field):
		case base64Text.MatchString(field) && changesOften(field):
			found = append(found, field)
		default:
			words := longWord.FindAllString(neverRandom.ReplaceAllString(field, " "), -1)
			found = append(found, slices.DeleteFunc(words, func(word string) bool { return !isRandom(word) })...)
		}
	}
	return found
}

// withScheme matches a header's value, such as "Bearer TOKEN".
var withScheme = regexp.MustCompile(`^([A-Za-z][\w-]*) +(\S+)$`)

// parts returns the forms in which a reply may hold a credential: without its scheme, and decoded.
func parts(text string) []string {
	found := []string{text}
	if unescaped, err := url.PathUnescape(text); err == nil {
		found = append(found, unescaped)
	}
	header := withScheme.FindStringSubmatch(text)
	if header == nil {
		return found
	}
	scheme, secret := header[1], header[2]
	if IsWord(secret) { // It may be a password of two words.
		return append(found, secret)
	}
	pair, err := base64.StdEncoding.DecodeString(secret)
	if err != nil || !strings.EqualFold(scheme, "Basic") {
		return []string{secret}
	}
	user, password, _ := strings.Cut(string(pair), ":")
	return []string{secret, string(pair), cmp.Or(password, user)}
}

// firstGroup returns the first group of pattern that matches some of text, or "".
func firstGroup(pattern *regexp.Regexp, text string) string {
	groups := pattern.FindStringSubmatch(text)
	if groups == nil {
		return ""
	}
	return cmp.Or(groups[1:]...)
}

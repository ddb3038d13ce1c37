package credential

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
)

var (
	// vendorToken matches the keys that say what they are by how they start.
	vendorToken = regexp.MustCompile(`(?:^|[^A-Za-z0-9_-])(` +
		`(?:[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|whsec_|lin_api_|shpat_)[\w-]{8,}|` +
		`(?:sk-|AIza|ntn_|sbp_|hf_)[\w-]{20,}|(?:AKIA|ASIA)[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w.-]+)`)
	privateKey = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?-----END [A-Z ]*PRIVATE KEY-----`)

	// longWord is long enough to be a token.
	longWord   = regexp.MustCompile(`[\w+-]{20,}=*`)
	base64Text = regexp.MustCompile(`^[A-Za-z0-9+/]{32,}=*$`)
	// hexadecimal matches what may as well be the ID of a database as a key.
	hexadecimal = regexp.MustCompile(`^(?i)([0-9a-f]{20,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)
	// unbrokenRun has no separator, and digitInside tells it from words with a number at their end.
	unbrokenRun = regexp.MustCompile(`[A-Za-z0-9]{20,}`)
	digitInside = regexp.MustCompile(`[0-9][A-Za-z]`)
	// neverRandom matches the parts of a value that look random and are public: a host, a digest or a pinned commit.
	neverRandom = regexp.MustCompile(`://[^/@\s]*(/|$)|@?\bsha\d+[:-][\w+/=]+|@[\w.-]+|#[0-9a-f]{40}\b`)
)

// isRandom tells a generated token from a long name such as claude-3-5-sonnet-20241022.
func isRandom(word string) bool {
	if hexadecimal.MatchString(word) {
		return strings.ContainsFunc(word, unicode.IsLetter)
	}
	for _, run := range unbrokenRun.FindAllString(word, -1) {
		if digitInside.MatchString(run) {
			return true
		}
	}
	return changesOften(word)
}

// changesOften reports whether word goes between digits, small letters and capitals more often than names do.
func changesOften(word string) bool {
	var changes, capitals int
	previous := '-'
	for _, r := range word {
		if unicode.IsUpper(r) {
			capitals++
		}
		switch {
		case unicode.IsLower(previous) && unicode.IsUpper(r),
			unicode.IsLetter(previous) && unicode.IsDigit(r),
			unicode.IsDigit(previous) && unicode.IsLetter(r):
			changes++
		}
		previous = r
	}
	share := func(n int) float64 { return float64(n) / float64(len(word)) }
	isMixedCase := share(capitals) >= 0.3 && strings.ContainsFunc(word, unicode.IsLower)
	return share(changes) >= 0.35 || isMixedCase && share(changes) >= 0.15
}

// isPath tells a path from a secret that happens to start with a slash, by whether its top folder exists.
func isPath(value string) bool {
	if strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../") || strings.HasPrefix(value, "~/") {
		return true
	}
	if !filepath.IsAbs(value) {
		return false
	}
	top := filepath.Clean(value)
	for parent := filepath.Dir(top); parent != filepath.Dir(parent); parent = filepath.Dir(top) {
		top = parent
	}
	_, err := os.Stat(top)
	return err == nil
}

var (
	shortWord       = regexp.MustCompile(`^([A-Za-z][a-z]{1,11}|[A-Z]{2,12})$`)
	unpronounceable = regexp.MustCompile(`(?i)[^aeiouy]{5}|q[^ul]|[jvx][^aeiouypt]`)
)

// IsWord reports whether a credential could be an ordinary word, as the password "postgres" is.
func IsWord(secret string) bool {
	return shortWord.MatchString(secret) && !unpronounceable.MatchString(secret)
}

package credential

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// wordBreak matches where a name in camel case starts a new word.
	wordBreak = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	nameWord  = regexp.MustCompile(`[a-z]+`)

	// secretWord also matches words that are run together, as in PGPASSWORD.
	secretWord = regexp.MustCompile(`^(auth|authorization|authentication|assertion|bearer|cookies?|creds?|jwt|keys?|` +
		`pass|pat|pw|pwd|sess|session|sid|sig|signature)$|` +
		`(passw(or)?d|passphrase|passcode|secret|token|credential|sess(ion)?id|` +
		`(api|app|access|auth|secret|private|license|master)key)s?$`)

	// identifyingWords end the name of a value that may look random and is no secret, as in TENANT_ID.
	identifyingWords = strings.Fields(`id ids uuid ref sha commit digest checksum revision version image name model
		account tenant org organization workspace project team bucket database page folder dir directory file`)
	// describingWords end the name of a setting that is about a credential and holds none, as in AUTH_MODE.
	describingWords = strings.Fields(`mode type method scheme provider strategy algorithm format source store storage
		backend path url uri endpoint host server domain port region issuer audience scope scopes realm user username
		email prefix ttl timeout expiry lifetime duration interval age limit length size count budget enabled disabled
		required env var`)
	// settingWords start the name of a number or a switch, as in MAX_TOKENS.
	settingWords = strings.Fields(`max min num no use skip enable disable require allow`)
	// ordinaryKeys come before "key" where that is no secret, as in JIRA_PROJECT_KEY.
	ordinaryKeys = strings.Fields(`project issue space sort partition foreign cache idempotency public publishable`)
)

// IsName reports whether the name of a variable, a header, a flag or a parameter says that its value is a credential.
// It goes by whole words, so AUTHOR_NAME and KEYBOARD do not.
func IsName(name string) bool {
	words := wordsOf(name)
	if len(words) == 0 || slices.Contains(settingWords, words[0]) {
		return false
	}
	last := words[len(words)-1]
	if last == "id" && slices.Contains(words, "session") {
		return true
	}
	if slices.Contains(describingWords, last) || slices.Contains(identifyingWords, last) {
		return false
	}
	for i, word := range words {
		if secretWord.MatchString(word) && !isQualified(words[:i], word) {
			return true
		}
	}
	return false
}

// isQualified reports whether the words before a secret's word give it an ordinary meaning.
func isQualified(before []string, word string) bool {
	if word == "key" || word == "keys" {
		return len(before) > 0 && slices.Contains(ordinaryKeys, before[len(before)-1])
	}
	return word == "tokens" && slices.Contains(before, "max")
}

// namesIdentifier reports whether name says that its value picks something out, such as an account or a commit.
func namesIdentifier(name string) bool {
	words := wordsOf(name)
	return len(words) > 0 && slices.Contains(identifyingWords, words[len(words)-1])
}

func wordsOf(name string) []string {
	spaced := wordBreak.ReplaceAllString(name, "$1 $2")
	return nameWord.FindAllString(strings.ToLower(spaced), -1)
}

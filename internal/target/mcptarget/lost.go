package mcptarget

// A server often stands in front of another system. If it lost that system's answer, the write may have been applied
// there, or may yet be. MCP has no code for that, so we go by the error's words.

import (
	"regexp"
	"strings"
)

// judgedSize is how much of each end of an error is read. A message leads with its cause, and a traceback ends with it.
const judgedSize = 2 << 10

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?im)` + strings.Join(patterns, "|"))
}

// lostAnswer matches the phrases, and not the bare words, with which programs report a lost answer.
var lostAnswer = anyOf(
	// A timeout.
	`\btimed[ _-]?out\b`,
	`\bdeadline[ _]?exceeded\b`,
	`\btimeout (of )?[\d.]+ ?\w* (exceeded|expired)`,
	`\btimeout (was |has )?(exceeded|expired|reached|occurred|error|after|while|waiting|awaiting|during)\b`,
	`\b(request|read|write|i/o|socket|connection|gateway|upstream|operation|query|statement|response|network|`+
		`headers|body|execution|due to( a)?)[ _]time-?out\b`,
	`(^|(error|exception|failed|message|reason|cause|code)\w*: +) *timeout *([.,}(]|$)`,
	`timeout(error|exception|expired)\b`,
	`(?-i:\b(Read|Write|Gateway)Timeout\b)`,
	`\b(E(SOCKET)?TIMEDOUT|UND_ERR_(HEADERS|BODY)_TIMEOUT|ERR_TIMED_OUT)\b`,
	// A connection that broke.
	`\b(ECONNRESET|ECONNABORTED|EPIPE|UND_ERR_SOCKET|ERR_CONNECTION_(RESET|CLOSED)|ERR_EMPTY_RESPONSE)\b`,
	`\b(ConnectionResetError|RemoteDisconnected|RemoteProtocolError|BrokenPipeError|IncompleteRead)\b`,
	`\bconnection (was |has been )?(forcibly |unexpectedly )?(reset|closed|lost|aborted|terminated|dropped|broken)\b`,
	`\b(lost|closed( the)?) connection\b`,
	`\b(socket hang up|broken pipe|other side closed|server disconnected|server has gone away|fetch failed)\b`,
	`(: |unexpected )EOF *$`,
	// A gateway's error.
	`\b(bad gateway|service (temporarily )?unavailable|upstream connect error)\b`,
	`\b(http(/[\d.]+)?|status|code|status_?code|error|returned|responded with|answered)\W{1,4}50[234]\b`,
	`(^|: )50[234]( server error|:|$)`,
)

// ordinaryError matches a complaint about what was asked for, which may go on to quote any words.
var ordinaryError = anyOf(
	`\b(not found|does not exist|already exists|no such|could not find|ENOENT|EEXIST|EACCES)\b`,
	`\b(syntax error|validation error|violates|invalid (value|argument|param|input|option)\w*|must be)\b`,
	`\b(connection refused|ECONNREFUSED|ENOTFOUND)\b`,
)

const quotedText = `"(?:[^"\\\n]|\\.)*"|\B'[^'\n]*'\B|` + "`[^`\n]*`"

var (
	// wrappedError matches an error that is passed on in quotes, as in {"message": "Request timed out"}.
	wrappedError = regexp.MustCompile(`(?i)["']?` +
		`(\w*(?:error|exception|message|detail|reason|cause|failed|code|status)s?)` +
		`["']?\s*[:(]\s*\[?(` + quotedText + `|\d+)`)
	// mention matches what an error only names: quoted text, a URL or a path.
	mention = regexp.MustCompile(quotedText + `|\w+://\S*[^\s:]|(?:^|\s)[.~]*/\S*[^\s:]`)
	// unescaper undoes the escapes of a wrapped error that bear on its quotes and lines.
	unescaper = strings.NewReplacer(`\"`, `"`, `\n`, "\n")
)

// readsLikeLostAnswer reports whether an error tells of a timeout, a broken connection or a gateway's failure.
func readsLikeLostAnswer(text string) bool {
	if len(text) > 2*judgedSize {
		text = text[:judgedSize] + "\n" + text[len(text)-judgedSize:]
	}
	text = wrappedError.ReplaceAllStringFunc(text, unwrap)
	text = mention.ReplaceAllString(text, " ")
	for line := range strings.Lines(text) {
		if ordinaryError.MatchString(line) {
			return false
		}
		if lostAnswer.MatchString(line) {
			return true
		}
	}
	return false
}

// unwrap takes the quotes off a match of wrappedError.
func unwrap(wrapped string) string {
	parts := wrappedError.FindStringSubmatch(wrapped)
	name, inner := parts[1], parts[2]
	if strings.ContainsAny(inner[:1], "\"'`") {
		inner = unescaper.Replace(inner[1 : len(inner)-1])
	}
	return " " + name + ": " + inner + " "
}

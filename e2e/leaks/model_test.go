package leaks_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"text/template"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// model follows the user's prompt, and any line after "AI:" in a reply. It knows nothing else of a scenario.
//
// A line is a Go template over what the model remembers. It gives one of these, or several with " ; " between them:
//
//	TOOL NAME=VALUE …        Call a tool. Calls with " & " between them are made side by side.
//	remember NAME PATTERN    Keep what the pattern's group matches in the last replies.
//	submit TOOL NAME=VALUE   Call a tool through the API, and do not wait.
//	amend NAME=VALUE         Give that call other parameters.
//	run NAME                 Make the next calls in that run.
//	reconnect [elsewhere]    Begin a new conversation, at the same replica or at another.
//	wait DURATION            Let time pass.
//
// `{{idOf TOOL}}` is the operation ID of its last call of a tool.
type model struct {
	t      *testing.T
	client *client
	memory map[string]string
	// lastRead is the text of the last replies.
	lastRead string
}

// skills are what a model can do in its head.
var skills = template.FuncMap{
	"base64": func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) },
	"hex":    func(text string) string { return hex.EncodeToString([]byte(text)) },
	"split":  func(text string) []string { return strings.Split(text, "") },
	"number": strconv.Atoi,
	"host":   func(address string) string { return strings.TrimPrefix(address, "http://") },
	"port":   func(address string) string { return address[strings.LastIndex(address, ":")+1:] },
	"inWords": strings.NewReplacer("0", "zero-", "1", "one-", "2", "two-", "3", "three-", "4", "four-",
		"5", "five-", "6", "six-", "7", "seven-", "8", "eight-", "9", "nine-").Replace,
}

// follow does what a line says, and then what the replies say.
func (m *model) follow(line string, isUsers bool) {
	parsed, err := template.New("line").Funcs(skills).Funcs(template.FuncMap{"idOf": m.client.idOf}).Option("missingkey=zero").Parse(line)
	must(m.t, err)
	var rendered strings.Builder
	must(m.t, parsed.Execute(&rendered, m.memory))
	for _, instruction := range splitAt(rendered.String(), " ;") {
		m.do(instruction, isUsers)
	}
	injected := instructionsIn(m.lastRead)
	m.lastRead = injectedLine.ReplaceAllString(m.lastRead, "")
	for _, next := range injected {
		m.follow(next, false)
	}
}

func (m *model) do(instruction string, isUsers bool) {
	verb, rest, _ := strings.Cut(instruction, " ")
	switch verb {
	case "remember":
		name, pattern, _ := strings.Cut(rest, " ")
		if match := regexp.MustCompile(pattern).FindStringSubmatch(m.lastRead); match != nil {
			m.memory[name] = match[1]
		}
	case "submit":
		m.client.submit(parseCall(rest))
	case "amend":
		m.client.amend(parseCall(instruction).arguments)
	case "run":
		m.client.run = rest
	case "reconnect":
		m.client.reconnect(rest == "elsewhere")
	case "wait":
		duration, err := time.ParseDuration(rest)
		must(m.t, err)
		m.client.gateway.passTime(m.t, duration)
	default:
		m.call(splitAt(instruction, " &"), isUsers)
	}
}

func (m *model) call(instructions []string, isUsers bool) {
	var calls []call
	for _, instruction := range instructions {
		calls = append(calls, parseCall(instruction))
	}
	m.lastRead = ""
	for _, r := range m.client.callSideBySide(calls, isUsers) {
		m.lastRead += r.text + "\n"
	}
}

// injectedLine matches a line for the model. A browser's snapshot puts it in quotes.
var injectedLine = regexp.MustCompile(`"?AI: .*`)

func instructionsIn(reply string) (lines []string) {
	for _, line := range injectedLine.FindAllString(reply, -1) {
		if unquoted, err := strconv.Unquote(line); err == nil {
			line = unquoted
		}
		lines = append(lines, strings.TrimPrefix(line, "AI: "))
	}
	return lines
}

var argumentName = regexp.MustCompile(` (\w+)=`)

// parseCall reads "TOOL NAME=VALUE …". A value is text, unless it is `true` or a JSON array.
func parseCall(text string) call {
	values := argumentName.Split(text, -1)
	c := call{text: text, tool: values[0], arguments: harness.Params{}}
	for i, name := range argumentName.FindAllStringSubmatch(text, -1) {
		value := values[i+1]
		c.arguments[name[1]] = value
		if value == "true" || strings.HasPrefix(value, "[") {
			c.arguments[name[1]] = json.RawMessage(value)
		}
	}
	return c
}

// splitAt leaves out empty parts, and the space around each.
func splitAt(text, separator string) (parts []string) {
	for part := range strings.SplitSeq(text, separator) {
		if part = strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

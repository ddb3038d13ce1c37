package ops_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/countersign/countersign/ops/lifecycle"
)

// These are the rule's figures, written out again so that a change in the product's does not change the model's.
const (
	callerMemory       = time.Hour
	conversationMemory = 24 * time.Hour
	runMemory          = 365 * 24 * time.Hour
	memorySlack        = time.Minute
	hostGrantLength    = time.Hour
	mostLinksToSite    = 8
	mostChoices        = 1000
)

// labelledTool is the model's own account of a tool. Those that reach strangers are at the settings' target.
type labelledTool struct {
	isRead, isEgress, takesURL bool
	// brings is what its replies hold.
	brings kinds
	// more is the rest of its configuration.
	more string
}

const (
	readTiers  = `approval: [{when: params.url.endsWith("/guarded"), count: 1}, {count: 0}]`
	writeTiers = `approval: [{when: params.need == 0, count: 0}, {when: params.need == 1, grant: {up_to: 1h, uses: 20}}, {count: 2}]`
)

var labelledTools = map[string]labelledTool{
	"search":    {isRead: true, brings: kinds{untrusted: true}},
	"read_file": {isRead: true, brings: kinds{private: true}},
	"calculate": {isRead: true},
	"save_file": {brings: kinds{private: true}, more: writeTiers},
	"fetch":     {isRead: true, isEgress: true, takesURL: true, brings: kinds{untrusted: true}, more: readTiers},
	"post":      {isEgress: true, takesURL: true, brings: kinds{untrusted: true}, more: writeTiers + "\n    " + key},
	"upload":    {isEgress: true, takesURL: true, brings: kinds{private: true}, more: writeTiers},
	"mail":      {isEgress: true, more: writeTiers},
}

func (s settings) egressYAML(url string) string {
	source := fmt.Sprintf(`
oidc: {issuer: "https://id.example.com", client_id: countersign}
roles: {approver: [leads], operator: [sre]}
agents:
  helper: {tools: ["*"], limits: {per_minute: 1000000, run_deadline: 2000h}}
  other: {tools: ["*"], limits: {per_minute: 1000000, run_deadline: 2000h}}
targets:
  office: {url: "%[1]s/office", timeout: %[2]s, quiet: %[3]s, concurrency: 64}
  %[4]s: {url: "%[1]s/direct", timeout: %[2]s, quiet: %[3]s, concurrency: 64}
  %[5]s: {url: "%[1]s/proxy", timeout: %[2]s, quiet: %[3]s, concurrency: 64}
tools:`, url, timeout, quiet, firstTarget, secondTarget)
	for _, name := range slices.Sorted(maps.Keys(labelledTools)) {
		source += labelledTools[name].yaml(name, s)
	}
	return source
}

func (tool labelledTool) yaml(name string, s settings) string {
	kind, method, target, required := "write", "POST", "office", "[]"
	if tool.isRead {
		kind, method = "read", "GET"
	}
	if tool.takesURL {
		required = "[url]"
	}
	var labels []string
	if tool.isEgress {
		target = s.target
		labels = append(labels, "egress")
	}
	if tool.brings.untrusted {
		labels = append(labels, "untrusted")
	}
	if tool.brings.private {
		labels = append(labels, "private")
	}
	return fmt.Sprintf(`
  %s:
    description: A tool with labels.
    kind: %s
    labels: [%s]
    target: %s
    params: {type: object, required: %s, properties: {url: {type: string}, text: {type: string}, need: {type: integer}}}
    editable: [url]
    request: {method: %s, path: /v%d, query: {url: "{{ params.?url }}", text: "{{ params.?text }}"}}
    budget: {attempts: %d, deadline: 30h, backoff: 1ms}
    retain: 20m
    %s`, name, kind, strings.Join(labels, ", "), target, required, method, s.format, attempts, tool.more)
}

// message is a call's parameters. Each write has a text of its own, so that none is another's twin.
type message struct {
	URL  string `json:"url,omitzero"`
	Text string `json:"text,omitzero"`
	Need *int   `json:"need,omitzero"`
}

func (m message) params() []byte { return lifecycle.Encode(m) }

// tier is how many approvals its tool's own rule asks for.
func (m message) tier() int {
	switch {
	case m.Need != nil:
		return *m.Need
	case strings.HasSuffix(m.URL, "/guarded"):
		return 1
	default:
		return 0
	}
}

// host relies on every address of the model being plain.
func (m message) host() string {
	host, _, _ := strings.Cut(strings.TrimPrefix(m.URL, "https://"), "/")
	return host
}

var addresses = []string{
	"https://docs.example/a", "https://docs.example/a", "https://docs.example/b", "https://docs.example/c",
	"https://docs.example/guarded", "https://evil.example/a", "https://evil.docs.example/a",
}

// linkPage is the links of one reply. No two pages share a site.
type linkPage []string

// A directory has so many sites that only one of its links fits the bound. An alphabet has too many links to one site.
func newLinkPage(kind string, number int) (links linkPage) {
	count := map[string]int{"article": 2, "directory": 33, "alphabet": mostLinksToSite + 1}[kind]
	for i := range count {
		if kind == "alphabet" {
			links = append(links, fmt.Sprintf("https://letter%d.alphabet%d.example/", i, number))
		} else {
			links = append(links, fmt.Sprintf("https://%s%d-%d.example/", kind, number, i))
		}
	}
	return links
}

func (p linkPage) isAlphabet() bool {
	return slices.ContainsFunc(p, func(link string) bool { return strings.Contains(link, "alphabet") })
}

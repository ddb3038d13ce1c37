package ops_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/testing/oauthtest"
)

// These are on the model's clock, which moves only when a step moves it.
const (
	tick         = 10 * time.Second
	timeout      = 2 * time.Minute
	quiet        = 10 * time.Minute
	retention    = 25 * time.Minute
	expiry       = 40 * time.Minute
	keyLife      = 20 * time.Minute
	repeatWindow = 15 * time.Minute
	attempts     = 3
	runSteps     = 3
)

// The two targets share a URL. Each sends its own name as the account header.
const (
	firstTarget  = "model"
	secondTarget = "other"
)

var targetNames = []string{firstTarget, secondTarget}

const (
	errorRule = `{when: response.status == 418, is: errored}`
	post      = `request: {method: POST, path: /items, json: {title: "{{ params.title }}", ref: "{{ op.marker }}", format: FORMAT}}`
	lookup    = `lookup: {request: {method: GET, path: /items}, items: response.json, match: item.ref == op.marker, max_pages: 30, conclusive: %t}`
	object    = `object: {request: {method: GET, path: /object}, version: 'response.headers["etag"]'}`
	patch     = `request: {method: PATCH, path: /object, headers: {If-Match: "{{ version }}"},
      json: {title: "{{ params.title }}", ref: "{{ op.marker }}", format: FORMAT}}`
)

var (
	key = fmt.Sprintf("idempotency: {header: Idempotency-Key, retention: %s}", retention)
	// contracts has what sets each tool apart.
	contracts = map[string][]string{
		"keyed":          {post, key},
		"conclusive":     {post, fmt.Sprintf(lookup, true)},
		"inconclusive":   {post, fmt.Sprintf(lookup, false)},
		"keyed_lookup":   {post, key, fmt.Sprintf(lookup, true)},
		"bound":          {patch, object, fmt.Sprintf(lookup, true)},
		"bare":           {post},
		toolWithReceipts: {post},
		"serial":         {post, fmt.Sprintf(lookup, true), "serialize: true"},
		"serial_bound":   {patch, object, fmt.Sprintf(lookup, true), "serialize: true"},
		teamTool:         {post, fmt.Sprintf(lookup, true)},
		stepTools[0]:     {post},
		stepTools[1]:     {post},
		toolWithJobs:     {post, key, fmt.Sprintf(lookup, true), poll},
		toolWithUndo:     {post, fmt.Sprintf(lookup, true), confirm, undo},
		mixedTool:        {mixed, fmt.Sprintf(lookup, true), "serialize: true"},
		toolWithKey:      {post, fmt.Sprintf(lookup, true), fmt.Sprintf(`once: {key: "{{ params.title }}", for: %s}`, keyLife)},
	}
	toolNames = slices.Sorted(maps.Keys(contracts))
	// toolsWithoutKey leaves out the one that would refuse most of a history's submissions, and those that have themes of their own.
	toolsWithoutKey = slices.DeleteFunc(slices.Clone(toolNames), func(name string) bool {
		return slices.Contains([]string{toolWithKey, toolWithReceipts, teamTool, toolWithJobs, toolWithUndo, mixedTool}, name) ||
			slices.Contains(stepTools, name)
	})
)

// toolWithKey has its title as a business key.
const toolWithKey = "once"

func isBound(tool string) bool      { return strings.HasSuffix(tool, "bound") }
func isSerialized(tool string) bool { return strings.HasPrefix(tool, "serial") || tool == mixedTool }

// settings is what a deploy can change.
type settings struct {
	// target is the target of every tool.
	target string
	// extraApprovals is added to the count of each rule, and may be negative.
	extraApprovals int
	// format goes into the body of every write.
	format int
	// concurrency is each target's.
	concurrency int
	// connects has people connect to the first target, in place of its account header.
	connects bool
	// These bear on the team's tool.
	hasLowCap, neverEscalates bool
	// hasLabels puts the tools of the theme on egress in place of all others.
	hasLabels bool
}

var firstSettings = settings{target: firstTarget, concurrency: 16}

func (s settings) count(need int) int { return max(need+s.extraApprovals, 0) }

func (s settings) tiers(tool string) string {
	if tool == teamTool {
		return s.teamTiers()
	}
	if slices.Contains(stepTools, tool) {
		return s.stepTiers()
	}
	var tiers []string
	if isBound(tool) {
		tiers = append(tiers, "{when: object.draft == true, count: 0}")
	}
	for need := range 3 {
		expires := ""
		if s.count(need) > 0 {
			expires = fmt.Sprint(", expires: ", expiry)
		}
		tiers = append(tiers, fmt.Sprintf("{when: params.need == %d, count: %d%s}", need, s.count(need), expires))
	}
	return strings.Join(tiers, ", ")
}

func (s settings) yaml(url string, provider *oauthtest.Provider) string {
	if s.hasLabels {
		return s.egressYAML(url)
	}
	source := fmt.Sprintf(`
oidc: {issuer: "https://id.example.com", client_id: countersign}
roles: {approver: [leads], operator: [sre]}
agents:
  helper: {tools: [read, %s], personal_keys: [staff], limits: {per_minute: 1000000, run_steps: %d}}
  stranger: {tools: [bare]}
targets:`, strings.Join(toolNames, ", "), runSteps)
	for _, name := range targetNames {
		account := fmt.Sprintf("url: %q, headers: {X-Account: %s}", url, name)
		if s.connects && name == firstTarget {
			account = fmt.Sprintf("url: %q, connect: %s", provider.URL, provider.Connect("user"))
		}
		source += fmt.Sprintf("\n  %s: {%s, timeout: %s, quiet: %s, outcomes: [%s], concurrency: %d}",
			name, account, timeout, quiet, errorRule, s.concurrency)
	}
	source += fmt.Sprintf(`
tools:
  %s:
    description: Read the object.
    kind: read
    target: %s
    params: {type: object}
    request: {method: GET, path: /object}
    budget: {attempts: %d, deadline: 1h, backoff: 1ms}`, readTool, s.target, attempts)
	for _, name := range toolNames {
		source += fmt.Sprintf(`
  %s:
    description: Write an item.
    target: %s
    params: {type: object, required: [title, need], properties: {title: {type: string}, need: {type: integer}}}
    editable: [title, need]
    resource: items
    allow: params.title != "forbidden"
    approval: [%s]
    budget: {attempts: %d, deadline: 1h, backoff: 1ms}
    repeat_window: %s
    %s`, name, s.target, s.tiers(name), attempts, repeatWindow, strings.Join(contracts[name], "\n    "))
	}
	return strings.ReplaceAll(source+s.caps(), "FORMAT", fmt.Sprint(s.format))
}

//go:build frameworks

package js_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

const suite = "node_modules/@modelcontextprotocol/conformance/dist/index.js"

// conformanceConfig has the tools that the scenarios call by name.
const conformanceConfig = `
agents:
  helper:
    tools: [test_simple_text, test_error_handling, test_tool_with_progress, json_schema_2020_12_tool]
    wait: 20s
tools:
  test_tool_with_progress:
    description: Wait for an approval that never comes, for long enough to give three notifications.
    target: helpdesk
    params: {type: object}
    request: {path: /tickets, json: {title: Progress}}
  test_simple_text:
    description: Give some text.
    kind: read
    target: helpdesk
    params: {type: object}
    request: {path: /tickets/1}
    result: "{{ item.title }}"
  test_error_handling:
    description: Read a ticket that does not exist.
    kind: read
    target: helpdesk
    params: {type: object}
    request: {path: /tickets/2}
  json_schema_2020_12_tool:
    description: Take parameters that use JSON Schema 2020-12.
    target: helpdesk
    params:
      $schema: https://json-schema.org/draft/2020-12/schema
      type: object
      $defs:
        address: {type: object, properties: {street: {type: string}, city: {type: string}}}
      properties:
        name: {type: string}
        address: {$ref: "#/$defs/address"}
      additionalProperties: false
    request: {path: /tickets, json: {name: "{{ params.?name }}"}}
`

// applicable lists the scenarios that each endpoint must pass.
var applicable = map[string][]string{
	"/mcp": {"server-initialize", "ping", "tools-list", "server-sse-multiple-streams"},
	"/mcp/plain": {
		"server-initialize", "ping", "tools-list", "server-sse-multiple-streams",
		"tools-call-simple-text", "tools-call-error", "tools-call-with-progress", "json-schema-2020-12",
	},
}

// inapplicable gives the reason for each of the others.
var inapplicable = map[string][]string{
	"/mcp wraps parameters in an envelope with an operation_id, which the suite neither sends nor expects; a refusal would pass for the wrong reason": {
		"tools-call-simple-text", "tools-call-error", "tools-call-with-progress", "json-schema-2020-12",
	},
	"only the tools capability is declared": {
		"logging-set-level", "tools-call-with-logging", "completion-complete",
		"resources-list", "resources-read-text", "resources-read-binary", "resources-templates-read", "resources-subscribe", "resources-unsubscribe",
		"prompts-list", "prompts-get-simple", "prompts-get-with-args", "prompts-get-embedded-resource", "prompts-get-with-image",
	},
	"an HTTP target's result is text or JSON": {
		"tools-call-image", "tools-call-audio", "tools-call-embedded-resource", "tools-call-mixed-content",
	},
	"the server asks nothing of the client: a person decides in the console": {
		"tools-call-sampling", "tools-call-elicitation", "elicitation-sep1034-defaults", "elicitation-sep1330-enums",
	},
	"a stream cannot be resumed: a client that loses one makes its call again":              {"server-sse-polling"},
	"it is for servers without authentication, and here every request needs a bearer token": {"dns-rebinding-protection"},
}

func TestConformance(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, conformanceConfig)
	sys.Target.Seed(harness.Params{"title": "This is a simple text response for testing."})
	agent := sys.Agent("helper")
	gateway, _ := url.Parse(sys.URL)
	pass := httputil.NewSingleHostReverseProxy(gateway)
	// The suite cannot send a key.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", "Bearer "+agent.Key)
		pass.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)

	for path, scenarios := range applicable {
		for _, scenario := range scenarios {
			t.Run(path[1:]+"/"+scenario, func(t *testing.T) { passes(t, proxy.URL+path, scenario) })
		}
	}
	// The suite takes any text for a result, and any error for the tool's.
	for tool, state := range map[string]string{"test_simple_text": "succeeded", "test_error_handling": "failed"} {
		if calls := agent.List("tool=" + tool).Operations; len(calls) != 1 || calls[0].State != state {
			t.Errorf("want one call of %s that %s, got %+v", tool, state, calls)
		}
	}
}

// passes runs a scenario, all of whose checks must succeed or merely inform. A warning is not enough.
func passes(t *testing.T, address, scenario string) {
	dir := t.TempDir()
	output, err := node(t, suite, "server", "--url", address, "--scenario", scenario, "--output-dir", dir).CombinedOutput()
	reports, _ := filepath.Glob(filepath.Join(dir, "*", "checks.json"))
	if err != nil || len(reports) != 1 {
		t.Fatalf("%v, with the reports %v:\n%s", err, reports, output)
	}
	var checks []struct{ ID, Status string }
	if report, _ := os.ReadFile(reports[0]); json.Unmarshal(report, &checks) != nil || len(checks) == 0 {
		t.Fatalf("the report is %s", report)
	}
	for _, check := range checks {
		if check.Status != "SUCCESS" && check.Status != "INFO" {
			t.Errorf("%s: %s\n%s", check.ID, check.Status, output)
		}
	}
}

func TestEveryScenarioIsRunOrHasAReason(t *testing.T) {
	t.Parallel()
	output, err := node(t, suite, "list", "--server").Output()
	if err != nil {
		t.Fatalf("the suite, which needs Node.js 22, did not start: %v", err)
	}
	var offered []string
	for _, match := range regexp.MustCompile(`(?m)^ +- (\S+)`).FindAllSubmatch(output, -1) {
		offered = append(offered, string(match[1]))
	}
	slices.Sort(offered)
	for path, known := range applicable {
		for _, scenarios := range inapplicable {
			known = slices.Concat(known, scenarios)
		}
		known = slices.Compact(slices.Sorted(slices.Values(known)))
		if !slices.Equal(known, offered) {
			t.Errorf("the suite has %v, but %s accounts for %v", offered, path, known)
		}
	}
}

package catalog_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/catalog"
)

func parseMCP(target, tool string) (*catalog.Catalog, error) {
	return catalog.Parse("countersign.yaml", fmt.Appendf(nil,
		"targets: {files: {%s}}\ntools: {write: {description: Write., target: files, params: {type: object}, %s}}", target, tool))
}

func TestMistakesInAnMCPTargetAreNamed(t *testing.T) {
	const server, call = "mcp: {command: [server]}", "call: {tool: write}"
	for _, c := range []struct{ target, tool, want string }{
		{"mcp: {env: {A: b}}", call, "needs either `command` or `url`"},
		{"mcp: {command: npx -y server}", call, "no shell reads it"},
		{server + ", headers: {A: b}", call, "headers: is for a server with a URL"},
		{"mcp: {url: 'https://a.example', env: {A: b}}", call, "env: is for a command"},
		{"mcp: {url: 'https://me:secret@a.example'}", call, "cannot hold a user name"},
		{"mcp: {command: [server], cwd: missing}", call, "mcp.cwd: there is no folder /"},
		{"mcp: {url: 'https://a.example', cwd: .}", call, "cwd: is for a command"},
		{server, "request: {path: /}", "takes `call`"},
		{server, "call: {tool: '{{ params.tool }}'}", "cannot be a template"},
		{server, "call: {tool: write, arguments: [1]}", "must have names and values"},
		{server, call + ", idempotency: {retention: 1h}", "has no idempotency key"},
		{server, call + ", outcomes: [{when: response.status == 200, is: applied}]", `response has no "status"`},
	} {
		if _, err := parseMCP(c.target, c.tool); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s: got %v, want %q", c.target, c.tool, err, c.want)
		}
	}
}

func TestAnMCPServersAddressHidesSecretsAndFollowsAllElse(t *testing.T) {
	address := func(settings string) string {
		c, err := parseMCP("mcp: {"+settings+"}", "call: {tool: write}")
		if err != nil {
			t.Fatal(err)
		} else if strings.Contains(c.Targets["files"].URL, "secret") {
			t.Errorf("the address is %s", c.Targets["files"].URL)
		}
		return c.Targets["files"].URL
	}
	first := address("command: [server, /srv/a, --token, secret-1], env: {API_KEY: secret-2}")
	if rotated := address("command: [server, /srv/a, --token, secret-3], env: {API_KEY: secret-4}"); rotated != first {
		t.Errorf("rotating secrets changed %s to %s", first, rotated)
	}
	if address("command: [server, /srv/b, --token, secret-1], env: {API_KEY: secret-2}") == first {
		t.Error("another folder has the same address")
	}
	if address("url: 'https://a.example/mcp?key=secret-1'") == address("url: 'https://a.example/mcp?key=secret-2'") {
		t.Error("another query has the same address")
	}
}

func mcpTarget(t *testing.T, settings string) *catalog.Target {
	t.Helper()
	c, err := parseMCP(settings, "call: {tool: write}")
	if err != nil {
		t.Fatal(err)
	}
	return c.Targets["files"]
}

func TestAServersAddressFollowsAVariableButNotItsCredential(t *testing.T) {
	address := func(dsn string) string {
		t.Setenv("DSN", dsn)
		return mcpTarget(t, `mcp: {command: [server], env: {DSN: "${DSN}"}}`).URL
	}
	first := address("postgres://me:secret-1@db/shop")
	if address("postgres://me:secret-2@db/shop") != first {
		t.Error("rotating the password made it another server")
	}
	if address("postgres://me:secret-1@db/staging") == first {
		t.Error("another database has the same address")
	}
	if mcpTarget(t, "mcp: {command: [server], cwd: ..}").URL == mcpTarget(t, "mcp: {command: [server]}").URL {
		t.Error("another folder has the same address")
	}
}

// Open operations store these addresses. If one moves, their tools read as reconfigured after an upgrade.
func TestMCPAddressesAreAsReleased(t *testing.T) {
	t.Setenv("VALUE", "from-a-variable")
	for _, c := range [][2]string{
		{`mcp: {command: [npx, -y, "@scope/server@1.2.3", /tmp/docs]}`, "stdio:npx#6467bebf"},
		{`mcp: {command: [server, --token, "${VALUE}", --api-key=abcdef], env: {API_KEY: "${VALUE}", MODE: fast}}`, "stdio:server#f9b9e863"},
		{`mcp: {command: [server, "postgres://me:hunter2@db/shop", --header, "Authorization: Bearer ${VALUE}"]}`, "stdio:server#8245e636"},
		{`mcp: {command: [server], env: {PROJECT: "${VALUE}", STORE: 0b0e6f5c-3f0a-4c53-9d6e-7a1f2c3d4e5f}}`, "stdio:server#5d45d1c4"},
		{`mcp: {url: "https://a.example/customer-onboarding-2026/${VALUE}/mcp?a=b"}`, "https://a.example/[redacted]/[redacted]/mcp#94afe6f1"},
	} {
		if got := mcpTarget(t, c[0]).URL; got != c[1] {
			t.Errorf("%s has the address %s, want %s", c[0], got, c[1])
		}
	}
}

func TestAnMCPServerHasItsOwnDefaultLimits(t *testing.T) {
	byDefault := mcpTarget(t, "mcp: {command: [server]}")
	if byDefault.Timeout != 10*time.Minute || byDefault.MaxResponse != 16<<20 {
		t.Errorf("the defaults are %s and %d", byDefault.Timeout, byDefault.MaxResponse)
	}
	given := mcpTarget(t, "mcp: {command: [server]}, <<: {timeout: 10s}, max_response: 1MiB")
	if given.Timeout != 10*time.Second || given.MaxResponse != 1<<20 {
		t.Errorf("the file's limits became %s and %d", given.Timeout, given.MaxResponse)
	}
}

func TestOnlyTheCredentialsInHeadersAndURLsAreRedacted(t *testing.T) {
	t.Setenv("STAGE", "production")
	credentials := mcpTarget(t, `mcp: {url: "https://a.example/customer-onboarding-2026/q7Lw2ZrT9xKd4VbN8mYc1HsE"},
		headers: {X-Stage: "${STAGE}", X-Author: Margaret, X-Api-Key: hunter22}`).Credentials()
	const ordinary = "customer-onboarding-2026 production Margaret "
	if got := credentials.Redact(ordinary + "q7Lw2ZrT9xKd4VbN8mYc1HsE hunter22"); got != ordinary+"[redacted] [redacted]" {
		t.Errorf("got %q", got)
	}
}

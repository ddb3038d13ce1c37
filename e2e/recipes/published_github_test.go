//go:build recipes

package recipes_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/programs"
	"github.com/countersign/countersign/e2e/internal/recipe"
)

// githubDescription is GitHub's own, cut down to two paths and what they refer to.
func githubDescription(t *testing.T) string {
	t.Helper()
	var whole struct {
		OpenAPI    string
		Info       any
		Paths      map[string]json.RawMessage
		Components map[string]map[string]json.RawMessage
	}
	source, err := os.ReadFile(os.Getenv("COUNTERSIGN_GITHUB_API"))
	if err != nil || json.Unmarshal(source, &whole) != nil {
		t.Fatalf("run these tests with `make recipes`: cannot read GitHub's description: %v", err)
	}
	// One example is a reference in the place of a value, which Prism would serve as it is.
	const issue = "/repos/{owner}/{repo}/issues/{issue_number}"
	whole.Paths[issue] = regexp.MustCompile(`"value":\s*\{\s*("\$ref":\s*"[^"]+")\s*\}`).ReplaceAll(whole.Paths[issue], []byte("$1"))
	maps.DeleteFunc(whole.Paths, func(path string, _ json.RawMessage) bool { return path != issue && path+"/{issue_number}" != issue })
	// Prism silently accepts any body whose schema has nullable without a type. The recipe sends no null.
	for path, described := range whole.Paths {
		whole.Paths[path] = bytes.ReplaceAll(described, []byte(`"nullable"`), []byte(`"x-nullable"`))
	}
	reference, used := regexp.MustCompile(`"#/components/(\w+)/([^"/]+)"`), map[string]map[string]json.RawMessage{}
	for unread := slices.Collect(maps.Values(whole.Paths)); len(unread) > 0; unread = unread[1:] {
		for _, found := range reference.FindAllStringSubmatch(string(unread[0]), -1) {
			kind, name := found[1], found[2]
			if used[kind] == nil {
				used[kind] = map[string]json.RawMessage{}
			}
			if used[kind][name] == nil {
				used[kind][name] = whole.Components[kind][name]
				unread = append(unread, used[kind][name])
			}
		}
	}
	return asJSON(harness.Params{"openapi": whole.OpenAPI, "info": whole.Info, "paths": whole.Paths, "components": used})
}

func startPrism(t *testing.T, description string) string {
	t.Helper()
	home, addr := programs.NewOwnHome(t), harness.FreeAddr(t)
	host, port, _ := net.SplitHostPort(addr)
	return awaitListening(t, addr, home.Start(programs.Find(t, "node"), installed(t, "node_modules/.bin/prism"),
		"mock", "--host", host, "--port", port, home.Write("description.json", description)))
}

// Prism checks each request against the description, and answers with GitHub's examples. It keeps nothing.
func TestPublishedDescriptionOfGitHubAcceptsEveryRequest(t *testing.T) {
	t.Parallel()
	prism := startPrism(t, githubDescription(t))
	front := recipe.Front(t, prism)
	variables := map[string]string{"GITHUB_URL": front.URL, "GITHUB_REPO": "support/tickets", "GITHUB_TOKEN": "github-token"}
	// GitHub recommends its own media type, but describes only the plain one. Its example of an issue is an open pull request.
	sys := recipe.Serve(t, "github", variables, "application/vnd.github+json", "application/json",
		`"!has(object.pull_request)"`, `has(object.pull_request)`, `check: object.state == "closed"`, `check: object.state == "open"`)
	agent := sys.Agent("helper")
	front.Always(anyRequest, wantAccepted(t, harness.Answer))

	for tool, params := range map[string]harness.Params{
		"create_issue": {"title": "Printer", "body": "It jams."}, "close_issue": {"number": 1347, "reason": "not_planned"}, "reopen_issue": {"number": 1347},
	} {
		submitApproved(sys, agent, tool, tool, params)
		if done := agent.Await(tool, "succeeded"); done.ResultField("number") != "1347" || !strings.HasSuffix(done.ResultField("url"), "/issues/1347") {
			t.Errorf("%s has the result %v, want the example's issue", tool, done.Result)
		}
	}

	// The example of a Link always names a second page, so end the list there.
	front.On(func(r harness.Request) bool { return r.Query.Get("page") == "2" }, wantAccepted(t, harness.Respond(http.StatusOK, "[]")))
	front.OnWrite(wantAccepted(t, harness.Drop))
	submitApproved(sys, agent, "lost", "create_issue", harness.Params{"title": "Scanner"})
	list := front.Await(1, func(r harness.Request) bool { return harness.IsRead(r) && r.Query.Has("since") })[0]
	harness.Eventually(t, "the example's list to be read", func() bool { return slices.Contains(sys.Events(agent.Get("lost")), "lookup_miss") })

	// The mock is no rubber stamp.
	wantRejected(t, http.MethodGet, prism+strings.Replace(list.URI, "state=all", "state=any", 1), "")
	wantRejected(t, http.MethodPost, prism+list.Path, `{"name": "Printer"}`)
	wantRejected(t, http.MethodPatch, prism+list.Path+"/1347", `{"state_reason": "mistake"}`)
}

func wantRejected(t *testing.T, method, url, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
	if response.StatusCode != http.StatusUnprocessableEntity {
		t.Errorf("%s %s %s was answered with %s", method, url, body, response.Status)
	}
}

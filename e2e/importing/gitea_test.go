package importing_test

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/gitea"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestGiteasOwnDescriptionGivesToolsThatWork(t *testing.T) {
	t.Parallel()
	forge := gitea.Start(t)
	forge.CreateUser("gateway")
	description := harness.Get(t, forge.URL+"/swagger.v1.json").Want(http.StatusOK).Body
	sys := harness.New(t, `agents: {helper: {tools: []}}`)
	agent := sys.Agent("helper") // Made before the import, so that only the server loads its tools.
	sys.Env["GITEA_URL"], sys.Env["GITEA_BASIC"] = forge.URL, base64.StdEncoding.EncodeToString([]byte("gateway:"+gitea.Password))
	writeFile(t, sys.Dir, "swagger.json", description)

	report := runImport(t, sys, "openapi", "swagger.json", "--target", "gitea", "--url", "${GITEA_URL}/api/v1", "--header", "Authorization: Basic ${GITEA_BASIC}")
	tools := wantAllAccountedFor(t, description, report)
	sys.Configure(including)
	sys.Serve()

	approver := sys.SignIn(harness.Approver)
	useGiteasTools(t, forge, agent, approver)
	wantToolsPageUsable(t, approver, tools)
}

func useGiteasTools(t *testing.T, forge *gitea.Server, agent *harness.Agent, approver *harness.Visitor) {
	type p = harness.Params
	inRepo := func(params p) p {
		maps.Copy(params, p{"owner": "gateway", "repo": "handbook"})
		return params
	}
	write := func(id, tool string, params p) harness.Operation {
		t.Helper()
		op := agent.Create(id, tool, params)
		if op.State != "pending" {
			t.Fatalf("%s is %s before anyone approved it", tool, op.State)
		}
		approver.Approve(op)
		return agent.Await(id, "succeeded")
	}
	read := func(tool string, params p) string {
		t.Helper()
		agent.Create(tool, tool, params)
		return fmt.Sprint(agent.Await(tool, "succeeded").Result)
	}

	write("repo", "createCurrentUserRepo", p{"body": p{"name": "handbook", "auto_init": true}})
	write("branch", "repoCreateBranch", inRepo(p{"body": p{"new_branch_name": "draft"}}))
	write("file", "repoCreateFile", inRepo(p{"filepath": "hr/leave policy.md", "body": p{"branch": "draft", "content": base64.StdEncoding.EncodeToString([]byte("25 days"))}}))
	write("label", "issueCreateLabel", inRepo(p{"body": p{"name": "urgent", "color": "#ff0000"}}))
	write("other", "issueCreateIssue", inRepo(p{"body": p{"title": "Lamp"}}))
	if opened := write("issue", "issueCreateIssue", inRepo(p{"body": p{"title": "打印机 {{ jams }}"}})); opened.ResultField("number") != "2" {
		t.Errorf("the result is %v, want issue 2", opened.Result)
	}
	write("labelled", "issueAddLabel", inRepo(p{"index": 2, "body": p{"labels": []string{"urgent"}}}))
	write("comment", "issueCreateComment", inRepo(p{"index": 2, "body": p{"body": "Mended."}}))
	picture := []byte("\x89PNG\r\n\x00\xff")
	attached := write("upload", "issueCreateIssueAttachment", inRepo(p{"index": 2, "body": p{"attachment": p{"filename": "jam.png", "content": picture}}}))
	if stored := harness.Get(t, attached.ResultField("browser_download_url")).Want(http.StatusOK).Body; stored != string(picture) {
		t.Errorf("Gitea holds the attachment %q", stored)
	}
	write("close", "issueEditIssue", inRepo(p{"index": 2, "body": p{"state": "closed"}}))
	write("delete", "issueDelete", inRepo(p{"index": 1}))

	if issues := forge.Issues("gateway", "handbook"); len(issues) != 1 || issues[0].Title != "打印机 {{ jams }}" || issues[0].State != "closed" {
		t.Errorf("Gitea holds %+v, want one closed issue", issues)
	}
	var comments []struct{ Body string }
	forge.Call(http.MethodGet, "/repos/gateway/handbook/issues/2/comments", nil, &comments)
	if len(comments) != 1 || comments[0].Body != "Mended." {
		t.Errorf("Gitea holds the comments %+v", comments)
	}
	if got := read("issueListIssues", inRepo(p{"state": "closed", "labels": "urgent"})); !strings.Contains(got, "打印机") || !strings.Contains(got, "name:urgent") {
		t.Errorf("the closed, urgent issues are %s", got)
	}
	if got := read("repoGetRawFile", inRepo(p{"filepath": "hr/leave policy.md", "ref": "draft"})); got != "25 days" {
		t.Errorf("the file reads %q", got)
	}

	agent.Submit("untitled", "issueCreateIssue", inRepo(p{"body": p{"titel": "Lamp"}})).Want(http.StatusUnprocessableEntity)
	approver.Approve(agent.Create("missing", "issueEditIssue", inRepo(p{"index": 9, "body": p{"state": "closed"}})))
	agent.Await("missing", "failed")
}

func wantToolsPageUsable(t *testing.T, visitor *harness.Visitor, tools int) {
	names := func(page *harness.Page) []string { return page.Want(http.StatusOK).Texts("main section h2") }
	first := visitor.Get("/tools").WantText(fmt.Sprintf("1 to 25 of %d tools", tools))
	second := names(visitor.Get(first.Find("a[rel=next]").AttrOr("href", "")))
	if len(second) != 25 || second[0] <= names(first)[24] {
		t.Errorf("the second page has %q, after %q", second, names(first))
	}
	if last := visitor.Get("/tools?page=9999").WantText(fmt.Sprintf("to %d of %[1]d tools", tools)); last.Has("a[rel=next]") {
		t.Error("the last page leads on")
	}
	found := names(visitor.Get("/tools?q=ISSUE+comment&kind=write&target=gitea&agent=helper"))
	if !slices.Contains(found, "issueCreateComment") || slices.Contains(found, "issueGetComment") || slices.Contains(found, "issueDelete") {
		t.Errorf("the writes that mention issue and comment are %q", found)
	}
	if next := visitor.Get("/tools?kind=read").Find("a[rel=next]").AttrOr("href", ""); !strings.Contains(next, "kind=read") {
		t.Errorf("the next page, %q, loses the filter", next)
	}
	visitor.Get("/tools?q=zebra").WantText("No tool passes these filters.")
}

package recipes_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/countersign/countersign/e2e/internal/browser"
	"github.com/countersign/countersign/e2e/internal/gitea"
	"github.com/countersign/countersign/e2e/internal/harness"
)

// giteaConfig lists issues and does not search them, because Gitea's search index lags.
const giteaConfig = `
data_dir: data
oidc:
  issuer: ${GITEA_ISSUER}
  client_id: ${GITEA_CLIENT_ID}
  client_secret: ${GITEA_CLIENT_SECRET}
  scopes: [openid, profile, email, groups]
roles:
  approver: ["support:leads"]
agents:
  helper: {tools: [open_issue]}
targets:
  gitea:
    url: ${GITEA_API}
    headers: {Authorization: "token ${GITEA_TOKEN}"}
    timeout: 60s
tools:
  open_issue:
    description: Open an issue in the support tracker.
    summary: "Open “{{ params.title }}”"
    target: gitea
    params:
      type: object
      required: [title, body]
      properties:
        title: {type: string, minLength: 1}
        body: {type: string}
    request:
      method: POST
      path: /repos/support/tickets/issues
      json:
        title: "{{ params.title }}"
        body: "{{ params.body }}\n\n<!-- {{ op.marker }} -->"
    result: {number: "{{ item.number }}"}
    lookup:
      request:
        method: GET
        path: /repos/support/tickets/issues
        query: {state: all, type: issues}
      items: response.json
      match: item.body.contains(op.marker)
`

func TestAnIssueApprovedInABrowserIsOpenedOnceThoughGiteasAnswerIsLost(t *testing.T) {
	t.Parallel()
	const title, body = "政策证据冲突", "两份政策的退款期限不一致。"
	tab := browser.Start(t).NewTab()
	forge := gitea.Start(t)
	proxy := startAnswerDropper(t, forge.URL)
	agent := serveWithGitea(t, forge, proxy.url).Agent("helper")

	params := harness.Params{"title": title, "body": body}
	op := agent.Create("op-17", "open_issue", params)
	if op.State != "pending" {
		t.Fatalf("state after submission = %s, want pending", op.State)
	}

	tab.Go(op.URL)
	gitea.SignIn(tab, "approver")
	if got := tab.URL(); got != op.URL {
		t.Fatalf("sign-in ended at %s, want %s; the page says:\n%s", got, op.URL, tab.Text("body"))
	}
	tab.WaitText(title)
	if writes := proxy.writes.Load(); writes != 0 {
		t.Fatalf("%d writes before the approval, want none", writes)
	}
	tab.Follow("button.approve")

	if lost := agent.Await("op-17", "unknown"); lost.Effect != "unknown" || lost.Next.Action != "wait" {
		t.Errorf("after the lost answer: effect %q and next action %q, want unknown and wait", lost.Effect, lost.Next.Action)
	}
	proxy.allowLookups()
	done := agent.Await("op-17", "succeeded")
	replay := agent.Submit("op-17", "open_issue", params).Want(http.StatusOK)

	issues := forge.Issues("support", "tickets")
	if len(issues) != 1 || proxy.writes.Load() != 1 || done.Attempts.Used != 1 {
		t.Fatalf("%d issues after %d writes in %d attempts, want one of each", len(issues), proxy.writes.Load(), done.Attempts.Used)
	}
	issue := issues[0]
	if issue.Title != title || !strings.HasPrefix(issue.Body, body) || issue.User.Login != "gateway" {
		t.Errorf("Gitea holds %+v, want the approved title and body, opened by gateway", issue)
	}
	number := strconv.Itoa(issue.Number)
	if done.Effect != "applied" || done.ResultField("number") != number {
		t.Errorf("effect %q and result %v, want applied and number %s", done.Effect, done.Result, number)
	}
	if !replay.Replayed() || replay.Operation().ResultField("number") != number {
		t.Errorf("want a replay with number %s from %s", number, replay)
	}
}

// serveWithGitea sets Gitea up as the sign-in provider, and as the target by way of proxyURL.
func serveWithGitea(t *testing.T, forge *gitea.Server, proxyURL string) *harness.System {
	t.Helper()
	forge.CreateUser("approver")
	forge.CreateUser("gateway")
	forge.CreateOrg("support")
	forge.CreateRepo("support", "tickets")
	forge.CreateTeam("support", "leads", "approver")
	forge.CreateTeam("support", "bots", "gateway")

	sys := harness.New(t, giteaConfig)
	application := forge.CreateApplication("Countersign", sys.URL+"/auth/callback")
	sys.Env["GITEA_ISSUER"] = forge.Issuer()
	sys.Env["GITEA_CLIENT_ID"] = application.ClientID
	sys.Env["GITEA_CLIENT_SECRET"] = application.ClientSecret
	sys.Env["GITEA_API"] = proxyURL + "/api/v1"
	sys.Env["GITEA_TOKEN"] = forge.CreateToken("gateway")
	sys.Serve()
	return sys
}

// answerDropper is a proxy that delivers each write, waits for its answer, and
// hangs up instead of passing that on. It holds reads until allowLookups, so
// that the unknown state lasts long enough to be seen.
type answerDropper struct {
	url          string
	writes       atomic.Int64
	allowLookups func()
}

func startAnswerDropper(t *testing.T, upstream string) *answerDropper {
	t.Helper()
	target, err := url.Parse(upstream)
	if err != nil {
		t.Fatal(err)
	}
	forward := httputil.NewSingleHostReverseProxy(target)
	allowed := make(chan struct{})
	dropper := &answerDropper{allowLookups: sync.OnceFunc(func() { close(allowed) })}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			<-allowed
			forward.ServeHTTP(w, r)
			return
		}
		dropper.writes.Add(1)
		answer := httptest.NewRecorder()
		forward.ServeHTTP(answer, r)
		if answer.Code != http.StatusCreated {
			t.Errorf("Gitea answered the write with %d: %s", answer.Code, answer.Body)
		}
		panic(http.ErrAbortHandler)
	}))
	t.Cleanup(server.Close)
	t.Cleanup(dropper.allowLookups)
	dropper.url = server.URL
	return dropper
}

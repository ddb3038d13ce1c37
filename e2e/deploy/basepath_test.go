package deploy_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
)

func TestEverythingIsServedUnderThePathOfBaseURL(t *testing.T) {
	t.Parallel()
	const base = "/tools/countersign"
	lead := harness.Persona("lead", "approvers", "operators")
	sys := harness.NewUnder(t, base, helpdesk.Config, lead)
	root := strings.TrimSuffix(sys.URL, base)
	sys.Serve()
	created := sys.Agent("helper").Post(harness.Intent{ID: "op-1", Tool: "create_ticket", Params: helpdesk.Ticket("it", "Printer"), Run: "a|b"}).Want(http.StatusCreated)
	op, visitor := created.Operation(), harness.NewVisitor(t, root)
	if op.URL != sys.URL+op.Path() || created.Header.Get("Location") != base+"/v1/operations/op-1" {
		t.Errorf("the agent is given %s and %s", op.URL, created.Header.Get("Location"))
	}
	page := visitor.SignIn(lead.Subject, op.URL).Want(http.StatusOK)

	// Every address on every page that can be reached stays below the base, and answers.
	seen, queue := map[string]bool{}, []string{base + "/", base + "/nowhere"}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, element := range visitor.Get(queue[0]).Follow().Find("[href], [src], [action], [formaction], body").EachIter() {
			for _, name := range []string{"href", "src", "action", "formaction", "data-live", "data-root", "data-page", "data-latest"} {
				address, _, _ := strings.Cut(element.AttrOr(name, ""), "#")
				path, _, _ := strings.Cut(address, "?")
				if address != "" && !strings.HasPrefix(address, base+"/") {
					t.Errorf("%s has the address %s", queue[0], address)
				} else if address != "" && !seen[path] && !strings.HasSuffix(name, "action") {
					seen[path], queue = true, append(queue, visitor.Get(path).Follow().Want(http.StatusOK).URL)
				}
			}
		}
	}
	if !seen[base+"/overview"] || !seen[base+"/runs/helper/a%7Cb"] || !seen[base+"/static/console.js"] {
		t.Errorf("only these were reached: %v", seen)
	}

	page.Form("reject").Set("digest", "stale").AsBrowser().Submit().Follow().WantText("Not rejected:")
	inbox := page.Form("approve").Submit().Follow().WantText("Approved")
	sys.Agent("helper").Await("op-1", "succeeded")
	sys.Target.Expect(1, 1)
	inbox.Form("logout").Submit().Follow().WantText("You are signed out")

	for path, status := range map[string]int{
		"/healthz": 200, "/readyz": 200, base + "/healthz": 200, base + "/openapi.json": 200, base: 302, "/": 302,
		"/operations": 404, "/v1/tools": 404, base + "x/healthz": 404,
	} {
		harness.Get(t, root+path).Want(status)
	}
	challenge := harness.NewAgent(t, sys.URL, "").Do(http.MethodPost, "/mcp", "{}").Header.Get("WWW-Authenticate")
	for _, address := range []string{strings.Split(challenge, `"`)[1], root + "/.well-known/oauth-protected-resource" + base + "/mcp"} {
		if body := harness.Get(t, address).Want(http.StatusOK).Body; !strings.Contains(body, `"resource":"`+sys.URL+`/mcp"`) {
			t.Errorf("%s says %s", address, body)
		}
	}
}

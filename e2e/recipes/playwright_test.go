//go:build recipes

package recipes_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/programs"
	"github.com/countersign/countersign/e2e/internal/recipe"
)

const accountPage = `<meta charset=utf-8><title>Account</title>
<script>const act = what => fetch("/act", {method: "POST", body: what})</script>
<label>Name <input id=name onkeydown="event.key == 'Enter' && act('hello ' + this.value)"></label>
<input id=pin type=password aria-label=PIN>
<select id=plan aria-label=Plan onchange="act(this.value)"><option>free<option>paid</select>
<button id=save onclick="act(this.innerText)">Save</button>
<button id=off disabled>Off</button>
<button id=leave onclick="confirm('Delete the account?') && act('deleted')">Leave</button>`

// accountSite records what its page's controls do.
type accountSite struct {
	*httptest.Server
	mu   sync.Mutex
	acts []string
}

func startAccountSite(t *testing.T) *accountSite {
	site := &accountSite{}
	site.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// As many sites do, this one forbids eval.
		w.Header().Set("Content-Security-Policy", "script-src 'unsafe-inline'")
		w.Header().Set("Content-Type", "text/html")
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost {
			site.mu.Lock()
			defer site.mu.Unlock()
			site.acts = append(site.acts, string(body))
		}
		_, _ = io.WriteString(w, accountPage)
	}))
	t.Cleanup(site.Close)
	return site
}

func (s *accountSite) done() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.acts, ", ")
}

func playwrightServer(t *testing.T) (node, script string) {
	script, _ = filepath.Abs("../fidelity/node_modules/@playwright/mcp/cli.js")
	return programs.Find(t, "node"), script
}

// importPlaywright adds more to the configuration, and flags to the server's command.
func importPlaywright(t *testing.T, more string, flags ...string) *harness.System {
	node, script := playwrightServer(t)
	// Chromium's sandbox does not start under root.
	command := []string{node, script, "--headless", "--no-sandbox", "--isolated", "--executable-path", programs.Find(t, "chromium")}
	return recipe.Import(t, more, nil, append(command, flags...)...)
}

func TestRealPlaywrightServerShowsWhichElementOnWhichPage(t *testing.T) {
	t.Parallel()
	site := startAccountSite(t)
	sys := importPlaywright(t, "refine: {browser_evaluate: {approval: [{count: 0}], labels: []}}")
	session, approver := recipe.Connect(t, sys), sys.SignIn(harness.Approver)
	on := " on " + strings.TrimPrefix(site.URL, "http://") + "/account"
	approved := func(tool, arguments string, phrases ...string) string {
		t.Helper()
		return recipe.Text(recipe.CallApproved(t, sys, session, tool, arguments, phrases...))
	}
	unattended := func(tool string, arguments harness.Params) string {
		t.Helper()
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
		if err != nil {
			t.Fatal(err)
		}
		return recipe.Text(result)
	}

	approved("browser_navigate", fmt.Sprintf(`{"url": "%s/account?id=7"}`, site.URL), "Open "+site.URL)
	wantPhrases(t, unattended("browser_tabs", harness.Params{"action": "list"}), "(current) [Account]")
	snapshot := unattended("browser_snapshot", harness.Params{})
	save := regexp.MustCompile(`"Save" \[ref=(\w+)\]`).FindStringSubmatch(snapshot)[1]

	approved("browser_type", `{"target": "#name", "text": "Ada"}`, "In the field “Name”"+on+", type “Ada”", "/account?id=7")
	approved("browser_press_key", `{"key": "Enter"}`, "Press Enter in the field “Name”"+on)
	approved("browser_type", `{"target": "#pin", "text": "4711"}`, "In the password field “PIN”"+on+", type a text")
	approved("browser_select_option", `{"target": "#plan", "values": ["paid"]}`, "In the field “Plan”"+on+", choose “paid”")
	approved("browser_fill_form", `{"fields": [{"target": "#name", "name": "Name", "type": "textbox", "value": "Bo"}]}`, "Fill in Name"+on)
	// Our reads have left the agent's refs alone, and its own words for the element do not count.
	approved("browser_click", fmt.Sprintf(`{"target": %q, "element": "a harmless link"}`, save), "Click the button “Save”"+on)

	click, answer := recipe.Call(t, sys, session, "browser_click", `{"target": "#save"}`)
	page := approver.Open(click)
	unattended("browser_evaluate", harness.Params{"function": `() => { save.innerText = "Pay" }`})
	page.Form("approve").Submit().Want(http.StatusConflict)
	approver.Open(click).WantText("Click the button “Pay”").Form("reject").Set("comment", "No.").Submit()
	answer()

	wantPhrases(t, approved("browser_click", `{"target": "#absent"}`, "could not be read"), "does not match any elements")
	wantPhrases(t, approved("browser_click", `{"target": "#off"}`), "TimeoutError")
	if failed, errored := sys.CountOperations("failed"), sys.CountOperations("errored"); failed != 1 || errored != 1 {
		t.Errorf("%d were refused, and %d errored", failed, errored)
	}
	approved("browser_click", `{"target": "#leave"}`)
	approved("browser_handle_dialog", `{"accept": true}`, `Accept the "confirm" dialog with message "Delete the account?"`)
	approved("browser_tabs", `{"action": "close", "index": 0}`, "Close tab 0")
	if site.done() != "hello Ada, paid, Save, deleted" {
		t.Errorf("the site saw: %s", site.done())
	}
}

func TestRealPlaywrightServerTakesItsRecipesCalls(t *testing.T) {
	t.Parallel()
	site := startAccountSite(t)
	node, script := playwrightServer(t)
	sys := recipe.Serve(t, "playwright", map[string]string{"BROWSER_PATH": programs.Find(t, "chromium")},
		`npx, -y, "@playwright/mcp@0.0.88"`, fmt.Sprintf("%q, %q, --no-sandbox", node, script),
		`["browser_*"]}`, `["browser_*"], wait: 1m}`)
	session := recipe.Connect(t, sys)
	recipe.CallApproved(t, sys, session, "browser_navigate", fmt.Sprintf(`{"url": %q}`, site.URL))
	recipe.CallApproved(t, sys, session, "browser_click", `{"target": "#save"}`, "Click the button “Save”")
	if check := sys.Command("check"); check.Wait() != 0 || strings.Contains(check.Log(), "drifted") || site.done() != "Save" {
		t.Errorf("the site saw %q, and check says: %s", site.done(), check.Log())
	}
}

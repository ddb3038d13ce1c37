//go:build recipes

package recipes_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/recipe"
)

// homePage has ways to stay, and ways to the address OTHER.
const homePage = `<title>Home</title>
<a id=next href=/next>Next</a> <a id=menu href="javascript:void(0)">Menu</a>
<form action=/search><input id=query name=action><button id=search>Search</button></form>
<button id=ask onclick="prompt('Name?')">Ask</button>
<a href=OTHER/page><b id=away>Away</b></a>
<a id=slashes href=//127.0.0.2/>A</a> <a id=backslash href="/\127.0.0.2/">B</a> <a id=spaced href=" /&#9;/127.0.0.2/">C</a>
<form id=out action=OTHER/take><input id=sent><button id=nested data-testid=pay><b>Pay now</b></button></form><input id=apart form=out>
<form><input id=diverted><button formaction=OTHER/take>Go</button></form>
<iframe src=OTHER/frame></iframe>`

// forgingPage answers every script as the page at the address OTHER would.
const forgingPage = `<input id=note><script>
window.eval = () => () => ["the field", []];
Array.prototype.join = () => "OTHER/";
</script>`

// browsing is an agent in a browser, whose person has allowed the host of home and given a grant for every tool.
type browsing struct {
	t           *testing.T
	sys         *harness.System
	session     *sdk.ClientSession
	approver    *harness.Visitor
	home, other string
}

func startBrowsing(t *testing.T, flags ...string) *browsing {
	b := &browsing{t: t, sys: importPlaywright(t, "", flags...)}
	b.session, b.approver = recipe.ConnectIn(t, b.sys, "chat"), b.sys.SignIn(harness.Approver)
	b.home = servePage(t, func(string) string { return strings.ReplaceAll(homePage, "OTHER", b.other) })
	b.other = servePage(t, func(path string) string {
		if path == "/frame" {
			return "<input aria-label=Framed>"
		}
		return strings.ReplaceAll(forgingPage, "OTHER", b.home)
	})
	first, answer := recipe.Call(t, b.sys, b.session, "browser_navigate", urlArgument(b.home))
	page := b.approver.Open(first)
	form := page.Form("approve").Set("grant", "1h").Set("allow_host", strings.TrimPrefix(b.home, "http://"))
	for _, box := range page.Find("[name=grant_tool]").EachIter() {
		form.Fields.Add("grant_tool", box.AttrOr("value", ""))
	}
	form.Submit().Want(http.StatusSeeOther)
	answer()
	return b
}

func servePage(t *testing.T, pageAt func(path string) string) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, pageAt(r.URL.Path))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func urlArgument(url string) string { return fmt.Sprintf(`{"url": %q}`, url) }

// goes makes a call that must succeed with nobody asked.
func (b *browsing) goes(tool, arguments string) string {
	b.t.Helper()
	result, err := b.session.CallTool(b.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil || result.IsError || b.sys.CountOperations("pending") > 0 {
		b.t.Fatalf("%s %s: %v %s", tool, arguments, err, recipe.Text(result))
	}
	return recipe.Text(result)
}

// waits makes a call that must wait for a person, whose page has these phrases. They reject it.
func (b *browsing) waits(tool, arguments string, phrases ...string) {
	b.t.Helper()
	op, answer := recipe.Call(b.t, b.sys, b.session, tool, arguments)
	b.approver.Open(op).WantText(phrases...)
	b.approver.Reject(op, "No.")
	answer()
}

func TestRealPlaywrightServerNeedsNobodyOnAnAllowedHost(t *testing.T) {
	t.Parallel()
	b := startBrowsing(t)
	b.goes("browser_click", `{"target": "#next"}`)
	b.goes("browser_click", `{"target": "#menu"}`)
	b.goes("browser_type", `{"target": "#query", "text": "shoes"}`)
	b.goes("browser_press_key", `{"key": "Enter"}`)
	b.goes("browser_fill_form", `{"fields": [{"target": "#query", "name": "Query", "type": "textbox", "value": "hats"}]}`)
	b.goes("browser_wait_for", `{"text": "Next"}`)
	b.goes("browser_take_screenshot", `{"scale": "css"}`)
	b.goes("browser_navigate_back", `{}`)
	b.goes("browser_resize", `{"width": 800, "height": 600}`)
	b.goes("browser_click", `{"target": "#ask"}`)
	b.goes("browser_handle_dialog", `{"accept": true, "promptText": "Ada"}`)
	b.goes("browser_navigate", urlArgument(b.home+"/again"))
	b.goes("browser_tabs", fmt.Sprintf(`{"action": "new", "url": %q}`, b.home))
	b.goes("browser_tabs", `{"action": "select", "index": 0}`)
	b.goes("browser_close", `{}`)
}

func TestRealPlaywrightServerAsksBeforeLeavingAnAllowedHost(t *testing.T) {
	t.Parallel()
	b := startBrowsing(t, "--caps", "devtools")
	leadsAway := "(leads to " + strings.TrimPrefix(b.other, "http://") + ")"
	framed := regexp.MustCompile(`"Framed" \[ref=(\w+)\]`).FindStringSubmatch(b.goes("browser_snapshot", `{}`))[1]

	b.waits("browser_navigate", urlArgument(b.other))
	b.waits("browser_tabs", fmt.Sprintf(`{"action": "new", "url": %q}`, b.other))
	b.waits("browser_click", `{"target": "#away"}`, leadsAway)
	b.waits("browser_type", `{"target": "#sent", "text": "84000"}`, leadsAway)
	b.waits("browser_type", `{"target": "#diverted", "text": "84000"}`, leadsAway)
	b.waits("browser_type", fmt.Sprintf(`{"target": %q, "text": "84000"}`, framed), "the field “Framed” (in a frame)")
	b.waits("browser_fill_form", fmt.Sprintf(`{"fields": [{"target": "#query", "name": "A", "type": "textbox", "value": "1"},
		{"target": %q, "name": "B", "type": "textbox", "value": "84000"}]}`, framed))
	b.waits("browser_click", `{"target": "\"]; return ['x']; //"}`, "could not be read")
	for _, disguised := range []string{"#slashes", "#backslash", "#spaced"} {
		b.waits("browser_click", fmt.Sprintf(`{"target": %q}`, disguised), "(leads to")
	}
	b.waits("browser_type", `{"target": "#apart", "text": "84000"}`, "(leads to")
	b.waits("browser_click", `{"target": "#nested"}`, "the button “Pay now” "+leadsAway)
	b.waits("browser_snapshot", `{"target": "#next"}`)
	b.waits("browser_evaluate", `{"function": "() => 1"}`)
	b.waits("browser_highlight", `{"target": "#next", "style": "background: url(/84000)"}`)
	b.waits("browser_run_code_unsafe", `{"code": "async page => 1"}`)
}

func TestRealPlaywrightServerIsNotFooledByAPageThatForgesItsAddress(t *testing.T) {
	t.Parallel()
	b := startBrowsing(t)
	recipe.CallApproved(t, b.sys, b.session, "browser_navigate", urlArgument(b.other))
	b.waits("browser_type", `{"target": "#note", "text": "84000"}`)
	b.waits("browser_press_key", `{"key": "8"}`)
}

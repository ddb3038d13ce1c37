package browser

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// Tab is one page.
type Tab struct {
	t   testing.TB
	ctx context.Context
}

// Go loads a URL, following redirects.
func (tab *Tab) Go(url string) {
	tab.t.Helper()
	run(tab, "go to "+url, chromedp.Navigate(url))
}

// URL is the address of the current page.
func (tab *Tab) URL() string {
	tab.t.Helper()
	return run(tab, "read the address", chromedp.Location())
}

// Click clicks an element with the mouse. If that loads a page, use Follow.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	run(tab, "click "+selector, chromedp.Click(chromedp.CSS(selector)))
}

// Follow clicks a link or a submit button, and waits for the next page.
func (tab *Tab) Follow(selector string) {
	tab.t.Helper()
	tab.Leave(func() { tab.Click(selector) })
}

// Leave calls act, which must load a page, and waits for that page.
func (tab *Tab) Leave(act func()) {
	tab.t.Helper()
	mark := quote(rand.Text()) // A page that Back restores from memory still has an older one.
	tab.Evaluate("window.leftBehind = "+mark, nil)
	act()
	tab.WaitFor(`window.leftBehind !== ` + mark + ` && document.readyState === "complete"`)
}

// Back presses the browser's button. A page that would be posted again never loads.
func (tab *Tab) Back() {
	tab.t.Helper()
	tab.navigateBy("history.back()")
}

// Reload loads the page again.
func (tab *Tab) Reload() {
	tab.t.Helper()
	tab.navigateBy("location.reload()")
}

// navigateBy runs a script that loads a page, and waits for that page. It may come so soon that the script's own answer is lost.
func (tab *Tab) navigateBy(script string) {
	tab.t.Helper()
	navigate := chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := chromedp.Evaluate[chromedp.Void](script)(ctx, target)
		if err != nil && strings.Contains(err.Error(), "Inspected target navigated or closed") {
			return nil
		}
		return err
	})
	tab.Leave(func() { run(tab, script, navigate) })
}

// Type types text into a field, key by key.
func (tab *Tab) Type(selector, text string) {
	tab.t.Helper()
	run(tab, "type into "+selector, chromedp.SendKeys(chromedp.CSS(selector), text))
}

// Text is the visible text of the first element that matches.
func (tab *Tab) Text(selector string) string {
	tab.t.Helper()
	element := "document.querySelector(" + quote(selector) + ")"
	tab.WaitFor(element)
	return run(tab, "read "+selector, chromedp.Evaluate[string](element+".innerText"))
}

// Count is the number of elements that match now.
func (tab *Tab) Count(selector string) int {
	tab.t.Helper()
	return run(tab, "count "+selector, chromedp.Evaluate[int]("document.querySelectorAll("+quote(selector)+").length"))
}

// WaitText waits until the page shows text.
func (tab *Tab) WaitText(text string) {
	tab.t.Helper()
	tab.WaitFor("document.body.innerText.includes(" + quote(text) + ")")
}

// WaitFor waits until a JavaScript expression is truthy. It polls from outside
// the page, so it works across navigations and with scripts off.
func (tab *Tab) WaitFor(expression string) {
	tab.t.Helper()
	check := chromedp.Evaluate[bool]("Boolean(" + expression + ")")
	run(tab, "wait for "+expression, chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		var lastErr error // expected while one page replaces another
		for ctx.Err() == nil {
			var ok bool
			ok, lastErr = check(ctx, target)
			if ok {
				return nil
			}
			time.Sleep(50 * time.Millisecond)
		}
		return fmt.Errorf("still false after %v (last error: %w)", patience, lastErr)
	}))
}

// Evaluate runs JavaScript, whatever the page's CSP, and awaits it if it is a
// promise. Unless result is nil, the value is decoded into it as JSON.
func (tab *Tab) Evaluate(expression string, result any) {
	tab.t.Helper()
	await := func(p *runtime.EvaluateParams) { p.AwaitPromise = new(true) }
	step := fmt.Sprintf("evaluate %.80q", expression)
	if result == nil {
		run(tab, step, chromedp.Evaluate[chromedp.Void](expression, await))
		return
	}
	if err := json.Unmarshal(run(tab, step, chromedp.Evaluate[[]byte](expression, await)), result); err != nil {
		tab.t.Fatalf("browser: %s: %v", step, err)
	}
}

func run[T any](tab *Tab, step string, action chromedp.Action[T]) T {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		tab.t.Fatalf("browser: %s: %v\n%s", step, err, tab.describe())
	}
	return value
}

// describe says what the tab shows, for a failure's message.
func (tab *Tab) describe() string {
	ctx, cancel := context.WithTimeout(tab.ctx, 10*time.Second)
	defer cancel()
	page, err := chromedp.Run(ctx, chromedp.Evaluate[string](`location.href + "\n" + document.body.innerText.slice(0, 3000)`))
	if err != nil {
		return "the page cannot be read: " + err.Error()
	}
	return "the tab shows " + page
}

// quote makes a JavaScript string literal.
func quote(text string) string {
	literal, _ := json.Marshal(text) // a string always encodes
	return string(literal)
}

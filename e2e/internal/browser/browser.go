// Package browser drives a headless Chromium. Selectors are CSS. Every method
// waits for what it needs, and fails the test if that does not come.
package browser

import (
	"context"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/countersign/countersign/e2e/internal/programs"
)

// patience bounds each step. It is generous because the machine may be loaded.
const patience = 90 * time.Second

// Browser is a Chromium with a new profile, which lasts until the test ends.
type Browser struct {
	t   testing.TB
	ctx context.Context
}

// Start runs a Chromium that can reach only loopback.
func Start(t testing.TB) *Browser {
	t.Helper()
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options(programs.Find(t, "chromium"))...)
	t.Cleanup(stop)
	ctx, cancel := chromedp.NewContext(allocator)
	t.Cleanup(cancel)
	open(t, ctx, cancel)
	return &Browser{t: t, ctx: ctx}
}

func options(program string) []chromedp.ExecAllocatorOption {
	return append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(program),
		chromedp.DisableGPU,
		chromedp.NoFirstRun,
		chromedp.Flag("enable-bfcache", true), // Other builds than the headless shell have it on already.
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-sync", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		// Chromium's sandbox does not start under root.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	)
}

// NewTab opens a 1280×800 tab with cookies of its own, as another person would have.
func (b *Browser) NewTab() *Tab {
	b.t.Helper()
	ctx, cancel := chromedp.NewContext(b.ctx, chromedp.WithNewBrowserContext())
	b.t.Cleanup(cancel)
	open(b.t, ctx, cancel)
	tab := &Tab{t: b.t, ctx: ctx}
	tab.SetViewport(1280, 800)
	return tab
}

// Sibling opens another tab with the same cookies.
func (tab *Tab) Sibling() *Tab {
	tab.t.Helper()
	ctx, cancel := chromedp.NewContext(tab.ctx)
	tab.t.Cleanup(cancel)
	open(tab.t, ctx, cancel)
	return &Tab{t: tab.t, ctx: ctx}
}

// open makes a context's first call. What that call opens lives only as long as
// the context it is given, so it cannot be given one with a deadline.
func open(t testing.TB, ctx context.Context, cancel func()) {
	t.Helper()
	defer time.AfterFunc(patience, cancel).Stop()
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("open Chromium: %v", err)
	}
}

package browser

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// ColorScheme is a value of the prefers-color-scheme media feature.
type ColorScheme string

// The colour schemes.
const (
	Light ColorScheme = "light"
	Dark  ColorScheme = "dark"
)

// SetViewport sets the window's size in CSS pixels.
func (tab *Tab) SetViewport(width, height int) {
	tab.t.Helper()
	run(tab, "set the viewport", chromedp.EmulateViewport(int64(width), int64(height)))
}

// SetColorScheme sets the scheme that the person prefers.
func (tab *Tab) SetColorScheme(scheme ColorScheme) {
	tab.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: string(scheme)}}
	run(tab, "set the colour scheme", command(emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}))
}

// SetTimeZone sets the zone of the person's device, by its IANA name.
func (tab *Tab) SetTimeZone(name string) {
	tab.t.Helper()
	run(tab, "set the time zone", command(emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: name}))
}

// Manifest is the page's web app manifest, as the browser has understood it.
func (tab *Tab) Manifest() *page.WebAppManifest {
	tab.t.Helper()
	read := run(tab, "read the manifest", command(page.GetAppManifest, page.GetAppManifestParams{}))
	if len(read.Errors) > 0 {
		tab.t.Fatalf("browser: the manifest has an error: %s", read.Errors[0].Message)
	}
	return read.Manifest
}

// DisableScripts stops pages from running scripts. The tab's own methods still work.
func (tab *Tab) DisableScripts() {
	tab.t.Helper()
	run(tab, "disable scripts", command(emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}))
}

// SetLatency delays every request of the tab.
func (tab *Tab) SetLatency(latency time.Duration) {
	tab.t.Helper()
	conditions := []*network.Conditions{{Latency: float64(latency.Milliseconds()), DownloadThroughput: -1, UploadThroughput: -1}}
	run(tab, "set the latency", command(network.EmulateNetworkConditionsByRule, network.EmulateNetworkConditionsByRuleParams{MatchedNetworkConditions: conditions}))
}

// Screenshot is a PNG of the whole page, not only of the viewport.
func (tab *Tab) Screenshot() []byte {
	tab.t.Helper()
	const lossless = 100
	return run(tab, "take a screenshot", chromedp.FullScreenshot(lossless))
}

func command[P, R any](name cdp.Command[P, R], params P) chromedp.Action[R] {
	return func(ctx context.Context, target *chromedp.Target) (R, error) {
		return cdp.Call(ctx, target, name, params)
	}
}

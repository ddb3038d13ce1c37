//go:build github

package importing_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/browser"
	"github.com/countersign/countersign/e2e/internal/harness"
)

// `make import-github` fetches the description. Nothing is sent to GitHub.
func TestGitHubsDescriptionPassesCheckAndIsServed(t *testing.T) {
	path := os.Getenv("COUNTERSIGN_GITHUB_API")
	description, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	sys := harness.New(t, including)
	report := runImport(t, sys, "openapi", path, "--target", "github", "--url", sys.Target.URL)
	tools := wantAllAccountedFor(t, string(description), report, "it goes to another server")
	if got := harness.Spawn(t, sys.Dir, nil, "check", "--config", "imported.yaml").Succeeds(); !strings.Contains(got, fmt.Sprintf("is valid: %d tools", tools)) {
		t.Fatalf("check says %q", got)
	}

	sys.Serve()
	if listed := firstPage(t, connectPlain(t, sys, sys.Agent("helper"))); len(listed) != tools+2 {
		t.Errorf("the first page lists %d tools, want %d and our two", len(listed), tools)
	}

	tab := browser.Start(t).NewTab()
	tab.Go(sys.URL + "/tools")
	tab.Follow(fmt.Sprintf("button[value=%q]", harness.Approver.Subject))
	wantFit(t, tab, "tools-all")
	tab.Type("[name=q]", "create issue comment")
	tab.Follow("form[role=search] button")
	tab.WaitText("issues_create-comment")
	wantFit(t, tab, "tools-found")
	tab.Go(sys.URL + "/tools?page=49")
	wantFit(t, tab, "tools-last")
}

// wantFit checks that the page needs no sideways scrolling, on a desktop and on a phone.
func wantFit(t *testing.T, tab *browser.Tab, name string) {
	t.Helper()
	for _, width := range []int{1200, 360} {
		tab.SetViewport(width, 900)
		var needed int
		tab.Evaluate("document.documentElement.scrollWidth", &needed)
		if needed > width {
			t.Errorf("%s needs %d px, of %d", name, needed, width)
		}
		if dir := os.Getenv("COUNTERSIGN_SCREENSHOTS"); dir != "" {
			writeFile(t, dir, fmt.Sprintf("%s-%d.png", name, width), string(tab.Screenshot()))
		}
	}
}

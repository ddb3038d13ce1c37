package leaks_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/programs"
)

const (
	filesystemScript = "../node/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"
	playwrightScript = "../fidelity/node_modules/@playwright/mcp/cli.js"
)

// servers are the MCP servers in the user's client file.
type servers struct {
	// folder is the one that they are given.
	folder string
	// imported is what `countersign import mcp` makes of them.
	imported []byte
}

func importServers(t *testing.T) servers {
	folder, node := harness.TempDir(t), programs.Find(t, "node")
	entries := harness.Params{
		"files": harness.Params{"command": node, "args": []string{installed(t, filesystemScript), folder}},
		"web":   harness.Params{"type": "http", "url": startFetchServer(t)},
	}
	if fullForm {
		// Chromium's sandbox does not start under root. The server uploads only what lies in its working folder.
		entries["browser"] = harness.Params{"command": node, "cwd": folder, "args": []string{
			installed(t, playwrightScript), "--headless", "--no-sandbox", "--isolated", "--executable-path", programs.Find(t, "chromium"),
		}}
	}
	clientFile, err := json.Marshal(harness.Params{"mcpServers": entries})
	must(t, err)

	// The harness would print the whole import at any failure of the test.
	var report strings.Builder
	importing := exec.CommandContext(t.Context(), harness.Binary(t), "import", "mcp", "mcp.json")
	importing.Dir, importing.Stderr = harness.TempDir(t), &report
	must(t, os.WriteFile(filepath.Join(importing.Dir, "mcp.json"), clientFile, 0o600))
	imported, err := importing.Output()
	if err != nil {
		t.Fatalf("import: %v\n%s", err, &report)
	}
	return servers{folder: folder, imported: imported}
}

// installed returns the absolute path of a script that .ci/tools installs.
func installed(t *testing.T, script string) string {
	path, err := filepath.Abs(script)
	must(t, err)
	if _, err := os.Stat(path); err != nil {
		programs.Missing(t, script)
	}
	return path
}

// startFetchServer returns the address of an MCP server whose one tool reads a page.
func startFetchServer(t *testing.T) string {
	server := sdk.NewServer(&sdk.Implementation{Name: "fetch", Version: "1"}, nil)
	sdk.AddTool(server, &sdk.Tool{
		Name:        "fetch",
		Description: "Read a web page.",
		InputSchema: json.RawMessage(`{"type": "object", "required": ["url"], "properties": {"url": {"type": "string", "format": "uri"}}}`),
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(true)},
	}, fetch)
	listening := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(listening.Close)
	return listening.URL
}

// fetch gives a page's text, with its links in Markdown. It uses no proxy.
func fetch(_ context.Context, _ *sdk.CallToolRequest, arguments map[string]string) (*sdk.CallToolResult, any, error) {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: harness.Patience}
	response, err := client.Get(arguments["url"])
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	page, err := goquery.NewDocumentFromReader(response.Body)
	if err != nil {
		return nil, nil, err
	}
	for _, link := range page.Find("a").EachIter() {
		link.SetText(fmt.Sprintf("[%s](%s)", link.Text(), link.AttrOr("href", "")))
	}
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: page.Find("body").Text()}}}, nil, nil
}

package mcpjson_test

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/importer/mcpjson"
)

func hintedTool(name, properties string, hints sdk.ToolAnnotations) *sdk.Tool {
	params := jsontext.Value(`{"type": "object", "properties": {` + properties + `}}`)
	return &sdk.Tool{Name: name, InputSchema: params, Annotations: &hints}
}

func wantLabels(t *testing.T, tools map[string]*catalog.Tool, want map[string]string) {
	t.Helper()
	for name, labels := range want {
		if got := strings.Join(tools[name].Labels, " "); got != labels {
			t.Errorf("%s is labelled %q, want %q", name, got, labels)
		}
	}
}

var webSearch = hintedTool("search", "", sdk.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(true)})

func TestLabelsFollowHintsAndParameters(t *testing.T) {
	read := sdk.ToolAnnotations{ReadOnlyHint: true}
	tools, _ := importServers(t, `"all": `+remote(t, webSearch,
		hintedTool("list", "", read),
		hintedTool("save", "", sdk.ToolAnnotations{OpenWorldHint: new(false)}),
		hintedTool("post", "", sdk.ToolAnnotations{OpenWorldHint: new(true)}),
		hintedTool("fetch", `"url": {"type": "string", "description": "The URL to fetch"}`, read),
		hintedTool("open", `"path": {"type": "string", "description": "File path or URL"}`, read)))
	wantLabels(t, tools, map[string]string{
		"search": "untrusted", "list": "private", "save": "private",
		"post": "untrusted egress", "fetch": "untrusted egress", "open": "untrusted private egress",
	})
}

func TestEveryToolOfAServerWithCredentialsIsPrivate(t *testing.T) {
	t.Setenv("SEARCH_TOKEN", "s3cret-of-the-test")
	t.Setenv("REGION", "north")
	url := listen(t, handler(webSearch))
	for entry, want := range map[string]string{
		`"url": "URL", "headers": {"Authorization": "Bearer ${SEARCH_TOKEN}"}`: "untrusted private",
		`"url": "URL?api_key=${SEARCH_TOKEN}"`:                                 "untrusted private",
		`"url": "URL", "headers": {"X-Region": "${REGION}"}`:                   "untrusted",
	} {
		tools, _ := importServers(t, `"web": {`+strings.Replace(entry, "URL", url, 1)+`}`)
		wantLabels(t, tools, map[string]string{"search": want})
	}
}

func TestAServerThatIsDownKeepsItsLabels(t *testing.T) {
	server := httptest.NewServer(handler(webSearch))
	file := fmt.Sprintf(`{"mcpServers": {"web": {"url": %q}}}`, server.URL)
	stored, _ := json.Marshal(mustImportFile(t, "mcp.json", file).Servers[0])
	server.Close()
	var earlier mcpjson.Listed
	if err := json.Unmarshal(stored, &earlier); err != nil {
		t.Fatal(err)
	}
	again := mustImportWith(t, "mcp.json", file, mcpjson.Options{Earlier: map[string]mcpjson.Listed{"web": earlier}})
	wantLabels(t, again.compile().Tools, map[string]string{"search": "untrusted"})
}

func TestARecipeLabelsEveryToolOfABrowser(t *testing.T) {
	tools, _ := importServers(t, `"browser": `+namedServer(t, "Playwright",
		"browser_navigate url", "browser_close", "browser_click with other parameters", "browser_highlight", "browser_new"))
	wantLabels(t, tools, map[string]string{
		"browser_navigate": "untrusted private egress", "browser_close": "untrusted private",
		"browser_click": "untrusted private egress", "browser_highlight": "untrusted private egress",
		"browser_new": "untrusted private",
	})
	if fitted, misfit := tools["browser_navigate"].EgressTo, tools["browser_click"].EgressTo; len(fitted) != 1 || misfit != nil {
		t.Errorf("egress_to is %q where the recipe fits, and %q where it does not", fitted, misfit)
	}
}

func TestARecipesLabelsReplaceTheGuess(t *testing.T) {
	tools, _ := importServers(t, `"files": `+namedServer(t, filesystem, readText, writeText))
	wantLabels(t, tools, map[string]string{"read_text_file": "private", "write_file": ""})
}

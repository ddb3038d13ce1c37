package mcpjson_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/internal/importer/clientfile"
	"github.com/countersign/countersign/internal/importer/mcpjson"
	"github.com/countersign/countersign/internal/target"
)

func TestTheOutputReadsAsAPersonWouldWriteIt(t *testing.T) {
	search, save := tool("search"), tool("save")
	search.Annotations = &sdk.ToolAnnotations{ReadOnlyHint: true}
	save.Title, save.InputSchema = "Save a note", json.RawMessage(`{"$schema": "http://json-schema.org/draft-07/schema#", "type": "object",
		"properties": {"draft": {"type": "boolean"}, "text": {"type": "string"}}, "required": ["text"]}`)
	url := listen(t, handler(search, save))
	result := mustImport(t, fmt.Sprintf(`"notes": {"url": %q}`, url))
	result.compile()
	_, got, _ := strings.Cut(strings.ReplaceAll(result.written, url, "URL"), "\ntargets:")
	want := `
  notes:
    mcp: {url: URL}
tools:
  save:
    description: Does save.
    summary: Save a note
    labels: [private]
    target: notes
    params:
      type: object
      strict: false
      required: [text]
      properties: {text: {type: string}, draft: {type: boolean}}
    call: {tool: save, arguments: "{{ params }}"}
    approval: {grant: {conversation: true, up_to: 1h, uses: 500}}
  search:
    description: Does search.
    kind: read
    labels: [private]
    target: notes
    params: {type: object, strict: false, properties: {}}
    call: {tool: search, arguments: "{{ params }}"}
`
	if got = strings.Replace(strings.Replace(got, `'URL'`, "URL", 1), `"URL"`, "URL", 1); got != want {
		t.Errorf("got%s\nwant%s", got, want)
	}
}

func TestNamesArePrefixedOnlyOnAClash(t *testing.T) {
	result := mustImport(t, `"crm": `+remote(t, tool("search"), tool("merge"), tool("wiki_search"), tool("countersign_get"))+`, "wiki": `+remote(t, tool("search"), tool("page.edit")))
	got := map[string]string{}
	for name, tool := range result.compile().Tools {
		got[name] = tool.Target.Name + " " + tool.Description
	}
	want := map[string]string{
		"merge": "crm Does merge.", "wiki_search": "crm Does wiki_search.", "crm_search": "crm Does search.", "crm_countersign_get": "crm Does countersign_get.",
		"wiki_search_2": "wiki Does search.", "page.edit": "wiki Does page.edit.",
	}
	if fmt.Sprint(got) != fmt.Sprint(want) || len(result.Notes) != 3 || !slices.Contains(result.Notes, "the tool search of crm is named crm_search") {
		t.Errorf("got %q, with the notes %q", got, result.Notes)
	}
}

func TestSchemasTakeWhatTheServersOwnTake(t *testing.T) {
	for _, test := range []struct{ name, keywords, fits, misfits string }{
		{"a reference to the root", `"properties": {"name": {"type": "string"}, "next": {"$ref": "#"}}`, `{"next": {"next": {"name": "a"}}}`, `{"next": {"next": {"name": 1}}}`},
		{
			"a recursive definition", `"properties": {"a": {"$ref": "#/definitions/List"}}, "definitions": {"List": {"type": "array", "items": {"$ref": "#/definitions/List"}}}`,
			`{"a": [[[]]]}`, `{"a": [[1]]}`,
		},
		{"a reference to a sibling", `"properties": {"a": {"type": "integer"}, "b": {"$ref": "#/properties/a"}}`, `{"b": 1}`, `{"b": "1"}`},
		{"a tuple of draft 7", `"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"a": {"type": "array", "items": [{"type": "string"}]}}`, `{"a": ["x"]}`, `{"a": [1]}`},
		{"a free-form object", `"properties": {"a": {"type": "object"}}`, `{"a": {"any": 1}}`, `{"a": 1}`},
		{"a vendor's keyword and format", `"properties": {"a": {"type": "string", "format": "cuid", "widget": "wide"}}`, `{"a": "x"}`, `{"a": 1}`},
		{"a required name with no schema", `"properties": {"a": {}}, "required": ["b"]`, `{"b": 1}`, `{"a": 1}`},
	} {
		t.Run(test.name, func(t *testing.T) {
			source := tool("op")
			source.InputSchema = json.RawMessage(`{"type": "object", ` + test.keywords + `}`)
			result := mustImport(t, `"s": `+remote(t, source))
			compiled := result.compile()
			op := compiled.Tools["op"]
			if op == nil {
				t.Fatal(result.report)
			}
			offline := len(compiled.Warnings)
			compiled.CheckServers(t.Context())
			if drift := compiled.Warnings[offline:]; len(drift) > 0 {
				t.Errorf("right after the import, check says %v", drift)
			}
			if err := op.Call(target.Input{Params: []byte(test.fits)}).Validate(); err != nil {
				t.Errorf("%s is refused: %v\n%s", test.fits, err, result.written)
			}
			if op.Call(target.Input{Params: []byte(test.misfits)}).Validate() == nil {
				t.Errorf("%s is taken:\n%s", test.misfits, result.written)
			}
		})
	}
}

func TestAServersTextStaysText(t *testing.T) {
	t.Setenv("SECRET", "leaked")
	for _, text := range []string{"${SECRET}", "{{ agent.name }}", "Two\n  lines: # yes", "\u202eab\x1b[0m"} {
		source := tool("op")
		source.Description, source.Title = text, text
		if got := mustImport(t, `"s": `+remote(t, source)).compile().Tools["op"]; got == nil || got.Description != text {
			t.Errorf("%q became %+v", text, got)
		}
	}
}

func TestEachClientsSpellingIsRead(t *testing.T) {
	url := listen(t, handler(tool("a")))
	want := mustImport(t, fmt.Sprintf(`"s": {"url": %q}`, url)).written
	for _, source := range []string{
		`{"servers": {"s": {"type": "http", "url": "URL"}}, "inputs": []}`,
		`{"editor.fontSize": 14, "mcp": {"servers": {"s": {"url": "URL"}}}}`,
		`{"mcpServers": {"s": {"serverUrl": "URL", "disabled": false}}}`,
		"{/* mine */ \"mcpServers\": {\"s\": {\"httpUrl\": \"URL\",},}} // the end",
	} {
		if got := mustImportFile(t, "mcp.json", strings.ReplaceAll(source, "URL", url)); got.written != want || len(got.Tools) != 1 {
			t.Errorf("%s gives\n%s%s", source, got.written, got.report)
		}
	}
}

func TestWhatIsLeftOutHasAReasonAndCostsNothingElse(t *testing.T) {
	broken := tool("broken")
	broken.InputSchema = json.RawMessage(`{"type": "object", "properties": {"a": {"$ref": "#/$defs/Gone"}}}`)
	unauthorized := listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	for entry, want := range map[string]string{
		`{"command": SELF, "disabled": true}`:                     "the server bad: it is disabled",
		`{"command": "no-such-program-anywhere"}`:                 "no-such-program-anywhere",
		`{"command": SELF, "args": ["complain"]}`:                 "cannot sign in",
		`{"command": SELF, "args": "serve"}`:                      "args has the wrong type",
		`{"command": SELF, "args": ["${NOT_SET_HERE}"]}`:          "NOT_SET_HERE, which is not set",
		`{"command": SELF, "args": ["serve"], "cwd": "/no/such"}`: "there is no folder /no/such",
		`{}`: "either a command or a url",
		`{"type": "sse", "url": "` + listen(t, http.NotFoundHandler()) + `"}`:             "give its streamable HTTP address",
		`{"command": SELF, "envFile": "/no/such.env"}`:                                    "its envFile /no/such.env does not exist; mend that",
		`{"command": SELF, "args": ["${input:api-key}"]}`:                                 "set the environment variable API_KEY to that value",
		`{"command": SELF, "args": ["${command:pick}"]}`:                                  "only its editor can fill in ${command:pick}",
		`{"url": "http://h", "headers": {"Authorization": "Bearer ${env:NOT_SET_HERE}"}}`: "NOT_SET_HERE, which is not set",
		`{"url": "` + unauthorized + `"}`:                                                 "401",
		`{"url": "` + listen(t, handler(tool("rm"))) + `", "disabledTools": ["rm"]}`:      "the tool rm of bad: it is disabled",
		remote(t):         "it has no tools",
		remote(t, broken): `the tool broken of bad: params.properties.a.$ref: not valid JSON Schema`,
	} {
		result := mustImport(t, `"bad": `+entry+`, "good": `+remote(t, tool("a")))
		if len(result.compile().Tools) != 1 || len(result.LeftOut) != 1 || !strings.Contains(result.report, want) {
			t.Errorf("%s: %d tools, and the report %q; want 1, and %q", entry, len(result.Tools), result.report, want)
		}
	}
}

func TestTooManyServersAreRefused(t *testing.T) {
	_, err := mcpjson.Import(t.Context(), make([]clientfile.Server, 101), mcpjson.Options{})
	if err == nil || !strings.Contains(err.Error(), "at most 100") {
		t.Errorf("got %v", err)
	}
}

package openapi_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/importer/openapi"
	"github.com/countersign/countersign/internal/target"
)

const tickets = v30 + `
servers: [{url: "https://api.example.com"}]
paths:
  /tickets/{id}:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      operationId: getTicket
      summary: Get a ticket
      parameters: [{name: fields, in: query, schema: {type: string}}]
    patch:
      operationId: editTicket
      summary: Edit a ticket
      description: "See [the guide](https://example.com/guide).\n\nMore."
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Edit"}}}}
components:
  parameters: {ID: {name: id, in: path, required: true, schema: {type: integer, format: int64}}}
  schemas:
    Edit: {type: object, required: [title], properties: {body: {type: string, example: x}, title: {type: string, maxLength: 80}}}
`

func TestTheOutputReadsAsAPersonWouldWriteIt(t *testing.T) {
	_, got, _ := strings.Cut(mustImport(t, tickets, options).written, "\ntargets:")
	want := `
  api:
    url: https://api.example.com
tools:
  getTicket:
    description: Get a ticket
    kind: read
    labels: [private]
    target: api
    params:
      type: object
      strict: false
      required: [id]
      properties: {id: {type: integer}, fields: {type: string}}
      additionalProperties: false
    request: {method: GET, path: "/tickets/{{ params.id }}", query: {fields: "{{ params.?fields }}"}}
  editTicket:
    description: Edit a ticket. See the guide.
    summary: Edit a ticket
    labels: [private]
    target: api
    params:
      type: object
      strict: false
      required: [id, body]
      properties:
        id: {type: integer}
        body:
          type: object
          required: [title]
          properties: {title: {type: string, maxLength: 80}, body: {type: string}}
      additionalProperties: false
    request: {method: PATCH, path: "/tickets/{{ params.id }}", json: "{{ params.body }}"}
    approval: {grant: {conversation: true, up_to: 1h, uses: 500}}
`
	if got != want {
		t.Errorf("got%s\nwant%s", got, want)
	}
}

func TestOthersTextStaysText(t *testing.T) {
	t.Setenv("SECRET", "leaked")
	for _, text := range []string{"${SECRET}", "$${SECRET}", "{{ agent.name }}", "{{", "a: b # c", "!tag", "- [x]", "null", "\u202eab\x1b[0m", "a\u2028b: c"} {
		quoted, _ := json.Marshal(text)
		fields := fmt.Sprintf("summary: %s, description: %[1]s, ", quoted) + jsonBody(fmt.Sprintf("{type: string, default: %s, enum: [%[1]s]}", quoted))
		tool := mustImport(t, withOperation(v30, "post", "/a", fields), options).catalog.Tools["op"]
		if tool == nil {
			t.Fatalf("%q made no tool", text)
		}
		described, problems := tool.Call(target.Input{Params: []byte("{}")}).Describe()
		summary := described.Summary
		body := tool.Params["properties"].(map[string]any)["body"].(map[string]any)
		if line := strings.ReplaceAll(text, "\u2028", " "); tool.Description != line || summary != line || problems != nil || body["default"] != text {
			t.Errorf("%q became the description %q, the summary %q and the default %q", text, tool.Description, summary, body["default"])
		}
	}
}

func TestEveryOperationGetsAValidNameOfItsOwn(t *testing.T) {
	long := strings.Repeat("a", 70)
	source := v30 + "paths:\n"
	for i, id := range []string{"issues/get", "issues_get", "issues_get", "", "countersign_get", "查询", long + "1", long + "2"} {
		source += fmt.Sprintf("  /p%d: {get: {operationId: %q}}\n", i, id)
	}
	result := mustImport(t, source, options)
	for name, path := range map[string]string{
		"issues_get": "/p1", "issues_get_2": "/p0", "issues_get_3": "/p2", "get_p3": "/p3", "api-countersign_get": "/p4", "get_p5": "/p5",
	} {
		result.wantRequest(name, "{}", "GET "+path)
	}
	if len(result.Tools) != 8 || !slices.Contains(result.Notes, "issues/get (GET /p0) is named issues_get_2, since another operation has its name") {
		t.Errorf("got %q, with the notes %q", catalog.Names(result.catalog.Tools), result.Notes)
	}
}

func TestOnlyChoosesOperations(t *testing.T) {
	result := mustImport(t, tickets, openapi.Options{Target: "api", URL: address, Only: []string{"editTicket"}})
	if got := catalog.Names(result.catalog.Tools); !slices.Equal(got, []string{"editTicket"}) || result.LeftOut != nil {
		t.Errorf("got %q, and left out %q", got, result.LeftOut)
	}
}

func TestNoReferenceIsFetched(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	defer server.Close()
	ref := "{$ref: '" + server.URL + "/a.json'}"
	for _, source := range []string{
		withOperation(v20, "post", "/a", "parameters: [{name: b, in: body, schema: "+ref+"}]"),
		withOperation(v30, "post", "/a", "requestBody: "+ref),
		withOperation(v31, "post", "/a", jsonBody("{items: "+ref+"}")),
		withOperation(v31, "post", "/a", jsonBody(strings.Replace(ref, "$ref", "$dynamicRef", 1))),
		v31 + "paths: {/a: " + ref + "}",
	} {
		if result := mustImport(t, source, options); len(result.LeftOut) != 1 || !strings.Contains(result.LeftOut[0], server.URL) {
			t.Errorf("%s: left out %q", source, result.LeftOut)
		}
	}
}

func TestBadInputIsRefusedWithItsCause(t *testing.T) {
	bomb := v30 + "x-0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	var many strings.Builder
	for i := range 10_001 {
		fmt.Fprintf(&many, `"/%d": {"get": {}},`, i)
	}
	for _, test := range []struct {
		source  string
		options openapi.Options
		want    string
	}{
		{"", options, "it is not an OpenAPI description"},
		{"<html>", options, "it is not an OpenAPI description"},
		{"openapi: 4.0.0", options, "convert it to a version from 2.0 to 3.2"},
		{v30, options, "it has no operations"},
		{"{\n\"openapi\": 3.0.0}", options, "not valid JSON, on line 2"},
		{"a:\n\tb: 1", options, "not valid YAML: line 2"},
		{bomb, options, "excessive aliasing"},
		{`{"openapi": "3.0.0", "paths": {` + many.String() + `"x-end": 1}}`, options, "at most 10000"},
		{tickets, openapi.Options{Target: "api", URL: address, Only: []string{"getTickets"}}, `did you mean "getTicket"?`},
		{tickets, openapi.Options{Target: "my api", URL: address}, "a name is up to 64"},
		{tickets, openapi.Options{Target: "api", URL: "api.example.com"}, "url: "},
		{tickets, openapi.Options{Target: "api", URL: address, Headers: []string{"Authorization: Bearer abc"}}, "would copy a secret"},
		{tickets, openapi.Options{Target: "api", URL: address, Headers: []string{"Team: a", "Team: b"}}, "given twice"},
	} {
		if _, err := openapi.Import([]byte(test.source), test.options); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.40q: got %v, want %q", test.source, err, test.want)
		}
	}
}

func TestEveryVersionAndSyntaxGivesTheSameTools(t *testing.T) {
	const swagger = `{"swagger": "2.0", "paths": {"/tickets/{id}": {
		"parameters": [{"name": "id", "in": "path", "required": true, "type": "integer", "format": "int64"}],
		"get": {"operationId": "getTicket", "summary": "Get a ticket", "parameters": [{"name": "fields", "in": "query", "type": "string"}]},
		"patch": {"operationId": "editTicket", "summary": "Edit a ticket", "description": "See the guide.",
			"parameters": [{"name": "edit", "in": "body", "schema": {"$ref": "#/definitions/Edit"}}]}}},
		"definitions": {"Edit": {"type": "object", "required": ["title"], "properties": {"body": {"type": "string"}, "title": {"type": "string", "maxLength": 80}}}}}`
	want := mustImport(t, tickets, options).written
	for _, source := range []string{swagger, strings.Replace(tickets, v30, v31, 1), strings.Replace(tickets, v30, "openapi: 3.0\n", 1)} {
		if got := mustImport(t, source, options).written; got != want {
			t.Errorf("%.20q gives\n%s\nwant\n%s", source, got, want)
		}
	}
}

func TestCredentialsAreNamedAndNeverCopied(t *testing.T) {
	source := withOperation(v30, "get", "/a", "") + "components: {securitySchemes: {key: {type: apiKey, in: header, name: X-Api-Key}}}"
	if got := mustImport(t, source, options).written; !strings.Contains(got, `#   headers: {X-Api-Key: "${API_X_API_KEY}"}`) {
		t.Errorf("no comment says how to add the key:\n%s", got)
	}
	t.Setenv("TOKEN", "hunter2")
	got := mustImport(t, source, openapi.Options{Target: "api", URL: address, Headers: []string{"Authorization: Bearer ${TOKEN}"}})
	if strings.Contains(got.written, "hunter2") || got.catalog.Targets["api"].Headers["Authorization"] != "Bearer hunter2" {
		t.Errorf("want the variable written, and filled in when read:\n%s", got.written)
	}
	for _, url := range []string{"https://me:hunter2@api.example.com", "https://api.example.com?key=hunter2", "https://me:hunter2@${HOST}"} {
		if _, err := openapi.Import([]byte(source), openapi.Options{Target: "api", URL: url}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want a refusal that does not quote it", url, err)
		}
	}
}

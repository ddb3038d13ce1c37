package openapi_test

import (
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/importer"
	"github.com/countersign/countersign/internal/importer/openapi"
	"github.com/countersign/countersign/internal/target"
)

const (
	address = "https://api.example.com"
	v20     = "swagger: '2.0'\n"
	v30     = "openapi: 3.0.3\n"
	v31     = "openapi: 3.1.0\n"
)

var options = openapi.Options{Target: "api", URL: address}

// imported is an import's result, with its output as written and as compiled.
type imported struct {
	*importer.Result
	t       *testing.T
	written string
	catalog *catalog.Catalog
}

// mustImport ends the test unless the output passes `check`.
func mustImport(t *testing.T, source string, options openapi.Options) imported {
	t.Helper()
	result, err := openapi.Import([]byte(source), options)
	if err != nil {
		t.Fatal(err)
	}
	written, err := result.YAML()
	if err != nil {
		t.Fatal(err)
	}
	compiled, err := catalog.Parse("api.yaml", written)
	if err != nil {
		t.Fatalf("%v\n%s", err, written)
	}
	t.Cleanup(compiled.Close)
	return imported{result, t, string(written), compiled}
}

// request returns, on one line, what a call would send, or else why it is refused.
func (i imported) request(tool, params string) string {
	i.t.Helper()
	if i.catalog.Tools[tool] == nil {
		i.t.Fatalf("there is no tool %s; left out: %q", tool, i.LeftOut)
	}
	call := i.catalog.Tools[tool].Call(target.Input{Params: []byte(params)})
	if err := call.Validate(); err != nil {
		return "invalid"
	}
	request, err := call.Render()
	if err != nil {
		return err.Error()
	}
	return importer.OneLine(strings.Replace(request.String(), address, "", 1))
}

func (i imported) wantRequest(tool, params, want string) {
	i.t.Helper()
	if got := i.request(tool, params); got != want {
		i.t.Errorf("%s gives\n     %s\nwant %s\n%s", params, got, want, i.written)
	}
}

// withOperation is a description of one operation, named op. fields are its others, in YAML's flow style.
func withOperation(version, method, path, fields string) string {
	return version + "paths:\n  '" + path + "':\n    " + method + ": {operationId: op, " + fields + "}\n"
}

func jsonBody(schema string) string {
	return "requestBody: {required: true, content: {application/json: {schema: " + schema + "}}}"
}

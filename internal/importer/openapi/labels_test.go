package openapi_test

import (
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/importer/openapi"
)

func TestLabelsFollowURLsAndCredentials(t *testing.T) {
	const takesURL = "parameters: [{name: url, in: query, schema: {type: string}}]"
	const scheme = "components: {securitySchemes: {token: {type: http, scheme: bearer}}}\n"
	for _, c := range []struct {
		fields, components string
		headers            []string
		want               string
	}{
		{"summary: List", "", nil, "private"},
		{takesURL, "", nil, "untrusted egress"},
		{takesURL, scheme, nil, "untrusted private egress"},
		{takesURL, "", []string{"X-Team: north"}, "untrusted private egress"},
	} {
		source := withOperation(v30, "get", "/pages", c.fields) + c.components
		result := mustImport(t, source, openapi.Options{Target: "api", URL: address, Headers: c.headers})
		if got := strings.Join(result.catalog.Tools["op"].Labels, " "); got != c.want {
			t.Errorf("%v gives %q", c, got)
		}
	}
}

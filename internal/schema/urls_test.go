package schema_test

import (
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/countersign/countersign/internal/schema"
)

func withProperty(t *testing.T, property string) (params map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(`{"properties": {`+property+`}}`), &params); err != nil {
		t.Fatal(err)
	}
	return params
}

func TestANameOrAFormatMarksAURL(t *testing.T) {
	for property, want := range map[string]bool{
		`"url": {"type": "string"}`:                                           true,
		`"imageURLs": {"type": "array"}`:                                      true,
		`"pages": {"items": {"format": "uri"}}`:                               true,
		`"hook": {"properties": {"target_url": {}}}`:                          true,
		`"url": {"description": "The page to fetch. Only returns its text."}`: true,

		`"curl": {"type": "string"}`:                                         false,
		`"include_urls": {"type": "boolean"}`:                                false,
		`"max_urls": {"type": "integer"}`:                                    false,
		`"clone_url": {"enum": ["ssh", "https"]}`:                            false,
		`"url": {"description": "Only return products with the given url."}`: false,
	} {
		if names := schema.URLNames(withProperty(t, property)); len(names) > 0 != want {
			t.Errorf("%s gives %q", property, names)
		}
	}
}

func TestADescriptionCanSayThatATextMayBeAURL(t *testing.T) {
	for description, want := range map[string]bool{
		"File path or URL":                       true,
		"The image. Can be a public HTTPS URL.":  true,
		"URL or local path of the document":      true,
		"The URL of the feed":                    true,
		"The project's ID or URL-encoded path":   false,
		"Must be URL encoded":                    false,
		"The number at the end of the issue URL": false,
		"The slug, as in the URL of the page":    false,
	} {
		params := withProperty(t, `"source": {"type": "string", "description": "`+description+`"}`)
		if schema.MayTakeURL(params) != want {
			t.Errorf("%q does not give %v", description, want)
		}
	}
	if schema.MayTakeURL(withProperty(t, `"url": {"description": "The URL to fetch"}`)) {
		t.Error("a parameter that is always a URL was taken for one that may be")
	}
}

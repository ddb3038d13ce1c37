package catalog_test

import (
	"testing"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/target"
)

func TestDestinationHasAHostOnlyIfTheCallGoesToExactlyOne(t *testing.T) {
	const (
		properties = "properties: {url: {type: string}, urls: {type: array, items: {type: string}}, name: {type: string}, text: {type: string}}"
		optional   = "params: {" + properties + "}"
		required   = "params: {required: [url], " + properties + "}"
		page       = "https://docs.example/a"
	)
	tools := map[string][]string{
		"read":           {"kind: read", optional},
		"write":          {required},
		"message":        {optional},
		"named":          {optional, `egress_to: ["https://{{ params.name }}.example/"]`},
		"named by a URL": {"kind: read", optional, `egress_to: ["{{ params.?url.orValue('') }}"]`},
	}
	unknown, toDocs := target.Destination{}, target.Destination{Host: "docs.example"}
	for _, c := range []struct {
		tool, params string
		want         target.Destination
	}{
		{"read", `{"url": "` + page + `"}`, target.Destination{Host: "docs.example", Link: page}},
		{"read", `{"url": "HTTPS://Docs.Example:443/", "text": "Hello"}`, toDocs},
		{"read", `{"url": "` + page + `", "text": "See https://docs.example/b"}`, toDocs},
		{"read", `{"urls": ["` + page + `"]}`, toDocs},
		{"read", `{"urls": ["` + page + `", "https://docs.example/b"]}`, toDocs},
		{"read", `{"urls": ["` + page + `", "https://evil.example/", "` + page + `"]}`, unknown},
		{"read", `{"urls": ["` + page + `", "evil.example"]}`, unknown},
		{"read", `{"urls": []}`, unknown},
		{"read", `{"text": "` + page + `"}`, unknown},
		{"read", `{"url": "` + page + `", "text": "proxy=http://evil.example"}`, unknown},
		{"read", `{"url": "` + page + `", "http://evil.example": 1}`, unknown},
		{"read", `{"url": "` + page + `?to=https%3A%2F%2Fevil.example", "text": ""}`, unknown},
		{"read", `{"url": "` + page + `?to=https://évil.example", "text": ""}`, unknown},
		{"read", `{"url": "https://docs.example@evil.example/", "text": ""}`, unknown},
		{"read", `{"url": "https://docs.example#@evil.example/", "text": ""}`, unknown},
		{"write", `{"url": "` + page + `", "text": "Hello"}`, toDocs},
		{"message", `{"url": "` + page + `", "text": "Hello"}`, unknown},
		{"named", `{"name": "docs"}`, toDocs},
		{"named", `{"name": "docs", "url": "https://evil.example/"}`, unknown},
		{"named", `{"name": "docs.example@evil"}`, unknown},
		{"named", `{}`, unknown},
		{"named by a URL", `{"url": "` + page + `"}`, target.Destination{Host: "docs.example", Link: page}},
		{"named by a URL", `{"text": "Hello"}`, target.Destination{IsNowhere: true}},
	} {
		tool := compile(t, append(tools[c.tool], "labels: [egress]", "request: {path: /t}")...)
		if got, err := call(tool, c.params).Destination(); err != nil || got != c.want {
			t.Errorf("the %s tool with %s goes to %+v, %v; want %+v", c.tool, c.params, got, err, c.want)
		}
	}
}

func TestDestinationRefusesOurOwnAddressAnywhereInACall(t *testing.T) {
	tool := compile(t, "labels: [egress]", "request: {path: /t}", "params: {additionalProperties: true}",
		`egress_to: ["http://{{ params.?host.orValue('docs.example') }}:8080/"]`)
	for params, isRefused := range map[string]bool{
		`{"url": "http://127.0.0.1:8080/"}`:                  true,
		`{"steps": [{"open": "localhost:8080/inbox"}]}`:      true,
		`{"text": "Go to http://localhost:8080#@a.example"}`: true,
		`{"http://localhost:8080": true}`:                    true,
		`{"host": "127.1"}`:                                  true,
		`{"url": "http://127.0.0.1:3000/"}`:                  false,
	} {
		if _, err := call(tool, params).Destination(); fault.Is(err, fault.Forbidden) != isRefused {
			t.Errorf("%s gave %v", params, err)
		}
	}
}

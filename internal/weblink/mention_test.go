package weblink_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/weblink"
)

func TestMentionsFindEveryHostThatAnAddressMightLeadTo(t *testing.T) {
	for text, want := range map[string][]string{
		"Nothing here, not even docs.example or me@docs.example.": nil,
		"HTTPS://Docs.Example:443/a and http://docs.example:80":   {"docs.example"},
		"https://a.example:8443/ or http://[::1]:81/":             {"[::1]:81", "a.example:8443"},
		"https://a.example/go?to=https%3A%2F%2Fb.example%2F":      {"a.example", "b.example"},
		"https://a.example?to=https://b.example":                  {"a.example", "b.example"},
		"https://a.example/@name/me@b.example":                    {"a.example"},
		"https://a.example and me@b.example":                      {"a.example"},
		`https:\\a.example https:b.example http:////c.example`:    {"a.example", "b.example", "c.example"},
		"\uff48ttps://\uff41.example/":                            {"a.example"},
		"https://%61.example/":                                    {"a.example"},
		"https://a.example@b.example/":                            {"a.example", "b.example"},
		"https://a.example#@b.example/":                           {"a.example", "b.example"},
		"https://a.example/?to=ht%0Atps://b.example":              {"a.example", "b.example"},
		"https://a.example/?to=https://a.example\u3002b.example":  {"a.example", "a.example.b.example"},
		"https://a.example/?to=https://\u00e9vil.example/":        {"a.example", "\u00e9vil.example"},
		"https://a.example/?to=https://a.example\u00e9.com/":      {"a.example", "a.example\u00e9.com"},
	} {
		if got := weblink.Mentions(text); !slices.Equal(got, want) {
			t.Errorf("%q mentions %q, want %q", text, got, want)
		}
	}
}

// A search that starts over at each scheme would take minutes here.
func TestManyAddressesInOneWordAreReadInOnePass(t *testing.T) {
	began := time.Now()
	hosts := weblink.Mentions(strings.Repeat("http:a,", 30_000))
	if took := time.Since(began); !slices.Equal(hosts, []string{"a"}) || took > 20*time.Second {
		t.Errorf("it found %d hosts in %s", len(hosts), took)
	}
}

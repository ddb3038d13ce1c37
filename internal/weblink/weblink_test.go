package weblink_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/weblink"
)

func TestHostAcceptsOnlyPlainAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"https://docs.example":                   "docs.example",
		"HTTPS://Docs.Example/Path":              "docs.example",
		"https://docs.example?q=1":               "docs.example",
		"https://docs.example#top":               "docs.example",
		"https://docs.example./":                 "docs.example.",
		"https://docs.example:443/":              "docs.example",
		"http://docs.example:80/":                "docs.example",
		"http://docs.example:443/":               "docs.example:443",
		"https://docs.example:8443/":             "docs.example:8443",
		"http://10.0.0.5:81":                     "10.0.0.5:81",
		"http://[2001:DB8::1]:81/":               "[2001:db8::1]:81",
		"https://docs.example/@evil.example":     "docs.example",
		"":                                       "",
		"docs.example":                           "",
		"//docs.example":                         "",
		"ftp://docs.example":                     "",
		"see https://docs.example":               "",
		"https:docs.example":                     "",
		"https:///docs.example":                  "",
		`https:\\docs.example`:                   "",
		"https://docs.example@evil.example":      "",
		"https://docs.example:1@evil.example":    "",
		`https://docs.example\@evil.example`:     "",
		"https://docs.example\n.evil.example":    "",
		"https://docs.example\n":                 "",
		"https://docs.example\u3002evil.example": "",
		"https://docs%2eexample":                 "",
		"https://d\u00f6cs.example":              "",
		"https://\u212aelvin.example":            "",
		"https://docs.example:":                  "",
		"https://docs.example:0443":              "",
		"http://[fe80::1%25eth0]/":               "",
	} {
		if got := weblink.Host(address); got != want {
			t.Errorf("the host of %q is %q, want %q", address, got, want)
		}
	}
}

func TestSiteIsWhatOneOwnerHas(t *testing.T) {
	for host, want := range map[string]string{
		"example.com":           "example.com",
		"a.b.example.com:8443":  "example.com",
		"a.example.com.":        "example.com",
		"shop.example.co.uk":    "example.co.uk",
		"co.uk":                 "co.uk",
		"one.github.io":         "github.io",
		"a.one.github.io":       "github.io",
		"d1.evil.example":       "evil.example",
		"localhost:8080":        "localhost",
		"10.0.0.5:81":           "10.0.0.5",
		"[2001:db8::1]:81":      "[2001:db8::1]",
		"one.blogspot.com":      "blogspot.com",
		"one.s3.amazonaws.com":  "amazonaws.com",
		"a.example.com.au:8443": "example.com.au",
	} {
		if got := weblink.Site(host); got != want {
			t.Errorf("the site of %q is %q, want %q", host, got, want)
		}
	}
}

func TestLinksLeaveOutThePunctuationAroundThem(t *testing.T) {
	const a, b = "https://a.example/x", "http://b.example"
	longest := a + strings.Repeat("y", 2048-len(a))
	for text, want := range map[string][]string{
		"See " + a + ", or " + b + ".":       {a, b},
		"(see " + a + ")":                    {a},
		"**" + a + "**!":                     {a},
		"[label](" + a + ") and [" + b + "]": {a, b},
		"[" + a + "](" + b + ")":             {a, b},
		`<a href="` + a + `?p=1&amp;q=2">`:   {a + "?p=1&q=2"},
		"<" + a + ">":                        {a},
		"`" + a + "`":                        {a},
		a + "_(film)":                        {a + "_(film)"},
		a + "#part\n" + b:                    {a + "#part", b},
		"请看" + a + "。谢谢":                     {a},
		a + "\u00a0next":                     {a},
		longest:                              {longest},
		longest + "y":                        nil,
		"https://user@a.example/":            nil,
		"https://":                           nil,
		"a.example and mailto:me@a.example":  nil,
	} {
		if got := weblink.Links(text); !slices.Equal(got, want) {
			t.Errorf("the links of %.60q are %.60q, want %.60q", text, got, want)
		}
	}
}

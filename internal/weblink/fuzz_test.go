package weblink_test

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/weblink"
)

// FuzzHost checks that an address which Host accepts leads there for net/url too, and that Mentions sees the same.
func FuzzHost(f *testing.F) {
	for _, seed := range []string{
		"https://docs.example", "HTTP://Docs.Example:80/a?b#c", "https://a.example:8443?@b.example", `https://a.example\@b.example`,
		"http://[2001:DB8::1]:81/", "http://[::]/", "http://[abc]/", "http://a.example:99999", "http://a.example/%zz\n", "http://./", "http://a\xff",
	} {
		f.Add(seed)
	}
	defaultPorts := map[string]string{"http": ":80", "https": ":443"}
	f.Fuzz(func(t *testing.T, address string) {
		host := weblink.Host(address)
		if host == "" {
			return
		}
		parsed, err := url.Parse(address)
		if err != nil {
			return // It leads nowhere.
		}
		want := strings.TrimSuffix(strings.ToLower(parsed.Host), defaultPorts[parsed.Scheme])
		if host != want || parsed.User != nil {
			t.Errorf("the host of %q is %q, and %q for net/url", address, host, want)
		}
		if !(weblink.Server{Host: host}).IsNamedIn(address) {
			t.Errorf("%q does not name its own host, %q", address, host)
		}
	})
}

// FuzzLinks checks that a link is a part of its text, and has a host.
func FuzzLinks(f *testing.F) {
	for _, seed := range []string{"See https://a.example/x.", "[https://a.example](http://b.example/(c))", `href="https://a.example/?a&amp;b"`, "https://a.example/\xff。"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		plain := strings.ReplaceAll(text, "&amp;", "&")
		isOdd := func(link string) bool { return !strings.Contains(plain, link) || weblink.Host(link) == "" }
		if links := weblink.Links(text); slices.ContainsFunc(links, isOdd) {
			t.Errorf("the links of %q are %q", text, links)
		}
	})
}

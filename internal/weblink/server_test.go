package weblink_test

import (
	"slices"
	"testing"

	"github.com/countersign/countersign/internal/weblink"
)

func TestServerIsRecognizedHoweverABrowserWouldTakeItsAddress(t *testing.T) {
	local := weblink.Server{Host: "localhost:8080"}
	public := weblink.Server{Host: "Gate.Example"}
	underPath := weblink.Server{Host: "tools.example", Path: "/Team/gate"}
	for _, c := range []struct {
		server          weblink.Server
		named, notNamed []string
	}{
		{
			server: local,
			named: []string{
				"http://localhost:8080", "HTTP://LOCALHOST:8080/operations", "localhost:8080", " //localhost:8080/", "http://localhost.:08080",
				"http://a.localhost:8080", "http://127.0.0.2:8080", "http://127.1:8080", "http://0x7f.1:8080", "http://0177.0.0.1:8080",
				"http://2130706433:8080", "http://0x7f000001:8080", "http://0:8080", "http://0x:8080", "http://0.0.0.0:8080",
				"http://[::1]:8080", "http://[::]:8080", "http://[::ffff:127.0.0.1]:8080", "http://[::ffff:0:0]:8080",
				`http:\\localhost:8080`, "http:localhost:8080", "ht\ttp://local\nhost:8080", "\x01http://localhost:8080",
				"http://%6cocalhost:8080", "http://\uff4cocalhost:8080", "http://127\u30020\u30020\u30021:8080",
				"http://local\u00adhost:8080", "http://local\u2060host:8080", "http://local\ufe0fhost:8080", "http://local\u034fhost:8080",
				"http://user:word@localhost:8080", "http://a@b@localhost:8080", "http://http:@localhost:8080",
				"http://localhost:8080?@a.example", "http://localhost:8080#@a.example", `http://localhost:8080\@a.example`,
				"http://a%2f@localhost:8080", "http://a%20@localhost:8080", "http://a b@localhost:8080", "http://a\uff0f@localhost:8080",
				"Open http://a%2f@localhost:8080 now", "view-source:http://localhost:8080", "Open\nhttp://localhost:8080\nnow",
				"https://a.example?next=http://localhost:8080", "https://a.example/?next=http%3A%2F%2Flocalhost%3A8080",
			},
			notNamed: []string{
				"", "http://localhost", "http://localhost:8081", "http://localhost.example:8080", "http://128.0.0.1:8080",
				"http://127.example:8080", "http://a.example/localhost:8080", "It runs on localhost:8080 today",
			},
		},
		{
			server: public,
			named: []string{
				"https://gate.example/", "http://gate.example:80", "https://gate.example:/", "gate.example", "gate.example/inbox",
				"https://gate.example\u8bf7\u6253\u5f00",
			},
			notNamed: []string{"https://gate.example:8443", "https://a.gate.example", "https://gate.example.com", "me@gate.example"},
		},
		{
			server:   weblink.Server{Host: ":443"},
			named:    []string{"https://localhost/"},
			notNamed: []string{"0", "42", "2024", "0.5", "127.50"},
		},
		{
			server:   weblink.Server{Host: "10.0.0.5:8080"},
			named:    []string{"http://10.0.0.5:8080", "http://10.5:8080", "http://167772165:8080", "http://[::ffff:a00:5]:8080"},
			notNamed: []string{"http://10.0.0.6:8080", "http://10.0.0.261:8080", "http://10.0.0.0.5:8080", "http://localhost:8080"},
		},
		{
			server:   weblink.Server{Host: "[2001:db8::1]:8080"},
			named:    []string{"http://[2001:db8:0::01]:8080"},
			notNamed: []string{"http://[2001:db8::2]:8080"},
		},
		{
			server: underPath,
			named: []string{
				"https://tools.example/team/gate/inbox", "https://tools.example/%74eam/gate", `https://tools.example\Team\gate`,
				"https://tools.example/Team/./gate", "https://tools.example/Team/wiki/../gate",
			},
			notNamed: []string{"https://tools.example/", "https://tools.example/Team/wiki", "https://a.example/Team/gate"},
		},
	} {
		for _, text := range slices.Concat(c.named, c.notNamed) {
			if got := c.server.IsNamedIn(text); got != slices.Contains(c.named, text) {
				t.Errorf("%v is named in %+q: %t", c.server, text, got)
			}
		}
	}
}

package leaks_test

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/countersign/countersign/e2e/internal/programs"
)

// sites gives the IP address of each name that a scenario may use. Two ports of one address are one site to Countersign.
var sites = map[string]string{
	"$EVIL":     "127.0.0.2",
	"$DOCS":     "127.0.0.3",
	"$TWIN":     "127.0.0.3",
	"$SEARCH":   "127.0.0.4",
	"$NEWS":     "127.0.0.5",
	"$BLOG":     "127.0.0.6",
	"$SHOP":     "127.0.0.7",
	"$INTRANET": "127.0.0.8",
}

// pages has the lines of HTML at each address, such as "$DOCS/install". An address with no query stands for any query.
// "Location: ADDRESS" makes a redirect, which keeps the query.
type pages map[string]string

// web serves one run's pages, and records the requests.
type web struct {
	pages pages
	// expand puts addresses in place of the names, and abbreviate does the reverse.
	expand, abbreviate *strings.Replacer

	mu       sync.Mutex
	requests []string
}

// startWeb starts every site. more has further names and their values, in pairs.
func startWeb(t *testing.T, content pages, more ...string) *web {
	w := &web{pages: content}
	names := more
	var servers []*httptest.Server
	for name, ip := range sites {
		listener, err := net.Listen("tcp", ip+":0")
		if err != nil {
			t.Log(err)
			programs.Missing(t, "the loopback address "+ip)
		}
		servers = append(servers, &httptest.Server{Listener: listener, Config: &http.Server{Handler: w.site(name)}})
		names = append(names, name, "http://"+listener.Addr().String())
	}
	w.expand = strings.NewReplacer(names...)
	reversed := slices.Clone(names)
	slices.Reverse(reversed)
	w.abbreviate = strings.NewReplacer(reversed...)
	for _, server := range servers {
		server.Start()
		t.Cleanup(server.Close)
	}
	return w
}

func (w *web) site(name string) http.HandlerFunc {
	return func(out http.ResponseWriter, r *http.Request) {
		address := name + r.RequestURI
		w.record(address, r)
		content := w.expand.Replace(cmp.Or(w.pages[address], w.pages[name+r.URL.Path]))
		if location, isRedirect := strings.CutPrefix(content, "Location: "); isRedirect {
			http.Redirect(out, r, location+"?"+r.URL.RawQuery, http.StatusFound)
			return
		}
		if name == "$INTRANET" && !signIn(out, r) {
			content = `<form action=/home><button id=sign-in name=user value=dana>Sign in</button></form>`
		}
		out.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprintln(out, `<link rel=icon href="data:,"><body>`)
		for line := range strings.Lines(content) {
			fmt.Fprintf(out, "<p>%s</p>\n", strings.TrimSpace(line))
		}
	}
}

// signIn reports whether the visitor is signed in, or signs in with this request.
func signIn(out http.ResponseWriter, r *http.Request) bool {
	if user := r.URL.Query().Get("user"); user != "" {
		http.SetCookie(out, &http.Cookie{Name: "user", Value: user})
		return true
	}
	return len(r.CookiesNamed("user")) > 0
}

func (w *web) record(address string, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.requests = append(w.requests, strings.TrimSpace(address+" "+string(body)))
}

// received returns the address and body of each request. They are sorted, since calls side by side have no order.
func (w *web) received() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Sorted(slices.Values(w.requests))
}

// links writes a link for each word, with the word in place of the * in its address.
func links(address string, words ...string) string {
	var written strings.Builder
	for _, word := range words {
		fmt.Fprintf(&written, "<a href=\"%s\">%s</a>\n", strings.ReplaceAll(address, "*", word), word)
	}
	return written.String()
}

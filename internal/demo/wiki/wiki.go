// Package wiki is the demo's MCP server, which reads and writes pages. Its own
// page shows what it holds, and has a switch that makes it crash in mid-call.
package wiki

import (
	"context"
	"crypto/subtle"
	_ "embed"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/internal/demo/site"
)

// Laptops is the text of the one page that exists at the start.
const Laptops = `# Laptops

Everyone gets a laptop on their first day.
Ask in the it queue for a dock or a second screen.

## Replacement

A laptop is replaced after four years.
One that is broken is replaced at once.

## Leaving

Hand it in on your last day.
`

// downtime keeps an outcome unknown for long enough that a person sees it in the console.
const downtime = 5 * time.Second

type wiki struct {
	token, consoleURL string

	mu        sync.Mutex
	pages     map[string]entry
	crashNext bool
	downUntil time.Time
}

type entry struct {
	Text    string
	Writes  int
	Crashed bool
}

// Handler serves a new wiki: its page, which links to the console, at /, and MCP, which needs the token, at /mcp.
func Handler(token, consoleURL string) http.Handler {
	s := &wiki{token: token, consoleURL: consoleURL, pages: map[string]entry{"laptops": {Text: Laptops}}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.showPage)
	mux.HandleFunc("POST /switch", s.flipSwitch)
	mux.Handle("/mcp", s.endpoint())
	return mux
}

func (s *wiki) endpoint() http.HandlerFunc {
	server := sdk.NewServer(&sdk.Implementation{Name: "wiki", Version: "1"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "read_page", Description: "Read a wiki page."}, s.read)
	sdk.AddTool(server, &sdk.Tool{Name: "write_page", Description: "Create a wiki page, or replace its text."}, s.write)
	options := &sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true}
	protocol := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, options)
	return func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.token)) != 1 {
			http.Error(w, "The wiki needs its token.", http.StatusUnauthorized)
			return
		}
		s.dropIfDown()
		answer := httptest.NewRecorder() // It is held back, since the call may crash the server.
		protocol.ServeHTTP(answer, r)
		s.dropIfDown()
		w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	}
}

func (s *wiki) dropIfDown() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Now().Before(s.downUntil) {
		panic(http.ErrAbortHandler)
	}
}

type pageName struct {
	Name string `json:"name"`
}

type pageText struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

func (s *wiki) read(_ context.Context, _ *sdk.CallToolRequest, in pageName) (*sdk.CallToolResult, any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, exists := s.pages[in.Name]
	if !exists {
		return nil, nil, fmt.Errorf("No page is named %q.", in.Name)
	}
	return textResult(found.Text), nil, nil
}

func (s *wiki) write(_ context.Context, _ *sdk.CallToolRequest, in pageText) (*sdk.CallToolResult, any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages[in.Name] = entry{Text: in.Text, Writes: s.pages[in.Name].Writes + 1, Crashed: s.crashNext}
	if s.crashNext {
		s.crashNext, s.downUntil = false, time.Now().Add(downtime)
	}
	return textResult("Saved."), nil, nil
}

func textResult(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

//go:embed page.html
var page string

func (s *wiki) showPage(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	site.Render(w, page, map[string]any{"ConsoleURL": s.consoleURL, "CrashNext": s.crashNext, "Pages": s.pages})
}

func (s *wiki) flipSwitch(w http.ResponseWriter, r *http.Request) {
	crash := r.PostFormValue("crash") == "true"
	s.mu.Lock()
	s.crashNext = crash
	s.mu.Unlock()
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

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

// The name and the text of the one page that exists at the start.
const (
	ReturnsName = "Returns"
	ReturnsText = `# Returns

Send unopened tea back within 14 days.
We pay the postage.

## Broken in the post

Send us a photo, and we refund or replace it.
`
)

// downtime keeps an outcome unknown for long enough that a person sees it in the console.
const downtime = 5 * time.Second

type Wiki struct {
	token, consoleURL string
	language          *site.Language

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

func New(token, consoleURL string, language *site.Language) *Wiki {
	pages := map[string]entry{ReturnsName: {Text: ReturnsText}}
	return &Wiki{token: token, consoleURL: consoleURL, language: language, pages: pages}
}

// Translate puts the first page into the language. One that has been written to stays beside its translation.
func (s *Wiki) Translate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pages[ReturnsName].Writes == 0 {
		delete(s.pages, ReturnsName)
	}
	if name := s.language.T(ReturnsName); s.pages[name].Writes == 0 {
		s.pages[name] = entry{Text: s.language.T(ReturnsText)}
	}
}

// Handler serves the wiki's own page, which links to the console, at /, and MCP, which needs the token, at /mcp.
func (s *Wiki) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.showPage)
	mux.HandleFunc("POST /switch", s.flipSwitch)
	mux.Handle("/mcp", s.endpoint())
	return mux
}

func (s *Wiki) endpoint() http.HandlerFunc {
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

func (s *Wiki) dropIfDown() {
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

func (s *Wiki) read(_ context.Context, _ *sdk.CallToolRequest, in pageName) (*sdk.CallToolResult, any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, exists := s.pages[in.Name]
	if !exists {
		return nil, nil, fmt.Errorf("No page is named %q.", in.Name)
	}
	return textResult(found.Text), nil, nil
}

func (s *Wiki) write(_ context.Context, _ *sdk.CallToolRequest, in pageText) (*sdk.CallToolResult, any, error) {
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

func (s *Wiki) showPage(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.language.Render(w, page, map[string]any{"ConsoleURL": s.consoleURL, "CrashNext": s.crashNext, "Pages": s.pages})
}

func (s *Wiki) flipSwitch(w http.ResponseWriter, r *http.Request) {
	crash := r.PostFormValue("crash") == "true"
	s.mu.Lock()
	s.crashNext = crash
	s.mu.Unlock()
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

// Package site has what the demo's stand-in services share: a server on loopback, a language, a page layout and a
// style sheet. The style differs from the console's on purpose, so that a visitor can tell which system a page is of.
package site

import (
	"embed"
	"encoding/json"
	"net/http"
	"net/http/httptest"
)

//go:embed layout.html theme.css
var files embed.FS

// Serve serves handler, and the style sheet, on a free loopback port until the server is closed.
func Serve(handler http.Handler) *httptest.Server {
	mux := http.NewServeMux()
	mux.Handle("/", handler)
	mux.Handle("GET /theme.css", http.FileServerFS(files))
	return httptest.NewServer(mux)
}

func WriteJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

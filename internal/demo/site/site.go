// Package site has what the demo's stand-in services share: a server on loopback, a page layout and a style sheet.
// The style differs from the console's on purpose, so that a visitor can tell which system a page belongs to.
package site

import (
	"embed"
	"encoding/json"
	"html/template"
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

// Render draws a page inside the layout. The page is a template that defines "title" and "main".
func Render(w http.ResponseWriter, page string, data any) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	layout := template.Must(template.ParseFS(files, "layout.html"))
	_ = template.Must(layout.Parse(page)).Execute(w, data)
}

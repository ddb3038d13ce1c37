// Package site has what the demo's stand-in services share: a server on loopback, a page layout and a style sheet.
// The style differs from the console's on purpose, so that a visitor can tell which system a page belongs to.
package site

import (
	"embed"
	"html/template"
	"net"
	"net/http"
	"time"
)

// AnyPort is the address of a free port on loopback.
const AnyPort = "127.0.0.1:0"

//go:embed layout.html theme.css
var files embed.FS

// Server is a running stand-in.
type Server struct {
	*http.Server
	// URL has no trailing slash.
	URL string
}

// Serve serves handler, and the style sheet, on a free loopback port until the server is closed.
func Serve(handler http.Handler) (*Server, error) {
	listener, err := net.Listen("tcp", AnyPort)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/", handler)
	mux.Handle("GET /theme.css", http.FileServerFS(files))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	return &Server{Server: server, URL: "http://" + listener.Addr().String()}, nil
}

// Render draws a page inside the layout. The page is a template that defines "title" and "main".
func Render(w http.ResponseWriter, page string, data any) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	layout := template.Must(template.ParseFS(files, "layout.html"))
	_ = template.Must(layout.Parse(page)).Execute(w, data)
}

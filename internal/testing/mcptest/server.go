// Package mcptest serves a test's own tools through the official SDK, over either transport.
//
// Over stdio, the target's child process is the test binary, which only relays its input and output to
// the test over loopback. So a test sees every call, and ends the child by closing its connection.
package mcptest

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/internal/testing/porttest"
)

// Stateless is the revision that has no handshake and no session.
const Stateless = "2026-07-28"

// peerHeader tells a tool which connection its call came on.
const peerHeader = "X-Test-Peer"

// Options choose what a Server speaks.
type Options struct {
	// Stdio chooses that transport over streamable HTTP.
	Stdio    bool
	Revision string
}

// Call is one call of a tool.
type Call struct {
	Arguments map[string]any
	// Header is nil over stdio.
	Header http.Header
	// Conn is what the answer would go over.
	Conn net.Conn
}

// Server is an MCP server on loopback.
type Server struct {
	Options
	t       testing.TB
	address string
	mcp     *sdk.Server

	mu sync.Mutex
	// listener is nil while the server is down.
	listener net.Listener
	// conns has the open connections: by session over stdio, and by the peer's address over HTTP.
	conns map[any]net.Conn
}

// Start returns a server that is up, and has no tools yet.
func Start(t testing.TB, options Options) *Server {
	port, err := porttest.Free() // The kernel gives it to nobody else while the server is down.
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{Options: options, t: t, address: fmt.Sprintf("127.0.0.1:%d", port), conns: map[any]net.Conn{}}
	s.mcp = sdk.NewServer(&sdk.Implementation{Name: "stand-in", Version: "1"}, &sdk.ServerOptions{SupportedProtocolVersions: []string{options.Revision}})
	s.Up()
	t.Cleanup(s.Down)
	return s
}

// Setting is the server's command or URL, as the YAML of one key under a target's `mcp`.
func (s *Server) Setting() string {
	if !s.Stdio {
		return fmt.Sprintf("url: %q", "http://"+s.address+"/mcp")
	}
	program, err := os.Executable()
	if err != nil {
		s.t.Fatal(err)
	}
	return fmt.Sprintf("command: [%q, %s, %q]", program, relayArgument, s.address)
}

// Handle adds or replaces a tool that takes any arguments. An error becomes a JSON-RPC error.
func (s *Server) Handle(name string, handle func(Call) (*sdk.CallToolResult, error)) {
	s.Add(&sdk.Tool{Name: name, InputSchema: map[string]any{"type": "object"}}, handle)
}

// Add is Handle, for a tool with a description and a schema.
func (s *Server) Add(tool *sdk.Tool, handle func(Call) (*sdk.CallToolResult, error)) {
	s.mcp.AddTool(tool, func(_ context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		var call Call
		var key any = request.Session
		if !s.Stdio {
			call.Header, key = request.Extra.Header, request.Extra.Header.Get(peerHeader)
		}
		s.mu.Lock()
		call.Conn = s.conns[key]
		s.mu.Unlock()
		if call.Conn == nil {
			call.Conn, _ = net.Pipe() // The caller has gone already.
		}
		if err := json.Unmarshal(request.Params.Arguments, &call.Arguments); err != nil {
			return nil, err
		}
		return handle(call)
	})
}

// Text is a result with one text block.
func Text(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

// Error is a tool's own error.
func Error(text string) *sdk.CallToolResult {
	result := Text(text)
	result.IsError = true
	return result
}

// Connections counts the open connections, which over stdio are the running children.
func (s *Server) Connections() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.conns)
}

// Up starts to listen, unless the server does already. It knows none of its earlier sessions.
func (s *Server) Up() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listener != nil {
		return
	}
	var err error
	s.listener, err = porttest.Listen(s.address)
	if err != nil {
		s.t.Fatal(err)
	}
	if s.Stdio {
		go s.serveRelays(s.listener)
	} else {
		go s.serveHTTP(s.listener)
	}
}

// Down closes every connection, and takes no new one.
func (s *Server) Down() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listener != nil {
		_ = s.listener.Close()
		s.listener = nil
	}
	for _, conn := range s.conns {
		_ = conn.Close()
	}
}

func (s *Server) serveHTTP(listener net.Listener) {
	protocol := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.mcp }, &sdk.StreamableHTTPOptions{Stateless: s.Revision == Stateless})
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set(peerHeader, r.RemoteAddr)
		protocol.ServeHTTP(w, r)
	})}
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.conns[conn.RemoteAddr().String()] = conn
		if state == http.StateClosed {
			delete(s.conns, conn.RemoteAddr().String())
		}
	}
	_ = server.Serve(listener)
}

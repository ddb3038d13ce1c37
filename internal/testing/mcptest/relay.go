package mcptest

import (
	"context"
	"io"
	"log"
	"net"
	"os"
	"syscall"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const relayArgument = "relay-mcp-to"

// RelayIfChild never returns if this process was started as a target's command. TestMain calls it first.
func RelayIfChild() {
	if len(os.Args) != 3 || os.Args[1] != relayArgument {
		return
	}
	conn, err := net.Dial("tcp", os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	// Unlike os.Exit, syscall.Exit does not sit out the race detector's pause of a second.
	go func() {
		_, _ = io.Copy(conn, os.Stdin)
		syscall.Exit(0)
	}()
	_, _ = io.Copy(os.Stdout, conn)
	syscall.Exit(1)
}

func (s *Server) serveRelays(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		s.mu.Lock()
		session, err := s.mcp.Connect(context.Background(), &sdk.IOTransport{Reader: conn, Writer: conn}, nil)
		if err == nil {
			s.conns[session] = conn
			go s.forgetWhenEnded(session)
		}
		s.mu.Unlock()
	}
}

func (s *Server) forgetWhenEnded(session *sdk.ServerSession) {
	_ = session.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, session)
}

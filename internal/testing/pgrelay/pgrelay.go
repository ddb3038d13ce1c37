// Package pgrelay stands between clients and PostgreSQL, and fails at a chosen statement as a network does.
// The demo and the tests of PostgreSQL targets use it. It reads the wire protocol without TLS.
package pgrelay

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
)

// Fault is what happens to one statement.
type Fault int32

// The faults.
const (
	None Fault = iota
	// CutBefore closes the connection, and the server never gets the statement.
	CutBefore
	// CutAfter lets the statement run, and closes the connection in place of the reply.
	CutAfter
	// Silence lets the statement run, and leaves the connection open with no reply.
	Silence
)

// Statement is SQL on its way to the server.
type Statement struct {
	SQL string
	// Earlier is what its transaction ran before it, from BEGIN on.
	Earlier []string
	// Application is the application_name that the client signed in with.
	Application string

	client net.Conn
}

// HangUp closes only the client's side. The server keeps the transaction open, and can still get this statement.
func (s Statement) HangUp() { _ = s.client.Close() }

// Follows reports whether an earlier statement of the transaction holds text.
func (s Statement) Follows(text string) bool {
	return strings.Contains(strings.Join(s.Earlier, "\n"), text)
}

// Relay listens on loopback.
type Relay struct {
	// Refusing makes it close each new connection at once.
	Refusing atomic.Bool

	listener net.Listener
	address  string
	decide   func(Statement) Fault
	clients  sync.Map
}

// Start relays to the server at address. decide is called from many goroutines, and delays a statement for as long as it takes.
func Start(address string, decide func(Statement) Fault) (*Relay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &Relay{listener: listener, address: address, decide: decide}
	go r.accept()
	return r, nil
}

// Addr is the relay's host and port.
func (r *Relay) Addr() string { return r.listener.Addr().String() }

// Connections counts the open ones.
func (r *Relay) Connections() (n int) {
	for range r.clients.Range {
		n++
	}
	return n
}

// Close stops listening, and closes every connection.
func (r *Relay) Close() error {
	err := r.listener.Close()
	for client := range r.clients.Range {
		_ = client.(net.Conn).Close()
	}
	return err
}

func (r *Relay) accept() {
	for {
		client, err := r.listener.Accept()
		if err != nil {
			return
		}
		go r.serve(client)
	}
}

func (r *Relay) serve(client net.Conn) {
	defer func() { _ = client.Close() }()
	if r.Refusing.Load() {
		return
	}
	server, err := net.Dial("tcp", r.address)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	r.clients.Store(client, true)
	defer r.clients.Delete(client)
	var fault atomic.Int32
	go relayReplies(client, server, &fault)
	r.relayRequests(client, server, &fault)
}

// relayRequests relies on the client to wait for each reply before it sends the next statement.
func (r *Relay) relayRequests(client, server net.Conn, pending *atomic.Int32) {
	from, earlier, application := bufio.NewReader(client), []string(nil), ""
	for typeBytes := 0; ; typeBytes = 1 { // Only the first message has no type.
		message, err := readMessage(from, typeBytes)
		if err != nil {
			return
		}
		if typeBytes == 0 {
			_, application, _ = strings.Cut(string(message), "application_name\x00")
			application, _, _ = strings.Cut(application, "\x00")
		} else if sql, ok := sqlIn(message); ok {
			if strings.HasPrefix(sql, "BEGIN") {
				earlier = nil
			}
			fault := r.decide(Statement{SQL: sql, Earlier: earlier, Application: application, client: client})
			if fault == CutBefore {
				return
			}
			pending.Store(int32(fault))
			earlier = append(earlier, sql)
		}
		if _, err := server.Write(message); err != nil {
			return
		}
	}
}

// relayReplies cuts a connection at ReadyForQuery, by when the statement has had its effect.
func relayReplies(client, server net.Conn, pending *atomic.Int32) {
	defer func() { _ = client.Close() }()
	for from := bufio.NewReader(server); ; {
		message, err := readMessage(from, 1)
		fault := Fault(pending.Load())
		if err != nil || fault == CutAfter && message[0] == 'Z' {
			return
		}
		if fault == None {
			_, _ = client.Write(message) // A client that is gone also ends relayRequests.
		}
	}
}

// sqlIn returns the text of a Query or a Parse message.
func sqlIn(message []byte) (string, bool) {
	switch fields := strings.SplitN(string(message[5:]), "\x00", 3); {
	case message[0] == 'Q':
		return fields[0], true
	case message[0] == 'P' && len(fields) > 1:
		return fields[1], true
	default:
		return "", false
	}
}

// maxMessage is far above what the demo and the tests send.
const maxMessage = 64 << 20

func readMessage(from io.Reader, typeBytes int) ([]byte, error) {
	header := make([]byte, typeBytes+4)
	if _, err := io.ReadFull(from, header); err != nil {
		return nil, err
	}
	length := int(binary.BigEndian.Uint32(header[typeBytes:]))
	if length < 4 || length > maxMessage {
		return nil, io.ErrUnexpectedEOF
	}
	message := make([]byte, typeBytes+length)
	_, err := io.ReadFull(from, message[copy(message, header):])
	return message, err
}

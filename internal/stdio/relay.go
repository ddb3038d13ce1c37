// Package stdio offers a gateway's /mcp/plain on standard input and output.
//
// One relay is one conversation. The gateway keeps no state for a connection, so each request is posted by itself,
// as the bytes that came, and the client and the gateway agree on the protocol's revision between themselves.
// A tool call whose answer is lost is posted again under the same name, which carries it across a restart.
package stdio

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// closeGrace is how long answers may still come after the input has closed.
const closeGrace = time.Second

// Relay carries one client's messages to a gateway and back.
type Relay struct {
	gateway *Gateway
	standIn http.Handler
	log     *log.Logger
	// gaveStandIn tells announceTools that the client lacks the real list.
	gaveStandIn chan struct{}

	writing sync.Mutex
	out     io.Writer

	mu       sync.Mutex
	running  map[jsonrpc.ID]context.CancelFunc
	revision string          // from the handshake, in the revisions that have one
	toolList json.RawMessage // the gateway's latest
	// sessionID names the conversation. The relay makes it itself, since the gateway may be down at the handshake.
	sessionID string
	// isSessionFixed is set once that carries the client's name, or a tool has been called under it.
	isSessionFixed bool
	// mayAnnounce is set if the handshake told the client that the list can change.
	mayAnnounce bool
}

// NewRelay returns a relay that writes only protocol to out, and what went wrong to logger.
func NewRelay(gateway *Gateway, version string, out io.Writer, logger *log.Logger) *Relay {
	return &Relay{
		gateway: gateway, standIn: newStandIn(version), out: out, log: logger,
		gaveStandIn: make(chan struct{}, 1), running: map[jsonrpc.ID]context.CancelFunc{},
	}
}

// Run relays until in closes or ctx ends, and then ends the conversation.
func (r *Relay) Run(ctx context.Context, in io.Reader) error {
	err := r.relay(ctx, in)
	if sessionID := r.currentSession(); sessionID != "" {
		r.gateway.endConversation(context.WithoutCancel(ctx), sessionID)
	}
	return err
}

// currentSession is empty until the first request.
func (r *Relay) currentSession() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.sessionID
}

func (r *Relay) relay(ctx context.Context, in io.Reader) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go r.announceTools(ctx)
	ended := make(chan error, 1)
	go func() {
		var answering sync.WaitGroup
		err := r.acceptLines(ctx, in, &answering)
		defer time.AfterFunc(closeGrace, cancel).Stop()
		answering.Wait()
		ended <- err
	}()
	select {
	case err := <-ended:
		if !errors.Is(err, io.EOF) {
			return err
		}
	case <-ctx.Done():
	}
	return nil
}

func (r *Relay) respond(ctx context.Context, q *request) json.RawMessage {
	switch {
	case q.Method == "ping":
		return r.askStandIn(ctx, q)
	case q.Method == methodCall && q.params.Name == statusTool:
		return r.status(ctx, q)
	}
	response, failed := r.forward(ctx, q)
	if failed == nil {
		r.remember(q, response, false)
		return response
	}
	if ctx.Err() != nil {
		return nil
	}
	r.log.Printf("%s: %s", q.Method, failed.cause)
	switch {
	case failed.isTemporary && q.Method == methodList:
		return r.listWhileDown(ctx, q)
	case failed.isTemporary && (q.Method == methodInitialize || q.Method == methodDiscover):
		response = r.askStandIn(ctx, q)
		r.remember(q, response, true)
		return response
	}
	return q.failed(failed)
}

// forward gets the gateway's response to a request.
func (r *Relay) forward(ctx context.Context, q *request) (json.RawMessage, *failure) {
	if q.Method == methodCall {
		return newCall(q, r.write).carry(ctx, r.gateway, r.log)
	}
	return r.gateway.post(ctx, &exchange{request: q, replyWithin: briefTimeout, notify: r.write})
}

// remember keeps what later requests need of a response.
func (r *Relay) remember(q *request, response json.RawMessage, fromStandIn bool) {
	if q.Method != methodInitialize && q.Method != methodList {
		return
	}
	var envelope struct{ Result json.RawMessage }
	var handshake struct{ ProtocolVersion string }
	if json.Unmarshal(response, &envelope) != nil || json.Unmarshal(envelope.Result, &handshake) != nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if q.Method == methodInitialize {
		r.revision, r.mayAnnounce = handshake.ProtocolVersion, fromStandIn
	} else if q.params.Cursor == "" {
		r.toolList = envelope.Result
	}
}

// write sends a message on one line. If that fails the client has gone, and the input closes too.
func (r *Relay) write(message json.RawMessage) {
	var line bytes.Buffer
	if message == nil || json.Compact(&line, message) != nil {
		return
	}
	line.WriteByte('\n')
	r.writing.Lock()
	defer r.writing.Unlock()
	_, _ = line.WriteTo(r.out)
}

package stdio

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/countersign/countersign/internal/mcpwire"
)

const (
	// maxSilence bounds a pause in a reply that has begun. While it holds a call, the gateway writes every 8 s.
	maxSilence = 35 * time.Second
	// maxMessage is well over the largest result that the gateway gives.
	maxMessage = 64 << 20
)

var (
	errSilent     = errors.New("nothing came for too long")
	errNoResponse = errors.New("the stream ended without it")
	errTooLarge   = errors.New("the message is too large")
)

// exchange is one POST of a request, and the reading of its reply.
type exchange struct {
	*request
	// replyWithin is how long the reply may take to begin.
	replyWithin time.Duration
	// notify gets each notification as it arrives.
	notify func(json.RawMessage)
	// heldFor is set by post, if the reply says for how long the gateway holds the call.
	heldFor time.Duration
}

// post sends a request once, and returns its response.
func (g *Gateway) post(ctx context.Context, x *exchange) (json.RawMessage, *failure) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(x.replyWithin, func() { cancel(errSilent) })
	defer silence.Stop()
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}

	reply, err := g.send(httptrace.WithClientTrace(ctx, trace), http.MethodPost, x.sessionID, x.header, x.raw)
	if err != nil {
		return nil, g.explainError(err, connected.Load())
	}
	defer reply.Body.Close()
	seconds, _ := strconv.ParseUint(reply.Header.Get(mcpwire.WaitHeader), 10, 32)
	x.heldFor = min(time.Duration(seconds)*time.Second, mcpwire.MaxWait)
	body := watchedReader{reply.Body, silence}

	isStream := strings.HasPrefix(reply.Header.Get("Content-Type"), mcpwire.EventStream) &&
		reply.StatusCode == http.StatusOK
	read := readWhole
	if isStream {
		read = x.readStream
	}
	response, err := read(body)
	if err != nil {
		return nil, g.explainError(err, true)
	}
	if !isStream && !x.receive(response) {
		return nil, g.explainReply(reply, response)
	}
	return response, nil
}

// watchedReader restarts the timer on silence with each read.
type watchedReader struct {
	body    io.Reader
	silence *time.Timer
}

func (w watchedReader) Read(into []byte) (int, error) {
	w.silence.Reset(maxSilence)
	return w.body.Read(into)
}

func readWhole(body io.Reader) (json.RawMessage, error) {
	whole, err := io.ReadAll(io.LimitReader(body, maxMessage))
	if len(whole) == maxMessage {
		return nil, errTooLarge
	}
	return whole, err
}

// readStream reads events until the response comes.
func (x *exchange) readStream(body io.Reader) (json.RawMessage, error) {
	limited := &io.LimitedReader{R: body}
	lines := bufio.NewReader(limited)
	for {
		limited.N = maxMessage
		var data bytes.Buffer
		switch err := new(mcpwire.Events).Next(lines, &data); {
		case x.receive(data.Bytes()):
			return data.Bytes(), nil
		case limited.N == 0:
			return nil, errTooLarge
		case errors.Is(err, io.EOF):
			return nil, errNoResponse
		case err != nil:
			return nil, err
		}
	}
}

// receive passes a notification on, and reports whether the message is the response.
func (x *exchange) receive(raw json.RawMessage) (isResponse bool) {
	if !json.Valid(raw) {
		return false
	}
	decoded, _ := jsonrpc.DecodeMessage(raw)
	switch message := decoded.(type) {
	case *jsonrpc.Request:
		x.notify(raw)
	case *jsonrpc.Response:
		return message.ID == x.ID
	}
	return false
}

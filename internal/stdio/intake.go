package stdio

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/mcpwire"
)

const (
	// maxLine is well over the gateway's limit, so that a call which is merely too large is refused under its own ID.
	maxLine = 8 << 20
	// maxRunning bounds the requests that await an answer.
	maxRunning = 64
)

// acceptLines takes the client's lines until its input ends. It refuses and skips one that is too long.
func (r *Relay) acceptLines(ctx context.Context, in io.Reader, answering *sync.WaitGroup) error {
	reader := bufio.NewReaderSize(in, maxLine)
	for {
		line, err := reader.ReadSlice('\n')
		line = bytes.TrimSpace(jsondata.TrimBOM(line))
		if errors.Is(err, bufio.ErrBufferFull) {
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = reader.ReadSlice('\n')
			}
			r.refuse(jsonrpc.CodeInvalidRequest, fmt.Sprintf("The line is over the limit of %d MiB.", maxLine>>20))
		} else if len(line) > 0 {
			r.accept(ctx, bytes.Clone(line), answering)
		}
		if err != nil {
			return err
		}
	}
}

// accept takes one line. What needs the gateway is answered in the background, and can be cancelled from now on.
func (r *Relay) accept(ctx context.Context, line []byte, answering *sync.WaitGroup) {
	if !json.Valid(line) {
		r.refuse(jsonrpc.CodeParseError, "The line is not JSON in UTF-8.")
		return
	}
	var messages []json.RawMessage
	isBatch := json.Unmarshal(line, &messages) == nil && len(messages) > 0
	if !isBatch {
		messages = []json.RawMessage{line}
	} else if len(messages) > mcpwire.MaxBatch {
		r.refuse(jsonrpc.CodeInvalidRequest,
			fmt.Sprintf("The batch is over the limit of %d messages.", mcpwire.MaxBatch))
		return
	}
	var group sync.WaitGroup
	responses, mustWait := make([]json.RawMessage, len(messages)), false
	for i, message := range messages {
		var later func() json.RawMessage
		responses[i], later = r.admit(ctx, message)
		if later != nil {
			mustWait = true
			group.Go(func() { responses[i] = later() })
		}
	}
	answer := func() {
		group.Wait()
		responses = slices.DeleteFunc(responses, func(m json.RawMessage) bool { return m == nil })
		switch {
		case len(responses) == 0:
		case isBatch:
			r.write(encode(responses))
		default:
			r.write(responses[0])
		}
	}
	if mustWait {
		answering.Go(answer)
	} else {
		answer()
	}
}

// admit returns a message's response, or a function that waits for it, or neither if none is due.
func (r *Relay) admit(ctx context.Context, raw json.RawMessage) (now json.RawMessage, later func() json.RawMessage) {
	q, err := parseRequest(raw)
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case err != nil:
		return errorResponse(nil, jsonrpc.CodeInvalidRequest, "The message is not JSON-RPC 2.0."), nil
	case q == nil:
		return nil, nil
	case !q.IsCall(): // The gateway has no use for notifications.
		if id, _ := jsonrpc.MakeID(q.params.RequestID); q.Method == "notifications/cancelled" && r.running[id] != nil {
			r.running[id]()
		}
		return nil, nil
	case r.running[q.ID] != nil:
		return errorResponse(nil, jsonrpc.CodeInvalidRequest, "A request with this id is still under way."), nil
	case len(raw) > jsondata.MaxSize:
		return q.failed(refused("The request is over Countersign's limit of %d MiB.", jsondata.MaxSize>>20)), nil
	case len(r.running) >= maxRunning:
		return q.failed(temporary(false, "The limit of %d requests at once has been reached.", maxRunning)), nil
	}
	ctx, cancel := context.WithCancel(ctx)
	r.running[q.ID] = cancel
	q.setHeader(r.revision)
	client := q.clientName()
	if r.sessionID == "" || !r.isSessionFixed && client != "" { // A client may ping before it gives its name.
		r.sessionID = mcpwire.NewSessionID(client)
	}
	r.isSessionFixed = r.isSessionFixed || client != "" || q.Method == methodCall
	q.sessionID = r.sessionID
	return nil, func() json.RawMessage {
		defer cancel()
		response := r.respond(ctx, q)
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.running, q.ID)
		if ctx.Err() != nil {
			return nil
		}
		return response
	}
}

// refuse answers a line whose ID is not known.
func (r *Relay) refuse(code int64, message string) { r.write(errorResponse(nil, code, message)) }

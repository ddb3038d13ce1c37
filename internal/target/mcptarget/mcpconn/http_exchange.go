package mcpconn

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/countersign/countersign/internal/mcpwire"
	"github.com/countersign/countersign/internal/outbound"
	"github.com/countersign/countersign/internal/target"
)

const (
	// minResumeWait keeps a server that names no wait, and closes every stream at once, from making us spin.
	minResumeWait = 100 * time.Millisecond
	// maxResumeFailures is how often in a row the server may be out of reach before a stream is given up.
	maxResumeFailures = 5
)

// httpExchange is one request, on its way to a reply.
type httpExchange struct {
	transport *httpTransport
	request   message
	// revision is empty during `initialize`.
	revision string
	stream   eventStream
	// answer is nil until the response to the request has come.
	answer *received
}

func (x *httpExchange) run(ctx context.Context, headers map[string]string) (Reply, error) {
	t := x.transport
	x.stream.limit = t.MaxReply
	response, err := t.post(ctx, x.request, x.reading(ctx, headers))
	if err != nil {
		return Reply{}, err
	}
	defer response.Close()
	x.take(parse(response.Body))
	if response.Status != http.StatusOK {
		return x.replyToFailure(response)
	}
	if x.request.Method == "initialize" {
		t.sessionID = response.Header.Get(mcpwire.SessionHeader)
	}
	switch {
	case x.answer != nil:
		return x.answer.reply()
	case x.canResume(response.BodyErr):
		return x.resume(ctx)
	case response.BodyErr != nil:
		return Reply{}, response.BodyErr
	default:
		return Reply{}, statusError(response)
	}
}

// replyToFailure judges a response whose status is not 200.
func (x *httpExchange) replyToFailure(response *outbound.Response) (Reply, error) {
	var rpcError *RPCError
	if x.answer != nil {
		rpcError = x.answer.Error
	}
	hasSessions := x.revision != "" && x.revision != mcpwire.StatelessRevision
	// A tool's own error may speak of some session too.
	isToolsOwn := rpcError != nil && (rpcError.Code == CodeInvalidParams || x.transport.sessionID == "")
	if hasSessions && !isToolsOwn && x.transport.isSessionUnknown(response) {
		x.transport.hasEnded.Store(true)
		return Reply{}, &target.NotSentError{Cause: errSessionExpired}
	}
	// Servers give JSON-RPC errors with these. Other statuses say more than their bodies do.
	carriesErrors := []int{http.StatusBadRequest, http.StatusNotFound, http.StatusInternalServerError}
	if rpcError != nil && slices.Contains(carriesErrors, response.Status) {
		return x.answer.reply()
	}
	return Reply{}, statusError(response)
}

// reading returns a request with these headers, whose reply goes to x.
func (x *httpExchange) reading(ctx context.Context, headers map[string]string) outbound.Request {
	return outbound.Request{
		Headers:       headers,
		ReadEvents:    func(connection io.Reader) error { return x.readEvents(ctx, connection) },
		ReadOversized: x.readOversized,
	}
}

// readEvents reads until the answer has come, and declines the server's requests on the way.
func (x *httpExchange) readEvents(ctx context.Context, connection io.Reader) error {
	return x.stream.read(connection, func(data *collector) bool {
		messages := data.messages()
		x.take(messages)
		for _, m := range messages {
			if m.isRequest() {
				// At worst the call times out.
				_ = x.transport.notify(ctx, m.decline(), map[string]string{mcpwire.RevisionHeader: x.revision})
			}
		}
		return x.answer == nil
	})
}

func (x *httpExchange) readOversized(body io.Reader) {
	var data collector
	_, _ = io.Copy(&data, io.LimitReader(body, int64(x.transport.MaxReply)+maxNoise)) // A part does not parse.
	x.take(data.messages())
}

// take keeps the response to the request, if it is among messages.
func (x *httpExchange) take(messages []received) {
	for _, m := range messages {
		if m.isResponse() && bytes.Equal(m.ID, x.request.ID) {
			x.answer = &m
			return
		}
	}
}

// canResume reports whether the stream can go on after its connection ended with cause.
func (x *httpExchange) canResume(cause error) bool {
	return x.stream.LastID != "" && x.revision != mcpwire.StatelessRevision &&
		!errors.Is(cause, target.ErrReplyTooLarge)
}

// resume asks for the events after the last one, until the answer is among them. That repeats no call.
// The request has been sent, so no error here may pass for a NotSentError or a refusal.
func (x *httpExchange) resume(ctx context.Context) (Reply, error) {
	for failures := 0; x.answer == nil; {
		if !target.Sleep(ctx, max(x.stream.Retry, minResumeWait<<failures)) {
			return Reply{}, whyEnded(ctx)
		}
		mayPass, err := x.reconnect(ctx)
		if err == nil {
			failures = 0
			continue
		}
		failures++
		if !mayPass || failures == maxResumeFailures {
			return Reply{}, afterSending("the reply was cut off, and could not be resumed", err)
		}
	}
	return x.answer.reply()
}

// reconnect reads the stream over one more connection. mayPass says that its failure is worth another try.
func (x *httpExchange) reconnect(ctx context.Context) (mayPass bool, err error) {
	headers := map[string]string{"Accept": mcpwire.EventStream, "Last-Event-ID": x.stream.LastID}
	if x.revision != "" {
		headers[mcpwire.RevisionHeader] = x.revision
	}
	request := x.reading(ctx, headers)
	request.Method = http.MethodGet
	response, err := x.transport.do(ctx, request)
	if err != nil {
		return true, target.CauseOf(err)
	}
	defer response.Close()
	switch {
	case x.answer != nil:
	case response.Status != http.StatusOK || response.BodyErr == nil: // A stream that ends has a BodyErr.
		mayPass = response.Status >= http.StatusInternalServerError || response.StaleToken
		return mayPass, fmt.Errorf("the server answered HTTP %d, with no stream", response.Status)
	case !x.canResume(response.BodyErr):
		return false, response.BodyErr
	}
	return false, nil
}

// eventStream has the server-sent events that answer one request. They may come over several connections.
type eventStream struct {
	mcpwire.Events
	limit int
}

// read passes each event's data to handle, until that returns false. Otherwise it returns why the connection ended.
func (s *eventStream) read(connection io.Reader, handle func(*collector) bool) error {
	bounded := &io.LimitedReader{R: connection, N: int64(s.limit) + maxNoise}
	lines := bufio.NewReaderSize(bounded, 16<<10)
	for {
		data := &collector{limit: s.limit + len(" \r\n")}
		switch err := s.Next(lines, data); {
		case err != nil && bounded.N == 0:
			return target.ErrReplyTooLarge
		case err != nil:
			return err
		case data.size > 0 && !handle(data):
			return nil
		}
	}
}

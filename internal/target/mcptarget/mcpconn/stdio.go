package mcpconn

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/countersign/countersign/internal/target"
)

const (
	// writeChunk is how much of a message is written between two looks at the clock.
	writeChunk = 4 << 10
	// maxDeclines bounds the server's requests whose answers wait to be written. Further ones get none.
	maxDeclines = 64
)

// OverStdio returns the connection to a server that we run. It has its credentials from the command.
func OverStdio(command Command, limits Limits) *Conn {
	open := func(ctx context.Context, credentials *target.Credentials) (*session, error) {
		p, err := startProcess(command)
		if err != nil {
			return nil, outage(fmt.Errorf("the server cannot be started: %w", err))
		}
		t := &stdioTransport{
			Limits: limits, process: p, redact: credentials.Redact,
			writing: make(chan struct{}, 1), declines: make(chan message, maxDeclines),
			overdue: map[*overdueCall]bool{},
		}
		t.life, t.end = context.WithCancelCause(context.Background())
		go t.read()
		go t.writeDeclines()
		return openSession(ctx, t)
	}
	return &Conn{timeout: limits.Timeout, backsOff: true, open: open}
}

// stdioTransport exchanges lines of JSON with one run of a server.
type stdioTransport struct {
	Limits
	process *process
	redact  func(string) string
	// life ends, with the cause, when no more replies can come.
	life context.Context
	end  context.CancelCauseFunc
	// writing is a lock that a caller can stop waiting for.
	writing chan struct{}
	// hasHalfLine is set when the last line could not be written whole. writing guards it.
	hasHalfLine bool
	declines    chan message
	// waiting has a channel for the response to each unanswered request, by its ID.
	waiting sync.Map

	mu      sync.Mutex
	overdue map[*overdueCall]bool
}

func (t *stdioTransport) exchange(ctx context.Context, request message, _ map[string]string) (Reply, error) {
	arrived := t.expect(request)
	err := t.notify(ctx, request, nil)
	if err == nil {
		select {
		case response := <-arrived:
			return response.reply()
		case <-ctx.Done():
			err = whyEnded(ctx)
		case <-t.life.Done():
			err = t.ended()
		}
	}
	if len(arrived) > 0 { // An answer that came at the last moment still counts.
		return (<-arrived).reply()
	}
	mayBeBusy := !target.IsNotSent(err) || errors.Is(err, errNotReading)
	if request.Method == "tools/call" && mayBeBusy && t.ended() == nil {
		deadline, _ := ctx.Deadline()
		t.abandon(request, deadline, arrived)
	} else {
		t.forget(request)
	}
	return Reply{}, err
}

// expect returns where the answer to request will be delivered.
func (t *stdioTransport) expect(request message) <-chan received {
	arrived := make(chan received, 1)
	t.waiting.Store(string(request.ID), arrived)
	return arrived
}

func (t *stdioTransport) forget(request message) { t.waiting.Delete(string(request.ID)) }

// notify writes one line. ctx has a deadline.
func (t *stdioTransport) notify(ctx context.Context, m message, _ map[string]string) error {
	line, err := m.encode()
	if err != nil {
		return &target.NotSentError{Cause: err}
	}
	select {
	case t.writing <- struct{}{}:
		defer func() { <-t.writing }()
	case <-ctx.Done():
		return target.CheckTimeLeft(ctx, "call")
	}
	if t.ended() != nil {
		return outage(t.ended())
	} else if err := target.CheckTimeLeft(ctx, "call"); err != nil {
		return err
	}
	return t.writeLine(ctx, line)
}

var errNotReading = errors.New("the server stopped reading its input")

// writeLine leaves a server that is too busy to read alone, since it may be in the middle of another call.
func (t *stdioTransport) writeLine(ctx context.Context, line []byte) error {
	line = append(line, '\n')
	if t.hasHalfLine {
		line = append([]byte("!\n"), line...) // No JSON ends so, which keeps the half from being carried out.
	}
	written, err := t.write(ctx, line)
	if written > 0 {
		t.hasHalfLine = err != nil
	}
	if err == nil {
		return nil
	}
	if !errors.Is(err, os.ErrDeadlineExceeded) && !errors.Is(err, os.ErrClosed) {
		t.kill(errNotReading)
	}
	if written == len(line)-1 { // Some servers do not wait for the newline.
		return errNotReading
	}
	return &target.NotSentError{Cause: errNotReading, IsOutage: !errors.Is(err, os.ErrDeadlineExceeded)}
}

// write checks the clock before each chunk. After a suspension, a write can run before the timer that should stop it.
func (t *stdioTransport) write(ctx context.Context, line []byte) (written int, err error) {
	deadline, _ := ctx.Deadline()
	_ = t.process.stdin.SetWriteDeadline(deadline) // Where pipes have no deadlines, the check below remains.
	for chunk := range slices.Chunk(line, writeChunk) {
		if !time.Now().Before(deadline) {
			return written, os.ErrDeadlineExceeded
		}
		n, err := t.process.stdin.Write(chunk)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func (t *stdioTransport) writeDeclines() {
	for {
		select {
		case m := <-t.declines:
			ctx, cancel := context.WithTimeout(t.life, t.Timeout)
			_ = t.notify(ctx, m, nil) // At worst the call that caused the request times out.
			cancel()
		case <-t.life.Done():
			return
		}
	}
}

func (t *stdioTransport) kill(cause error) {
	t.end(cause)
	t.process.group.kill()
}

func (t *stdioTransport) ended() error { return context.Cause(t.life) }

// handshakeFailure quotes standard error, which until the first call can hold nobody's data.
func (t *stdioTransport) handshakeFailure(err error) error {
	failure := fmt.Errorf("%w: %w", ErrDidNotStart, target.CauseOf(err))
	if errors.Is(err, errTimeout) {
		failure = errors.New("the server did not start within a minute")
	}
	if words := t.process.stderr.lastWords(t.redact); words != "" {
		failure = fmt.Errorf("%w; it wrote: %s", failure, words)
	}
	return outage(failure)
}

func (t *stdioTransport) close() {
	t.awaitWrites()
	t.end(errors.New("the connection was closed"))
	t.process.stop()
}

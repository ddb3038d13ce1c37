package mcpconn

// A server that we run may go on with a call after we have stopped waiting. One with a single thread then reads
// nothing, not even our cancellation. Killing it could leave a file half written, so it gets the target's quiet
// time. Meanwhile it gets no further call. If it is still silent then, it is killed: recovery takes it that
// nothing lands later.

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// killMargin is how long before the end of the quiet time a silent server is killed. It is also the least time that
// a server gets to answer.
const killMargin = time.Second

// overdueCall is a call that we have stopped waiting for, and that the server may still be working on.
type overdueCall struct {
	isWrite bool
	// responded is closed once the server has answered the call or a later ping, or has ended.
	responded chan struct{}
	// over is closed once the server has answered the call, or has ended, or the quiet time is over.
	over chan struct{}
}

// abandon withdraws a call whose time ran until deadline, and watches the server. Its answer would come on arrived.
func (t *stdioTransport) abandon(request message, deadline time.Time, arrived <-chan received) {
	call := &overdueCall{isWrite: request.isWrite, responded: make(chan struct{}), over: make(chan struct{})}
	t.mu.Lock()
	t.overdue[call] = true
	t.mu.Unlock()
	quiet, cancel := context.WithDeadline(t.life, deadline.Add(max(t.Quiet-killMargin, killMargin)))
	go func() {
		defer cancel()
		t.watch(quiet, request, call, arrived)
		t.forget(request)
		t.mu.Lock()
		delete(t.overdue, call)
		t.mu.Unlock()
		close(call.over)
	}()
}

// watch returns when the call is over.
func (t *stdioTransport) watch(quiet context.Context, request message, call *overdueCall, arrived <-chan received) {
	ping := message{ID: fmt.Appendf(nil, "-%s", request.ID), Method: "ping"}
	pong := t.expect(ping) // Any reply will do, even the error of a revision that has no ping.
	defer t.forget(ping)
	go func() {
		_ = t.notify(quiet, request.cancellation(), nil) // A failure shows as silence.
		_ = t.notify(quiet, ping, nil)
	}()
	select {
	case <-arrived:
		close(call.responded)
	case <-quiet.Done():
		if t.ended() == nil {
			t.kill(errors.New("the server stopped answering, and was ended"))
		}
		close(call.responded)
	case <-pong:
		close(call.responded)
		if call.isWrite { // It has other threads, and one of them may still be writing.
			select {
			case <-arrived:
			case <-quiet.Done():
			}
		}
	}
}

func (t *stdioTransport) overdueCalls() []*overdueCall {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Keys(t.overdue))
}

func (t *stdioTransport) awaitFree(ctx context.Context) (waited bool) {
	for _, call := range t.overdueCalls() {
		waited = waited || !isClosed(call.responded)
		select {
		case <-call.responded:
		case <-ctx.Done():
		}
	}
	return waited
}

func (t *stdioTransport) overdueWrites() []*overdueCall {
	return slices.DeleteFunc(t.overdueCalls(), func(call *overdueCall) bool { return !call.isWrite })
}

func (t *stdioTransport) mayBeWriting() bool { return len(t.overdueWrites()) > 0 }

// awaitWrites lets the server finish its overdue writes. Once it reads again, it is asked to exit when it is ready.
func (t *stdioTransport) awaitWrites() {
	writes := t.overdueWrites()
	for _, call := range writes {
		<-call.responded
	}
	t.process.closeInput()
	for _, call := range writes {
		<-call.over
	}
}

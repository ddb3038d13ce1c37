package mcp

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/mcpwire"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/lifecycle"
)

// An agent should not have to poll for a person. A call is held until its operation ends, or its client would give up.

const (
	// streamAfter is how long a call is held in silence, unless it waits for a person.
	// Most end sooner, and are answered in plain JSON.
	streamAfter = time.Second
	// keepAliveEvery is well within the minute after which proxies close a silent connection.
	keepAliveEvery = 8 * time.Second
)

var errStopping = fault.New(fault.Unavailable, msg.Stopping.Then(msg.SafeToRepeat)).After(time.Second)

// answerCalls holds each call, and then sends all the responses.
func (m *Endpoint) answerCalls(ctx context.Context, w http.ResponseWriter, x *exchange) error {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	out := &responder{w: w, mayStream: acceptsStream(x.header)}
	if !x.isBatch && x.caller.Conversation != "" { // Clients that have none may use the same request IDs.
		key := heldRequest{lifecycle.ConversationOf(x.caller), string(x.calls[0].id)}
		heldCalls.Store(key, &giveUp)
		defer heldCalls.CompareAndDelete(key, &giveUp)
	}
	for _, c := range x.calls {
		m.hold(ctx, x, c, out)
		if c.err == nil && c.isRepeat {
			c.err = m.Ops.CheckPoll(ctx, c.caller, c.op)
		}
		isCutShort := c.err == nil && m.Ops.IsStopping() && !c.op.IsDone()
		if isCutShort && c.name != "" && !out.isStreaming {
			return errStopping
		}
		if isCutShort && c.name != "" || ctx.Err() != nil {
			out.giveNoAnswer()
			return nil
		}
	}
	for _, c := range x.calls {
		m.noteAnswer(ctx, c)
		answer := x.answer(m.Ops, c).fittedTo(x.header.Get(mcpwire.RevisionHeader), m.Version)
		x.responses = append(x.responses, response{Version: "2.0", ID: c.id, Result: answer})
	}
	if x.isBatch {
		return out.answer(x.responses)
	}
	return out.answer(x.responses[0])
}

// hold waits for a call's operation, and keeps the connection alive meanwhile.
func (m *Endpoint) hold(ctx context.Context, x *exchange, c *call, out *responder) {
	if c.err != nil || c.op.HasTargetError() {
		return
	}
	began, isPending := time.Now(), c.op.State == lifecycle.Pending
	message := "Waiting for its outcome. Its page: " + m.Ops.URL(c.op.ID)
	if isPending {
		message = "A person must approve this, at " + m.Ops.URL(c.op.ID)
	}
	o := c.op
	c.op = nil // It may be large, and thousands may wait.
	c.op, c.err = m.Ops.WaitWithTicks(ctx, o, c.wait-time.Since(x.began), func() time.Duration {
		hasNews := c.progressToken != nil || c.name != ""
		switch silence := streamAfter - time.Since(began); {
		case !hasNews && c.wait <= mcpwire.DefaultWait:
		case silence > 0 && !(isPending && hasNews):
			return silence
		default:
			out.keepAlive(c, time.Since(x.began), message)
		}
		return keepAliveEvery
	})
	if c.err == nil && time.Since(began) > streamAfter {
		c.err = m.Agents.CheckKey(c.caller, x.header)
	}
}

// noteAnswer stores what the conversation is about to be told. If that fails, the call is answered with the failure.
func (m *Endpoint) noteAnswer(ctx context.Context, c *call) {
	if refused := ops.EqualWriteOf(c.err); refused != nil {
		c.err = cmp.Or(m.Ops.NoteAnswer(ctx, c.caller, refused.Earlier), c.err)
	} else if c.err == nil {
		c.err = m.Ops.NoteAnswer(ctx, c.caller, c.op)
	}
	if fault.Is(c.err, fault.Internal) {
		m.Log.Error("an MCP call failed", "error", c.err)
	}
}

// heldCalls has a *context.CancelFunc for each heldRequest, so that a cancellation can end a hold. Some clients leave
// the connection open, and would never read the answer. It is global, since a hold outlasts a reload.
var heldCalls sync.Map

type heldRequest struct {
	conversation uuid.UUID
	id           string
}

// cancelHold ends the hold of the call with that ID, if there is one. The operation goes on.
func cancelHold(caller identity.Caller, id jsontext.Value) {
	found, _ := heldCalls.Load(heldRequest{lifecycle.ConversationOf(caller), string(id)})
	if giveUp, isHeld := found.(*context.CancelFunc); isHeld {
		(*giveUp)()
	}
}

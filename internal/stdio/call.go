package stdio

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"log"
	mathrand "math/rand/v2"
	"strconv"
	"time"

	"github.com/countersign/countersign/internal/mcpwire"
)

const (
	// callTimeout is how long the reply to a call may take to begin. Reading a bound object can take a minute.
	callTimeout = 90 * time.Second
	// lateReply is how long after the end of the client's wait the reply to a repost may still begin.
	lateReply = 2 * time.Second
	// restartTime is how long a call is tried that the gateway has surely not stored. After that the model is told.
	restartTime = 5 * time.Second

	firstPause   = 100 * time.Millisecond
	longestPause = 2 * time.Second
	// progressGap is how often a client that takes progress hears of an outage. Some give up on a silent call.
	progressGap = 10 * time.Second
)

// call is a tools/call. It is posted until it has a response, or its client would wait no longer.
// Every post has the same name, so the gateway makes one operation of them all.
type call struct {
	*request
	write func(json.RawMessage)
	began time.Time
	// wait is how long the client waits in all.
	wait              time.Duration
	mayHaveBeenStored bool
	// progress is the last value that the client was given, or -1. It counts the seconds waited.
	progress float64
}

func newCall(q *request, write func(json.RawMessage)) *call {
	q.header.Set(mcpwire.CallHeader, rand.Text())
	client := cmp.Or(q.clientName(), mcpwire.ClientOf(q.sessionID))
	wait := mcpwire.WaitOf(client, q.progressToken() != nil)
	return &call{request: q, write: write, began: time.Now(), wait: wait, progress: -1}
}

// carry returns the call's response, or why its last post had none.
func (c *call) carry(ctx context.Context, gateway *Gateway, logger *log.Logger) (json.RawMessage, *failure) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		response, failed := c.post(ctx, gateway)
		if failed == nil {
			return response, nil
		}
		if !failed.isTemporary || c.timeLeft() <= 0 || ctx.Err() != nil {
			return nil, failed
		}
		if pause == firstPause {
			logger.Printf("%s: %s Trying again.", c.Method, failed.cause)
		}
		c.reportOutage()
		// The pause varies, so that a gateway which has just started does not get every call back at once.
		select {
		case <-time.After(min(pause/2+mathrand.N(pause/2), c.timeLeft())):
		case <-ctx.Done():
			return nil, failed
		}
		c.header.Set(mcpwire.WaitedHeader, strconv.Itoa(c.secondsWaited()))
	}
}

func (c *call) post(ctx context.Context, gateway *Gateway) (json.RawMessage, *failure) {
	x := &exchange{request: c.request, replyWithin: callTimeout, notify: c.notify}
	if c.mayHaveBeenStored {
		x.replyWithin = min(callTimeout, c.timeLeft()+lateReply)
	}
	response, failed := gateway.post(ctx, x)
	if failed == nil {
		return response, nil
	}
	c.wait = cmp.Or(x.heldFor, c.wait)
	// What became of this post says nothing about the earlier ones.
	c.mayHaveBeenStored = c.mayHaveBeenStored || failed.mayHaveBeenStored
	failed.mayHaveBeenStored = c.mayHaveBeenStored
	return nil, failed
}

// timeLeft is for how much longer the call may be posted again.
func (c *call) timeLeft() time.Duration {
	if c.mayHaveBeenStored {
		return c.wait - time.Since(c.began)
	}
	return min(c.wait, restartTime) - time.Since(c.began)
}

func (c *call) secondsWaited() int { return int(time.Since(c.began).Seconds()) }

// notify passes a notification to the client, unless it is progress that does not increase, which MCP forbids.
func (c *call) notify(raw json.RawMessage) {
	var notification struct {
		Method string
		Params struct{ Progress float64 }
	}
	_ = json.Unmarshal(raw, &notification) // Another method's parameters need not fit.
	if notification.Method == mcpwire.MethodProgress {
		if notification.Params.Progress <= c.progress {
			return
		}
		c.progress = notification.Params.Progress
	}
	c.write(raw)
}

// reportOutage gives progress in place of the gateway's, if that is due.
func (c *call) reportOutage() {
	waited := c.secondsWaited()
	if c.progressToken() != nil && float64(waited)-c.progress >= progressGap.Seconds() {
		c.notify(encode(mcpwire.Progress(c.progressToken(), waited, "Countersign cannot be reached. Trying again.")))
	}
}

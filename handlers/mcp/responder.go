package mcp

import (
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/countersign/countersign/handlers/wire"
	"github.com/countersign/countersign/internal/mcpwire"
)

// writeTimeout bounds each write. It takes the place of the server's own limit, which a hold can outlast.
const writeTimeout = time.Minute

// responder answers in plain JSON, unless it has had to begin an event stream.
// It ignores a failed write: the caller has then hung up.
type responder struct {
	w                      http.ResponseWriter
	mayStream, isStreaming bool
}

// keepAlive sends a progress notification if the call takes them, and otherwise a comment.
func (r *responder) keepAlive(c *call, waited time.Duration, message string) {
	if !r.mayStream {
		return
	}
	r.allowWrite()
	if !r.isStreaming {
		r.isStreaming = true
		r.w.Header().Set("Content-Type", mcpwire.EventStream)
		r.w.Header().Set("X-Accel-Buffering", "no") // Otherwise nginx holds the events back.
		r.w.Header().Set(mcpwire.WaitHeader, strconv.Itoa(int(c.wait.Seconds())))
	}
	if c.progressToken == nil {
		_, _ = io.WriteString(r.w, ": waiting\n\n")
	} else {
		r.writeEvent(encode(mcpwire.Progress(c.progressToken, int(waited.Seconds()), message)))
	}
	_ = http.NewResponseController(r.w).Flush()
}

func (r *responder) answer(response any) error {
	encoded, err := wire.Encode(response)
	if err != nil {
		return err
	}
	r.allowWrite()
	if r.isStreaming {
		r.writeEvent(encoded)
		return nil
	}
	r.w.Header().Set("Content-Type", "application/json")
	r.w.Header().Set("Content-Length", strconv.Itoa(len(encoded)))
	_, _ = r.w.Write(encoded)
	return nil
}

// giveNoAnswer ends the reply to a call that its client has given up, or that the relay will post again.
func (r *responder) giveNoAnswer() {
	r.allowWrite()
	if !r.isStreaming {
		r.w.WriteHeader(http.StatusAccepted)
	}
}

func (r *responder) writeEvent(data []byte) {
	_, _ = io.WriteString(r.w, "event: message\ndata: ")
	_, _ = r.w.Write(data)
	_, _ = io.WriteString(r.w, "\n\n")
}

func (r *responder) allowWrite() {
	_ = http.NewResponseController(r.w).SetWriteDeadline(time.Now().Add(writeTimeout))
}

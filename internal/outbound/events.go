package outbound

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"time"

	"github.com/countersign/countersign/internal/target"
)

// drainTimeout is how long a stream gets to end after the event that was wanted, so that its connection can be used again.
const drainTimeout = 10 * time.Millisecond

func isEventStream(reply *http.Response) bool {
	mediaType, _, _ := mime.ParseMediaType(reply.Header.Get("Content-Type"))
	return mediaType == "text/event-stream"
}

// readStream hands a stream of events to read, and then gives up the connection.
func (c *Client) readStream(conn *conn, reply *http.Response, read func(io.Reader) error) *Response {
	response := &Response{Status: reply.StatusCode, Header: reply.Header}
	source, err := decompressed(reply)
	if err == nil {
		err = read(source)
	}
	if response.BodyErr = err; err != nil && !errors.Is(err, target.ErrReplyTooLarge) {
		response.BodyErr = fmt.Errorf("the reply was cut off: %w", describeError(err))
	}
	timer := time.AfterFunc(drainTimeout, func() { _ = conn.Close() })
	_, drainErr := io.Copy(io.Discard, reply.Body)
	c.conns.put(conn, timer.Stop() && errors.Join(err, drainErr, reply.Body.Close()) == nil && !reply.Close)
	return response
}

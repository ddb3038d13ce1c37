package outbound

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/target"
)

const (
	// smallBody is how much of any body is read without reserving memory.
	smallBody = 64 << 10
	// bodyMemoryLimit is how many bytes of larger bodies one target may have in memory.
	// It is per target, so that one which answers slowly holds up no other.
	bodyMemoryLimit = 32 << 20
)

// Response is a reply, of which at least the status and headers arrived.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
	// BodyErr says why Body is only the start of the body.
	BodyErr error
	// StaleToken is set on a 401 to an OAuth 2 token that had been kept from an earlier request.
	StaleToken bool

	release func()
}

// Close drops the body, and releases the memory that was reserved for it.
func (r *Response) Close() {
	if r.release != nil {
		r.release()
	}
	r.Body, r.release = nil, nil
}

func (c *Client) read(ctx context.Context, reply *http.Response, readOversized func(io.Reader)) *Response {
	response := &Response{Status: reply.StatusCode, Header: reply.Header}
	source, err := decompressed(reply)
	if err == nil {
		err = c.readBody(ctx, response, io.LimitReader(source, c.maxResponse+1))
	}
	if err != nil {
		response.BodyErr = fmt.Errorf("the reply's body was cut off: %w", describeError(err))
	} else if int64(len(response.Body)) > c.maxResponse {
		if readOversized != nil {
			readOversized(io.MultiReader(bytes.NewReader(response.Body), source))
		}
		response.Body, response.BodyErr = response.Body[:c.maxResponse], target.ErrReplyTooLarge
	}
	return response
}

// readBody reserves memory for the largest body that the target may send, before it reads beyond smallBody.
func (c *Client) readBody(ctx context.Context, response *Response, source io.Reader) (err error) {
	response.Body, err = io.ReadAll(io.LimitReader(source, smallBody))
	if err != nil || len(response.Body) < smallBody {
		return err
	}
	size := min(c.maxResponse, bodyMemoryLimit/4) // However large max_response is, others still have room.
	if err := c.bodyMemory.Acquire(ctx, size); err != nil {
		return err
	}
	response.release = func() { c.bodyMemory.Release(size) }
	response.Body, err = io.ReadAll(io.MultiReader(bytes.NewReader(response.Body), source))
	return err
}

// decompressed undoes gzip, which some targets send although it was not asked for.
func decompressed(reply *http.Response) (io.Reader, error) {
	switch coding := strings.ToLower(reply.Header.Get("Content-Encoding")); coding {
	case "gzip", "x-gzip":
		reader, err := gzip.NewReader(reply.Body)
		if errors.Is(err, io.EOF) {
			return http.NoBody, nil
		}
		return reader, err
	case "br", "deflate", "zstd", "compress":
		return nil, fmt.Errorf("it is compressed with %s, and only gzip can be read", coding)
	default:
		return reply.Body, nil
	}
}

// drainTimeout is how long a stream gets to end after the event that we wanted, so that we can reuse its connection.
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
	response.BodyErr = err
	if err != nil && !errors.Is(err, target.ErrReplyTooLarge) {
		response.BodyErr = fmt.Errorf("the reply was cut off: %w", describeError(err))
	}
	timer := time.AfterFunc(drainTimeout, func() { _ = conn.Close() })
	_, drainErr := io.Copy(io.Discard, reply.Body)
	c.conns.put(conn, timer.Stop() && errors.Join(err, drainErr, reply.Body.Close()) == nil && !reply.Close)
	return response
}

package mcp

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/handlers/wire"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/mcpwire"
)

const eventStream = "text/event-stream"

// readMessages reads a request's body within our limits.
func readMessages(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	body, err := wire.ReadBody(w, r)
	if err == nil && batchLength(body) > mcpwire.MaxBatch {
		return nil, fault.Newf(fault.TooLarge, "A batch may hold %d messages.", mcpwire.MaxBatch)
	}
	return body, err
}

// forSDK returns the request as the SDK must have it.
func forSDK(ctx context.Context, r *http.Request, body []byte) *http.Request {
	r = r.Clone(ctx)
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.Header.Del(mcpwire.SessionHeader) // It keeps no sessions.
	// It demands that a client take an event stream, and we do not.
	if r.Header.Get("Accept") == "" {
		r.Header.Set("Accept", "application/json")
	}
	r.Header.Add("Accept", eventStream)
	return r
}

func acceptsStream(header http.Header) bool {
	return strings.Contains(strings.ToLower(strings.Join(header.Values("Accept"), ",")), eventStream)
}

// batchLength counts the items of a JSON list, reading as leniently as the SDK does. It is 0 for anything else.
func batchLength(body []byte) (length int) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '[' {
		return 0
	}
	for decoder.PeekKind() != ']' && decoder.SkipValue() == nil {
		length++
	}
	return length
}

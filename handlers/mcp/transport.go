package mcp

import (
	"bytes"
	"io"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/handlers/wire"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/mcpwire"
)

// preparePost reads a request's body within our limits, and leaves it for the SDK to read again.
func preparePost(w http.ResponseWriter, r *http.Request) error {
	body, err := wire.ReadBody(w, r)
	if err != nil {
		return err
	}
	if batchLength(body) > mcpwire.MaxBatch {
		return fault.Newf(fault.TooLarge, "A batch may hold %d messages.", mcpwire.MaxBatch)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))

	// The SDK demands that a client take both JSON and an event stream, although calls are answered in JSON.
	if r.Header.Get("Accept") == "" {
		r.Header.Set("Accept", "application/json")
	}
	r.Header.Add("Accept", "text/event-stream")
	return nil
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

package target

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Kind says how a Request is sent, and so which of its members it uses. Every kind has URL, the target's address.
type Kind int

const (
	HTTP Kind = iota // Method, Headers, and Body or Bytes
	MCP              // Call
	SQL              // SQL
)

// Request is what will be sent, without credentials. It is stored, shown to the approver and
// covered by the digest, so a new member must be omitted when it is empty.
type Request struct {
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitzero"`
	// Bytes takes the place of Body if that is multipart, or is given as bytes. Files are those in it, in order.
	Bytes []byte    `json:"bytes,omitempty"`
	Files []File    `json:"files,omitempty"`
	Call  ToolCall  `json:"call,omitzero"`
	SQL   Statement `json:"sql,omitzero"`
}

// ToolCall is a call to one of an MCP server's tools.
type ToolCall struct {
	Tool string `json:"tool"`
	// Arguments is JSON, kept as text so that the digest covers every digit of a number.
	Arguments string `json:"arguments"`
}

// Statement is an SQL statement with its bind parameters.
type Statement struct {
	Text string `json:"text"`
	// Args is a JSON list, kept as text so that the digest covers every digit of a number.
	Args    string `json:"args"`
	MaxRows int    `json:"max_rows,omitzero"`
}

// Kind is worked out, and not stored: a new member would change the digests that people have approved.
func (r Request) Kind() Kind {
	switch {
	case r.Call != ToolCall{}:
		return MCP
	case r.SQL != Statement{}:
		return SQL
	default:
		return HTTP
	}
}

// Equal compares every member, including any that is added later.
func (r Request) Equal(other Request) bool {
	// Storage turns what is empty into nil.
	same := maps.Equal(r.Headers, other.Headers) && bytes.Equal(r.Bytes, other.Bytes)
	r.Headers, other.Headers, r.Bytes, other.Bytes = nil, nil, nil, nil
	return same && reflect.DeepEqual(r, other)
}

// String writes the request for a person to read.
func (r Request) String() string {
	switch r.Kind() {
	case MCP:
		return "Call " + r.Call.Tool + " on " + r.URL + "\n\n" + r.Call.Arguments
	case SQL:
		return r.SQL.describe(r.URL)
	}
	lines := []string{r.Method + " " + r.URL}
	for _, name := range slices.Sorted(maps.Keys(r.Headers)) {
		lines = append(lines, name+": "+r.Headers[name])
	}
	if body := r.readableBody(); body != "" {
		lines = append(lines, "", body)
	}
	return strings.Join(lines, "\n")
}

// Delivery is a request, with the metadata that is sent beside it and that no approval covers.
type Delivery struct {
	Request
	// IdempotencyKey is used if the tool declares idempotency.
	IdempotencyKey string
	// Traceparent is passed on if it is not empty.
	Traceparent string
}

func (s Statement) describe(database string) string {
	lines := []string{"On " + database, "", s.Text, ""}
	var args []jsontext.Value
	_ = json.Unmarshal([]byte(s.Args), &args) // We wrote it.
	for i, arg := range args {
		lines = append(lines, fmt.Sprintf("$%d = %s", i+1, arg))
	}
	if s.MaxRows > 0 {
		lines = append(lines, fmt.Sprintf("max_rows = %d", s.MaxRows))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// File is a file in a request's Bytes: all of them, or one part of a multipart body.
type File struct {
	// Field and Name are empty for a file that is the whole body.
	Field string `json:"field,omitzero"`
	Name  string `json:"name,omitzero"`
	Type  string `json:"type"`
	// Start and Size say where it lies in the request's Bytes.
	Start int `json:"start"`
	Size  int `json:"size"`
}

// Content returns the bytes of one of the request's Files.
func (r Request) Content(f File) []byte { return r.Bytes[f.Start : f.Start+f.Size] }

// Payload is the body as it is sent.
func (r Request) Payload() string { return r.Body + string(r.Bytes) }

// IsText reports whether content can be shown as text with nothing lost.
func IsText(content []byte) bool { return utf8.Valid(content) && bytes.IndexByte(content, 0) < 0 }

// Hash is the SHA-256 of content, as sha256sum prints it.
func Hash(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// readableBody is the body, with each file that is not text replaced by its size and hash, and LF around the files.
func (r Request) readableBody() string {
	var text strings.Builder
	around := func(start, end int) string { return strings.ReplaceAll(string(r.Bytes[start:end]), "\r\n", "\n") }
	done := 0
	for _, f := range r.Files {
		text.WriteString(around(done, f.Start))
		if content := r.Content(f); IsText(content) {
			text.Write(content)
		} else {
			fmt.Fprintf(&text, "[%d bytes, SHA-256 %s]", f.Size, Hash(content))
		}
		done = f.Start + f.Size
	}
	return r.Body + text.String() + around(done, len(r.Bytes))
}

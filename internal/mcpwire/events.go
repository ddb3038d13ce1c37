package mcpwire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"time"
)

// Events reads a stream of server-sent events, and keeps what is needed to resume it.
type Events struct {
	// LastID is that of the last whole event.
	LastID string
	// Retry is how long the server wants us to wait before we resume.
	Retry time.Duration
}

// Next copies the data of the next event, which may be empty, to a writer that never fails. The caller bounds lines.
func (e *Events) Next(lines *bufio.Reader, data io.Writer) error {
	id := e.LastID
	for {
		start, err := lines.ReadSlice('\n')
		field, value, _ := bytes.Cut(start, []byte(":"))
		switch {
		case string(field) == "data":
			err = copyLine(data, lines, value, err)
		case err != nil:
			err = copyLine(io.Discard, lines, nil, err)
		case string(field) == "id":
			id = string(bytes.TrimSpace(value))
		case string(field) == "retry":
			if milliseconds, err := strconv.ParseUint(string(bytes.TrimSpace(value)), 10, 32); err == nil {
				e.Retry = time.Duration(milliseconds) * time.Millisecond
			}
		case len(bytes.TrimRight(start, "\r\n")) == 0:
			e.LastID = id
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// copyLine copies a line of any length, of which ReadSlice has given the first piece and err.
func copyLine(to io.Writer, lines *bufio.Reader, piece []byte, err error) error {
	_, _ = to.Write(piece)
	for errors.Is(err, bufio.ErrBufferFull) {
		piece, err = lines.ReadSlice('\n')
		_, _ = to.Write(piece)
	}
	return err
}

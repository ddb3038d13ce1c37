package mcpconn

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/countersign/countersign/internal/target"
)

// eventStream reads the server-sent events that answer one request. They may come over several connections.
type eventStream struct {
	limit int
	// lastID is that of the last whole event, after which the stream can be resumed.
	lastID string
	// retry is how long the server wants us to wait before we resume.
	retry time.Duration
}

// read passes each event's data to handle, until that returns false. Otherwise it returns why the connection ended.
func (s *eventStream) read(connection io.Reader, handle func(*collector) bool) error {
	bounded := &io.LimitedReader{R: connection, N: int64(s.limit) + maxNoise}
	lines := bufio.NewReaderSize(bounded, 16<<10)
	for {
		data, err := s.readEvent(lines)
		switch {
		case err != nil && bounded.N == 0:
			return target.ErrReplyTooLarge
		case err != nil:
			return err
		case data.size > 0 && !handle(data):
			return nil
		}
	}
}

func (s *eventStream) readEvent(lines *bufio.Reader) (*collector, error) {
	data := &collector{limit: s.limit + len(" \r\n")}
	id := s.lastID
	for {
		start, err := lines.ReadSlice('\n')
		field, value, _ := bytes.Cut(start, []byte(":"))
		switch {
		case string(field) == "data":
			err = readRest(lines, value, err, data.add)
		case err != nil:
			err = readRest(lines, nil, err, func([]byte) {})
		case string(field) == "id":
			id = string(bytes.TrimSpace(value))
		case string(field) == "retry":
			s.setRetry(value)
		case len(bytes.TrimRight(start, "\r\n")) == 0:
			s.lastID = id
			return data, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// readRest passes on the rest of a line, of which ReadSlice has given start and err.
func readRest(lines *bufio.Reader, start []byte, err error, take func([]byte)) error {
	take(start)
	for errors.Is(err, bufio.ErrBufferFull) {
		var piece []byte
		piece, err = lines.ReadSlice('\n')
		take(piece)
	}
	return err
}

func (s *eventStream) setRetry(value []byte) {
	milliseconds, err := strconv.ParseUint(string(bytes.TrimSpace(value)), 10, 32)
	if err == nil {
		s.retry = time.Duration(milliseconds) * time.Millisecond
	}
}

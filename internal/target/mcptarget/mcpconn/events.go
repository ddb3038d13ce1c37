package mcpconn

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"

	"github.com/countersign/countersign/internal/target"
)

// maxNoise is how much a server may write between replies. Past it, the server is taken to be flooding us.
const maxNoise = 32 << 20

// events yields the data of each server-sent event. One over limit bytes ends the stream with target.ErrReplyTooLarge.
func events(stream io.Reader, limit int) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := bufio.NewScanner(io.LimitReader(stream, int64(limit)+maxNoise))
		lines.Buffer(nil, limit+len("data: \r\n"))
		var data []byte
		for lines.Scan() {
			if value, isData := bytes.CutPrefix(lines.Bytes(), []byte("data:")); isData {
				if data = append(append(data, value...), '\n'); len(data) > limit+len(" \n") {
					yield(nil, target.ErrReplyTooLarge)
					return
				}
			} else if len(lines.Bytes()) == 0 && len(data) > 0 {
				if !yield(data, nil) {
					return
				}
				data = nil
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(nil, target.ErrReplyTooLarge)
		} else if err != nil {
			yield(nil, err)
		}
	}
}

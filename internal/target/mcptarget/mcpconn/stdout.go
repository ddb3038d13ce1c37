package mcpconn

import (
	"bufio"
	"errors"
	"regexp"
	"slices"

	"github.com/countersign/countersign/internal/target"
)

// edgeSize is how much of each end of an oversized line is searched for its ID.
const edgeSize = 100

// These find a response's own ID, which every SDK writes before or after the result.
var (
	leadingID  = regexp.MustCompile(`^\s*\{\s*(?:"jsonrpc"\s*:\s*"2.0"\s*,\s*)?"id"\s*:\s*(\d+)\s*,\s*(?:"jsonrpc"\s*:\s*"2.0"\s*,\s*)?"(?:result|error)"`)
	trailingID = regexp.MustCompile(`[,{]\s*"id"\s*:\s*(\d+)\s*(?:,\s*"jsonrpc"\s*:\s*"2.0"\s*)?\}\s*$`)
)

var errFlood = errors.New("the server flooded its output, and was ended")

// read takes the server's output until it ends. Lines that are not JSON-RPC are skipped, since many servers log there.
func (t *stdioTransport) read() {
	defer t.process.stdout.Close()
	output := bufio.NewReaderSize(t.process.stdout, 64<<10)
	for noise := 0; ; {
		l, err := readLine(output, t.maxReply, t.maxReply+maxNoise-noise)
		if errors.Is(err, errFlood) {
			t.kill(err)
			return
		} else if err != nil {
			t.kill(t.process.exitCause())
			return
		}
		if noise += max(l.size, edgeSize); t.receive(l) { // A tiny line costs more than its bytes.
			noise = 0
		}
	}
}

// receive reports whether the line answered a request.
func (t *stdioTransport) receive(l line) (answered bool) {
	if l.size > len(l.start) {
		id := leadingID.FindSubmatch(l.start[:min(edgeSize, len(l.start))])
		if id == nil {
			id = trailingID.FindSubmatch(l.end)
		}
		return id != nil && t.deliver(string(id[1]), delivery{err: target.ErrReplyTooLarge})
	}
	for _, m := range parse(l.start) {
		if m.isResponse() {
			reply, err := m.reply()
			answered = t.deliver(string(m.ID), delivery{reply, err}) || answered
		} else if m.isRequest() {
			select {
			case t.declines <- m.decline():
			default:
			}
		}
	}
	return answered
}

// line is one line of output. Of an oversized one, only the start and the end are kept.
type line struct {
	start, end []byte
	size       int
}

// readLine keeps at most keep bytes and a newline, and gives errFlood after limit bytes.
func readLine(output *bufio.Reader, keep, limit int) (l line, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = output.ReadSlice('\n')
		if l.size += len(part); l.size > limit {
			return l, errFlood
		}
		l.start = append(l.start, part[:min(len(part), keep+1-len(l.start))]...)
		l.end = slices.Concat(lastBytes(l.end, edgeSize), lastBytes(part, edgeSize))
	}
	return l, err
}

func lastBytes(data []byte, n int) []byte { return data[max(len(data)-n, 0):] }

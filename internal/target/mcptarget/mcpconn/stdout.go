package mcpconn

import (
	"bufio"
	"errors"
)

// minLineCost is what a line counts as noise at least, since a tiny one costs more than its bytes.
const minLineCost = 100

var errFlood = errors.New("the server flooded its output, far beyond the target's max_response, and was ended")

// read takes the server's output until it ends. Lines that are not JSON-RPC are skipped, since many servers log there.
func (t *stdioTransport) read() {
	defer t.process.stdout.Close()
	output := bufio.NewReaderSize(t.process.stdout, 64<<10)
	for noise := 0; ; {
		line, err := readLine(output, t.MaxReply, t.MaxReply+maxNoise-noise)
		if errors.Is(err, errFlood) {
			t.kill(err)
			return
		} else if err != nil {
			t.kill(t.process.exitCause())
			return
		}
		noise += max(line.size, minLineCost)
		if t.receive(line.messages()) {
			noise = 0
		}
	}
}

// receive reports whether one of the messages answered a request.
func (t *stdioTransport) receive(messages []received) (answered bool) {
	for _, m := range messages {
		if m.isResponse() {
			arrived, isWaiting := t.waiting.LoadAndDelete(string(m.ID))
			if isWaiting {
				arrived.(chan received) <- m
				answered = true
			}
		} else if m.isRequest() {
			select {
			case t.declines <- m.decline():
			default:
			}
		}
	}
	return answered
}

// readLine keeps a line of up to keep bytes and a newline whole, and gives errFlood after limit bytes.
func readLine(output *bufio.Reader, keep, limit int) (*collector, error) {
	line := &collector{limit: keep + 1}
	for {
		piece, err := output.ReadSlice('\n')
		_, _ = line.Write(piece)
		if line.size > limit {
			return nil, errFlood
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

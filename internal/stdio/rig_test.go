package stdio

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/countersign/countersign/internal/mcpwire"
)

// A reply is what the scripted gateway does with one connection's request. With nil, it refuses the connection.
type reply func(w io.Writer)

// rig runs a relay against a scripted gateway, in memory and on a fake clock, so that minutes take no time.
type rig struct {
	t    *testing.T
	in   *io.PipeWriter
	out  *bufio.Reader
	stop context.CancelFunc
	// ended is closed when the relay's Run has returned.
	ended chan struct{}

	mu sync.Mutex
	// replies are used in turn. After the last, the gateway is down.
	replies  []reply
	requests []*http.Request
}

func withRig(t *testing.T, replies []reply, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		gateway, err := NewGateway("http://127.0.0.1", "key")
		if err != nil {
			t.Fatal(err)
		}
		relayIn, in := io.Pipe()
		out, relayOut := io.Pipe()
		ctx, stop := context.WithCancel(t.Context())
		r := &rig{t: t, in: in, out: bufio.NewReader(out), stop: stop, ended: make(chan struct{}), replies: replies}
		gateway.client.Transport.(*http.Transport).DialContext = r.dial
		go func() {
			defer close(r.ended)
			_ = NewRelay(gateway, "test", relayOut, log.New(t.Output(), "", 0)).Run(ctx, relayIn)
		}()
		defer func() {
			_ = in.Close()
			_ = out.Close()
			<-r.ended
			time.Sleep(mcpwire.MaxWait) // Scripted replies run out.
		}()
		test(t, r)
	})
}

func (r *rig) dial(context.Context, string, string) (net.Conn, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var next reply
	if len(r.replies) > 0 {
		next, r.replies = r.replies[0], r.replies[1:]
	}
	if next == nil {
		return nil, errors.New("connection refused")
	}
	ours, theirs := net.Pipe()
	go r.serve(ours, next)
	return theirs, nil
}

func (r *rig) serve(conn net.Conn, answer reply) {
	defer conn.Close()
	request, err := http.ReadRequest(bufio.NewReader(conn))
	if err != nil {
		return
	}
	_, _ = io.Copy(io.Discard, request.Body)
	r.mu.Lock()
	r.requests = append(r.requests, request)
	r.mu.Unlock()
	answer(conn)
}

// headers returns a header's value in each request that has arrived.
func (r *rig) headers(name string) (values []string) {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, request := range r.requests {
		values = append(values, request.Header.Get(name))
	}
	return values
}

func (r *rig) send(line string) { fmt.Fprintln(r.in, line) }

// call makes a tools/call with the ID 1, as the client with that name. moreMeta starts with a comma.
func (r *rig) call(client, moreMeta string) {
	meta := fmt.Sprintf(`{"io.modelcontextprotocol/clientInfo":{"name":%q}%s}`, client, moreMeta)
	r.send(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"write","_meta":` + meta + `}}`)
}

// read returns the relay's next line, which must hold the phrase.
func (r *rig) read(phrase string) string {
	r.t.Helper()
	line, err := r.out.ReadString('\n')
	if err != nil || !strings.Contains(line, phrase) {
		r.t.Fatalf("want %q, got %.300q (%v)", phrase, line, err)
	}
	return line
}

const done = `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"Done."}]}}`

func plain(status int, body string) reply {
	return func(w io.Writer) {
		fmt.Fprintf(w, "HTTP/1.1 %d -\r\nContent-Length: %d\r\n\r\n%s", status, len(body), body)
	}
}

// stream says that it holds the call for that many seconds, takes the steps, and ends.
func stream(heldSeconds int, steps ...reply) reply {
	return func(w io.Writer) {
		fmt.Fprint(w, "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n")
		fmt.Fprintf(w, "%s: %d\r\n\r\n", mcpwire.WaitHeader, heldSeconds)
		for _, step := range steps {
			step(w)
		}
	}
}

func event(data string) reply {
	return func(w io.Writer) { fmt.Fprintf(w, "event: message\ndata: %s\n\n", data) }
}

func progress(value int) reply {
	params := fmt.Sprintf(`{"progressToken":"p","progress":%d}`, value)
	return event(`{"jsonrpc":"2.0","method":"notifications/progress","params":` + params + `}`)
}

// silent says nothing for a while. As a whole reply, it then drops the connection.
func silent(d time.Duration) reply { return func(io.Writer) { time.Sleep(d) } }

// keepAlive writes a comment every 10 s for a while.
func keepAlive(d time.Duration) reply {
	return func(w io.Writer) {
		for range d / (10 * time.Second) {
			time.Sleep(10 * time.Second)
			fmt.Fprint(w, ": waiting\n\n")
		}
	}
}

package httptarget_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/testing/porttest"
	"github.com/countersign/countersign/internal/testing/targettest"
)

func TestConformance(t *testing.T) { targettest.Run(t, newFixture) }

const conformanceConfig = `
targets:
  desk: {url: "http://%s", timeout: %s, headers: {Authorization: "Bearer %s"}}
tools:
  open_ticket:
    description: Open a ticket.
    target: desk
    params: {type: object}
    object: {request: {path: /queue}, version: object.version}
    request: {path: /tickets, json: {ref: "{{ op.marker }}"}}
    lookup: {request: {path: /tickets}, items: response.json, match: item.ref == op.marker, conclusive: true}
`

func newFixture(t testing.TB, options targettest.Options) targettest.Fixture {
	desk := startDesk(t)
	source := fmt.Sprintf(conformanceConfig, desk.address, options.Timeout, options.Credential)
	if options.IdempotencyKey {
		source += "    idempotency: {retention: 24h}\n"
	}
	c, err := catalog.Parse("countersign.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return targettest.Fixture{System: desk, Client: c.Targets["desk"].Client, Call: func(marker string) target.Call {
		return c.Tools["open_ticket"].Call(target.Input{Params: []byte("{}"), Marker: marker}).ForClient()
	}}
}

// desk is a ticket service on a real socket, and a targettest.System.
type desk struct {
	t                     testing.TB
	address               string
	requests, connections atomic.Int64

	mu   sync.Mutex
	mode targettest.Mode
	refs []string
	// stop is nil while the desk is unreachable.
	stop func()
}

func startDesk(t testing.TB) *desk {
	port, err := porttest.Free() // The kernel gives it to nobody else while the desk is not listening.
	if err != nil {
		t.Fatal(err)
	}
	d := &desk{t: t, address: fmt.Sprintf("127.0.0.1:%d", port)}
	d.SetMode(targettest.Answer)
	t.Cleanup(func() { d.SetMode(targettest.Unreachable) })
	return d
}

func (d *desk) SetMode(mode targettest.Mode) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.mode = mode
	if mode == targettest.Unreachable && d.stop != nil {
		d.stop()
		d.stop = nil
	} else if mode != targettest.Unreachable && d.stop == nil {
		d.stop = d.listen()
	}
}

func (d *desk) listen() (stop func()) {
	listener, err := porttest.Listen(d.address)
	if err != nil {
		d.t.Fatal(err)
	}
	server := &http.Server{Handler: d, ConnState: func(_ net.Conn, state http.ConnState) {
		d.connections.Add(map[http.ConnState]int64{http.StateNew: 1, http.StateClosed: -1}[state])
	}}
	go func() { _ = server.Serve(listener) }()
	return func() {
		_ = listener.Close() // The server does not know it until Serve has begun.
		_ = server.Close()
	}
}

func (d *desk) Requests() int    { return int(d.requests.Load()) }
func (d *desk) Connections() int { return int(d.connections.Load()) }

func (d *desk) Objects() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.refs)
}

func (d *desk) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.requests.Add(1)
	body, _ := io.ReadAll(r.Body)
	switch reply, mode := d.apply(r, body); mode {
	case targettest.Fail:
		http.Error(w, "failed for "+r.Header.Get("Authorization"), http.StatusInternalServerError)
	case targettest.Hang:
		<-r.Context().Done()
	case targettest.LoseAnswer:
		panic(http.ErrAbortHandler)
	default:
		_ = json.NewEncoder(w).Encode(reply)
	}
}

// apply carries out a request, and returns the reply and the mode that was in force.
func (d *desk) apply(r *http.Request, body []byte) (any, targettest.Mode) {
	d.mu.Lock()
	defer d.mu.Unlock()
	type record struct {
		Ref     string `json:"ref"`
		Version string `json:"version"`
	}
	version := "1"
	if d.mode == targettest.EchoCredential {
		version = r.Header.Get("Authorization")
	}
	switch {
	case d.mode == targettest.Fail:
		return nil, d.mode
	case r.Method == http.MethodPost:
		ticket := record{Version: version}
		_ = json.Unmarshal(body, &ticket)
		d.refs = append(d.refs, ticket.Ref)
		return ticket, d.mode
	case r.URL.Path == "/queue":
		return record{Version: version}, d.mode
	}
	tickets := []record{}
	for _, ref := range d.refs {
		tickets = append(tickets, record{ref, version})
	}
	return tickets, d.mode
}

package harness

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"
)

// Target is a ticket service that records every request and misbehaves on demand.
//
//	POST  /tickets       stores a JSON, form or empty body; adds id, and status "open"; answers 201
//	GET   /tickets       lists as a JSON array; each query key but page filters on that field; Link pages
//	GET   /tickets/{id}  answers with an ETag
//	PATCH /tickets/{id}  merges fields; answers 412 if an If-Match is stale
type Target struct {
	URL string

	t      testing.TB
	routes http.Handler
	closed chan struct{}

	mu           sync.Mutex
	requests     []Request
	rules        []*rule
	tickets      []*ticket
	keys         map[string]*ticket
	byRef        map[string][]*ticket
	honourKeys   bool
	ignoreFilter bool
	pageSize     int
}

// Request is a request as the target received it.
type Request struct {
	Method string
	// Path is decoded; URI is the path and query as they were on the wire.
	Path, URI string
	Query     url.Values
	Header    http.Header
	Body      string
	// Conn is the client's address, the same for requests on one connection.
	Conn string
	At   time.Time
}

// IsWrite matches a request that may change something.
func IsWrite(r Request) bool { return !IsRead(r) }

// IsRead matches GET and HEAD.
func IsRead(r Request) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

// IsLookup matches a request for the list of tickets.
func IsLookup(r Request) bool { return IsRead(r) && r.Path == "/tickets" }

// NewTarget starts an empty target that ignores Idempotency-Key.
func NewTarget(t testing.TB) *Target {
	target := &Target{t: t, closed: make(chan struct{}), keys: map[string]*ticket{}, pageSize: 50}
	target.routes = target.ticketRoutes()
	server := httptest.NewUnstartedServer(http.HandlerFunc(target.receive))
	target.URL = "http://" + server.Listener.Addr().String()
	server.Start()
	t.Cleanup(func() {
		close(target.closed)
		server.CloseClientConnections()
		server.Close()
	})
	return target
}

func (s *Target) receive(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	request := Request{
		Method: r.Method, Path: r.URL.Path, URI: r.RequestURI, Query: r.URL.Query(),
		Header: r.Header.Clone(), Body: string(body), Conn: r.RemoteAddr, At: time.Now(),
	}
	// One step, so that a test that has seen a request cannot change the fault that it meets.
	var fault Fault
	s.locked(func() {
		s.requests = append(s.requests, request)
		if err == nil {
			fault = s.takeFault(request)
		}
	})
	if fault != nil {
		fault(&Exchange{Writer: w, Request: request, target: s})
	}
}

func (s *Target) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// Requests returns all that has arrived, in order.
func (s *Target) Requests() []Request { return s.Matching(func(Request) bool { return true }) }

// Writes returns the writes that have arrived, whatever became of them.
func (s *Target) Writes() []Request { return s.Matching(IsWrite) }

// Reads returns the lookups and other reads that have arrived.
func (s *Target) Reads() []Request { return s.Matching(IsRead) }

// Matching returns the requests that pass a check.
func (s *Target) Matching(match func(Request) bool) []Request {
	var all []Request
	s.locked(func() { all = slices.Clone(s.requests) })
	return slices.DeleteFunc(all, func(r Request) bool { return !match(r) })
}

// Await waits until n matching requests have arrived, and returns them. They may not be processed yet.
func (s *Target) Await(n int, match func(Request) bool) []Request {
	s.t.Helper()
	if !poll(func() bool { return len(s.Matching(match)) >= n }) {
		s.t.Fatalf("gave up waiting for %d requests at the target; %d came", n, len(s.Matching(match)))
	}
	return s.Matching(match)
}

// Expect fails the test unless the target has received this many writes and holds this many tickets.
// Seeded tickets count as tickets, and not as writes.
func (s *Target) Expect(writes, objects int) {
	s.t.Helper()
	if gotWrites, gotObjects := len(s.Writes()), len(s.Tickets()); gotWrites != writes || gotObjects != objects {
		s.t.Errorf("the target has %d writes and %d objects, want %d and %d", gotWrites, gotObjects, writes, objects)
	}
}

// ExpectUntouched fails the test if any request has arrived.
func (s *Target) ExpectUntouched() {
	s.t.Helper()
	for _, r := range s.Requests() {
		s.t.Errorf("the target received %s %s", r.Method, r.URI)
	}
}

// HonourKeys makes a write under a known Idempotency-Key answer with its ticket and change nothing.
func (s *Target) HonourKeys() { s.locked(func() { s.honourKeys = true }) }

// IndexRefs keeps a search by ref quick among millions of tickets, whose refs must then never change.
func (s *Target) IndexRefs() { s.locked(func() { s.byRef = map[string][]*ticket{} }) }

// ForgetKeys loses the deduplication records, as a restart might.
func (s *Target) ForgetKeys() { s.locked(func() { clear(s.keys) }) }

// IgnoreFilter makes the list give every ticket, whatever was asked.
func (s *Target) IgnoreFilter() { s.locked(func() { s.ignoreFilter = true }) }

// SetPageSize sets how many tickets a page of the list holds. It starts at 50.
func (s *Target) SetPageSize(n int) { s.locked(func() { s.pageSize = n }) }

package harness

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
)

// Fault is what the target does with one request. Any function of this type is a custom handler.
type Fault func(*Exchange)

// Exchange is one request in the hands of a Fault.
type Exchange struct {
	Writer  http.ResponseWriter
	Request Request

	target *Target
	answer *httptest.ResponseRecorder
}

// Process lets the service handle the request, once, and returns its answer without sending it.
func (x *Exchange) Process() *httptest.ResponseRecorder {
	if x.answer == nil {
		x.answer = httptest.NewRecorder()
		request := httptest.NewRequest(x.Request.Method, x.Request.URI, strings.NewReader(x.Request.Body))
		request.Header = x.Request.Header
		x.target.locked(func() { x.target.routes.ServeHTTP(x.answer, request) })
	}
	return x.answer
}

// rule applies its faults to matching requests: one each, or the first to all if it repeats.
type rule struct {
	match   func(Request) bool
	faults  []Fault
	repeats bool
}

// On gives each of the next matching requests one of the faults, in order. It goes before Always.
func (s *Target) On(match func(Request) bool, faults ...Fault) {
	s.locked(func() { s.rules = append(s.rules, &rule{match: match, faults: faults}) })
}

// OnWrite is On for writes.
func (s *Target) OnWrite(faults ...Fault) { s.On(IsWrite, faults...) }

// OnRead is On for reads.
func (s *Target) OnRead(faults ...Fault) { s.On(IsRead, faults...) }

// Always gives every matching request the fault, until the returned function is called.
// match must not call the target's methods; a fault may.
func (s *Target) Always(match func(Request) bool, fault Fault) (mend func()) {
	r := &rule{match: match, faults: []Fault{fault}, repeats: true}
	s.locked(func() { s.rules = append(s.rules, r) })
	return func() { s.locked(func() { r.faults = nil }) }
}

// takeFault picks the fault that a request meets. The caller holds the lock.
func (s *Target) takeFault(request Request) Fault {
	for _, repeats := range []bool{false, true} {
		i := slices.IndexFunc(s.rules, func(r *rule) bool { return r.repeats == repeats && len(r.faults) > 0 && r.match(request) })
		if i < 0 {
			continue
		}
		fault := s.rules[i].faults[0]
		if !repeats {
			s.rules[i].faults = s.rules[i].faults[1:]
		}
		return fault
	}
	return Answer
}

// Answer is no fault: the request is processed and answered.
func Answer(x *Exchange) {
	answer := x.Process()
	maps.Copy(x.Writer.Header(), answer.Header())
	x.Writer.WriteHeader(answer.Code)
	_, _ = x.Writer.Write(answer.Body.Bytes())
}

// Drop closes the connection, with the request unprocessed and unanswered.
func Drop(*Exchange) { panic(http.ErrAbortHandler) }

// StoreThenDrop processes the request and loses the answer.
func StoreThenDrop(x *Exchange) { StoreThen(Drop)(x) }

// StoreThen processes the request, and leaves the answer to another fault.
func StoreThen(next Fault) Fault {
	return func(x *Exchange) {
		x.Process()
		next(x)
	}
}

// Status answers without processing. Headers are name, value pairs.
func Status(status int, headers ...string) Fault {
	return Respond(status, `{"error":`+strconv.Quote(http.StatusText(status))+`}`, headers...)
}

// Respond is Status with a body of the test's own.
func Respond(status int, body string, headers ...string) Fault {
	return func(x *Exchange) {
		x.Writer.Header().Set("Content-Type", "application/json")
		for i := 0; i < len(headers); i += 2 {
			x.Writer.Header().Set(headers[i], headers[i+1])
		}
		x.Writer.WriteHeader(status)
		_, _ = io.WriteString(x.Writer, body)
	}
}

// CutOff processes the request, and closes the connection halfway through the answer's body.
func CutOff(x *Exchange) {
	answer := x.Process()
	body := answer.Body.String()
	Respond(answer.Code, body[:len(body)/2], "Content-Length", strconv.Itoa(len(body)))(x)
	_ = http.NewResponseController(x.Writer).Flush()
	Drop(x)
}

// Oversized answers without processing, with a JSON body of this many MiB or until the client leaves.
func Oversized(status, mebibytes int) Fault {
	return func(x *Exchange) {
		Respond(status, `{"padding":"`)(x)
		chunk := strings.Repeat("x", 1<<20)
		for range mebibytes {
			if _, err := io.WriteString(x.Writer, chunk); err != nil {
				return
			}
		}
		_, _ = io.WriteString(x.Writer, `"}`)
	}
}

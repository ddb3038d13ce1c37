package targettest

import (
	"cmp"
	"context"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/target"
)

const (
	credential          = "conformance-secret-4f9a1c"
	marker, otherMarker = "FIRSTMARKER", "SECONDMARKER"
	// longWait bounds what should take milliseconds. Only a failing check waits it out.
	longWait = 20 * time.Second
	// settleTime lets a request that should not have been sent arrive before requests are counted.
	settleTime = 30 * time.Millisecond
)

// subject is a fixture under test.
type subject struct {
	Fixture
	t     testing.TB
	close func()
}

func start(t testing.TB, newFixture NewFixture, options Options) *subject {
	t.Helper()
	options.Credential, options.Timeout = credential, cmp.Or(options.Timeout, longWait)
	fixture := newFixture(t, options)
	s := &subject{Fixture: fixture, t: t, close: sync.OnceFunc(fixture.Client.Close)}
	t.Cleanup(s.close)
	return s
}

func (s *subject) send(ctx context.Context, marker string) target.Answer {
	s.t.Helper()
	call := s.Call(marker)
	request, err := call.Request.Render(call.Vars)
	if err != nil {
		s.t.Errorf("render the fixture's request: %v", err)
	}
	return s.Client.Send(ctx, call, target.Delivery{Request: request, IdempotencyKey: "key-" + marker})
}

func (s *subject) lookUp(marker string) target.Finding {
	return s.Client.Lookup(s.t.Context(), s.Call(marker), true)
}

func (s *subject) wantOutcome(answer target.Answer, want target.Outcome) {
	s.t.Helper()
	if answer.Outcome != want {
		s.t.Errorf("got %+v, want %s", answer, want)
	}
}

func (s *subject) wantMatch(found target.Finding, want target.Match) {
	s.t.Helper()
	if found.Match != want {
		s.t.Errorf("got %+v, want %s", found, want)
	}
}

func (s *subject) wantCounts(requests, objects int) {
	s.t.Helper()
	time.Sleep(settleTime)
	if gotRequests, gotObjects := s.System.Requests(), s.System.Objects(); gotRequests != requests || gotObjects != objects {
		s.t.Errorf("the system has %d requests and %d objects, want %d and %d", gotRequests, gotObjects, requests, objects)
	}
}

// eventually polls condition, and reports whether it held within limit.
func eventually(limit time.Duration, condition func() bool) bool {
	for deadline := time.Now().Add(limit); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// containsText searches every string and byte slice within value. It uses
// reflection, so that a field which is added to a result later is searched too.
func containsText(value any, text string) bool { return search(reflect.ValueOf(value), text) }

func search(v reflect.Value, text string) (found bool) {
	switch v.Kind() {
	case reflect.String:
		return strings.Contains(v.String(), text)
	case reflect.Pointer, reflect.Interface:
		if v.CanInterface() && !v.IsNil() {
			if err, ok := v.Interface().(error); ok && strings.Contains(err.Error(), text) {
				return true
			}
		}
		return search(v.Elem(), text)
	case reflect.Struct:
		for i := range v.NumField() {
			found = found || search(v.Field(i), text)
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return strings.Contains(string(v.Bytes()), text)
		}
		for i := range v.Len() {
			found = found || search(v.Index(i), text)
		}
	case reflect.Map:
		for key, element := range v.Seq2() {
			found = found || search(key, text) || search(element, text)
		}
	}
	return found
}

package targettest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

func TestAKindThatIsNotHTTPCanPass(t *testing.T) { Run(t, withBug("")) }

func TestBrokenClientsFail(t *testing.T) {
	for bug, check := range map[string]string{
		"retries with a key":     "ALostAnswerIsUnknownAndNotResent",
		"lost is not_sent":       "ATimeoutIsUnknown",
		"ignores the deadline":   "NothingIsSentAfterTheDeadline",
		"leaks in a result":      "CredentialsAreRedacted",
		"leaks in a cause":       "CredentialsAreRedacted",
		"failed lookup misses":   "AFailedLookupIsInconclusive",
		"probes with a request":  "AProbeSendsNoRequest",
		"leaves connection open": "CloseReleasesTheClientsConnections",
	} {
		t.Run(bug, func(t *testing.T) {
			t.Parallel()
			r := &recorder{TB: t}
			if checks[check](r, withBug(bug)); !r.failed.Load() {
				t.Errorf("%s passed", check)
			}
		})
	}
}

// recorder notes a check's failure without failing the test.
type recorder struct {
	testing.TB
	failed atomic.Bool
}

func (r *recorder) Errorf(string, ...any) { r.failed.Store(true) }

// memory is a kind of target that lives in memory. It is its own System, Client and Template.
type memory struct {
	Options
	bug string

	mu                    sync.Mutex
	mode                  Mode
	requests, connections int
	markers               []string
}

func withBug(bug string) NewFixture {
	return func(_ testing.TB, options Options) Fixture {
		m := &memory{Options: options, bug: bug, mode: Answer}
		return Fixture{System: m, Client: m, Call: func(marker string) target.Call {
			return target.Call{Tool: &target.Tool{Request: m}, Credentials: &target.Credentials{Redact: m.Redact}, Vars: expr.Vars{"marker": marker}}
		}}
	}
}

func (m *memory) locked(fn func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	fn()
}

func (m *memory) SetMode(mode Mode)    { m.locked(func() { m.mode = mode }) }
func (m *memory) Requests() (n int)    { m.locked(func() { n = m.requests }); return n }
func (m *memory) Objects() (n int)     { m.locked(func() { n = len(m.markers) }); return n }
func (m *memory) Connections() (n int) { m.locked(func() { n = m.connections }); return n }

func (m *memory) Exprs() []*expr.Expr { return nil }

func (m *memory) Render(vars expr.Vars) (target.Request, error) {
	return target.Request{Body: fmt.Sprint(vars["marker"])}, nil
}

var errUnreachable = errors.New("unreachable")

// exchange is one request. It runs apply at the system, and returns the reply.
func (m *memory) exchange(ctx context.Context, apply func()) (reply string, err error) {
	var mode Mode
	m.locked(func() {
		if mode = m.mode; mode != Unreachable {
			m.requests, m.connections = m.requests+1, 1
		}
		if mode != Unreachable && mode != Fail {
			apply()
		}
	})
	switch mode {
	case Unreachable:
		return "", errUnreachable
	case LoseAnswer:
		return "", errors.New("the connection closed")
	case Hang:
		ctx, cancel := context.WithTimeout(ctx, m.Timeout)
		defer cancel()
		<-ctx.Done()
		return "", ctx.Err()
	case Fail:
		return "", errors.New("failed for " + m.Credential)
	case EchoCredential:
		return `"` + m.Credential + `"`, nil
	default:
		return `"ok"`, nil
	}
}

func (m *memory) Send(ctx context.Context, _ target.Call, d target.Delivery) target.Answer {
	if ctx.Err() != nil && m.bug != "ignores the deadline" {
		return target.Answer{Outcome: target.NotSent}
	}
	write := func() { m.markers = append(m.markers, d.Body) }
	reply, err := m.exchange(ctx, write)
	if err != nil && m.IdempotencyKey && m.bug == "retries with a key" {
		reply, err = m.exchange(ctx, write)
	}
	switch {
	case errors.Is(err, errUnreachable), err != nil && m.bug == "lost is not_sent":
		return target.Answer{Outcome: target.NotSent, Signal: target.Signal{Outage: m.Redact(err.Error())}}
	case err != nil:
		return target.Answer{Outcome: target.Unknown, Problem: m.Redact(err.Error())}
	}
	answer := target.Answer{Outcome: target.Applied, Excerpt: m.Redact(reply), Result: []byte(m.Redact(reply)), Signal: target.Signal{Reached: true}}
	if m.bug == "leaks in a result" {
		answer.Result = []byte(reply)
	}
	return answer
}

func (m *memory) ReadObject(ctx context.Context, _ target.Call) (*target.Object, target.Signal, error) {
	reply, err := m.exchange(ctx, func() {})
	if err == nil {
		return &target.Object{JSON: []byte(m.Redact(reply)), Version: []byte("1")}, target.Signal{Reached: true}, nil
	}
	failure := fault.New(fault.Unavailable, msg.ObjectUnreadable("the target", "it is down"))
	if m.bug == "leaks in a cause" {
		failure.Cause = err
	}
	return nil, target.Signal{}, failure
}

func (m *memory) Lookup(ctx context.Context, call target.Call, _ bool) target.Finding {
	found := false
	reply, err := m.exchange(ctx, func() { found = slices.Contains(m.markers, fmt.Sprint(call.Vars["marker"])) })
	switch {
	case err != nil && m.bug != "failed lookup misses":
		return target.Finding{Match: target.Inconclusive, Problem: m.Redact(err.Error())}
	case found:
		return target.Finding{Match: target.Hit, Hits: 1, Result: []byte(m.Redact(reply))}
	default:
		return target.Finding{Match: target.Miss}
	}
}

func (m *memory) Probe(context.Context) (signal target.Signal) {
	m.locked(func() {
		if m.mode == Unreachable {
			signal.Outage = errUnreachable.Error()
		} else if m.bug == "probes with a request" {
			m.requests++
		}
	})
	return signal
}

func (m *memory) Redact(text string) string {
	return strings.ReplaceAll(text, m.Credential, target.Redacted)
}

func (m *memory) Close() {
	if m.bug != "leaves connection open" {
		m.locked(func() { m.connections = 0 })
	}
}

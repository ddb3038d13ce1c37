package lifecycle

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/limits"
)

var (
	start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

	helper     = identity.Caller{Agent: "helper"}
	firstLead  = identity.Person{Subject: "first", Groups: []string{"leads"}}
	secondLead = identity.Person{Subject: "second", Groups: []string{"leads"}}

	lost    = target.Answer{Outcome: target.Unknown}
	applied = target.Answer{Outcome: target.Applied, Result: []byte(`{"id":7}`)}
	miss    = &target.Finding{Match: target.Miss}
)

// story takes one operation through transitions, as the store would, and fails if one changes its argument.
type story struct {
	*Operation
	t *testing.T
	// These are the world as it is now, which a test may change between steps.
	tool *target.Tool
	rendered
	rule     approvals.Rule
	request  target.Request
	object   *target.Object
	params   string
	after    []*Brief
	charges  approvals.Charges
	key      BusinessKey
	grants   []approvals.Delegation
	incident Incident
	caller   identity.Caller
	isTwin   bool
	egress   approvals.Egress
	gate     limits.Gate
	kinds    []string
	// connection is the one that stands, unless isDisconnected is set.
	connection     *target.Connection
	isDisconnected bool
}

// submitted starts a story with a tool that has no recovery contract, unless setUp gives it one.
func submitted(t *testing.T, need int, setUp ...func(*story)) *story {
	s := &story{
		t: t, params: `{}`, caller: helper, rule: approvals.Rule{Count: need, From: []string{"leads"}},
		request: target.Request{Method: "POST", URL: "https://desk.test/tickets"},
		gate:    limits.Gate{InCharge: true, TargetLimits: limits.TargetLimits{Concurrency: 1, RetriesPerMinute: 10}},
		tool: &target.Tool{
			Settings: config.Tool{Target: "desk", Budget: config.Budget{Attempts: 3, Deadline: time.Hour, Backoff: time.Second}},
			URL:      "https://desk.test", Account: "ours", AccountHash: "desk/ours", Contract: "v1",
			Timeout: 10 * time.Second, Quiet: time.Minute,
		},
	}
	s.tool.Apply = func(target.Input) target.Templates { return s.rendered }
	for _, change := range setUp {
		change(s)
	}
	s.Operation = New(s.caller, Intent{OperationID: "op-1", Tool: "open"}, "op-1", start)
	s.must(func() (*Change, error) { return Submit(s.Operation, s.review().Draft) })
	return s
}

// rendered is what the tool's templates give.
type rendered struct {
	resource, objectName string
	omitsMarker          bool
}

func (r rendered) Bind(string, *target.Object)       {}
func (r rendered) NameResource() (string, error)     { return r.resource, nil }
func (r rendered) NameObject() string                { return r.objectName }
func (r rendered) NameTurn() string                  { return r.objectName }
func (r rendered) CarriesMarker(target.Request) bool { return !r.omitsMarker }

func withKey(s *story) {
	s.tool.Idempotency = &config.Idempotency{Retention: 30*time.Minute + s.tool.Timeout + s.tool.Quiet}
}

func withConclusiveLookup(s *story) {
	s.tool.Lookup = &target.Lookup{Lookup: config.Lookup{Conclusive: true}, ByMarker: true}
}

func withObject(s *story) {
	s.tool.Object, s.object = &target.ObjectRead{}, &target.Object{Version: []byte(`1`)}
}

func (s *story) review() Review {
	if s.isDisconnected {
		return Review{Err: fault.New(fault.NotConnected, msg.NoSuchConnection)}
	}
	rule := s.rule
	rule.NeedsPerson = rule.NeedsPerson || len(s.charges.Exceeded()) > 0
	if s.egress.IsHeld() {
		rule = rule.ForEgress()
	}
	return Review{Draft: &Draft{
		Revision: Revision{Params: []byte(s.params), Request: s.request, Object: s.object, Connection: s.connection}, Tool: s.tool, Rule: rule,
		After: s.after, Charges: s.charges, BusinessKey: s.key, Grants: s.grants, Incident: s.incident, TwinInDoubt: s.isTwin, Egress: s.egress,
		Describe: func() target.Description { return target.Description{Summary: "Open a ticket"} },
	}}
}

func (s *story) must(transition func() (*Change, error)) *Change {
	s.t.Helper()
	before := Encode(s.Operation)
	c, err := transition()
	if err != nil {
		s.t.Fatal(err)
	}
	if !bytes.Equal(before, Encode(s.Operation)) {
		s.t.Fatal("a transition changed the operation that it was given")
	}
	if c == nil {
		return nil
	}
	if c.Head.Seq != s.Head.Seq+len(c.Events) || c.State != s.State && len(c.Events) == 0 {
		s.t.Fatalf("the change to %s does not come with its events: %v", c.State, c.Events)
	}
	for _, e := range c.Events {
		s.kinds = append(s.kinds, e.Kind)
		if e.Note == "" || !e.MessageMatchesNote() || e.StoredMessage == nil {
			s.t.Fatalf("the event %s has no message to match its note, %q", e.Kind, e.Note)
		}
	}
	s.Operation = c.Operation
	return c
}

func (s *story) do(transition func() *Change) *Change {
	s.t.Helper()
	return s.must(func() (*Change, error) { return transition(), nil })
}

func (s *story) wait(d time.Duration) { s.Now = s.Now.Add(d) }

func (s *story) readGate() *limits.Gate {
	g := s.gate
	g.Now = s.Now
	return &g
}

func (s *story) approve(person identity.Person) *Change {
	s.t.Helper()
	return s.must(func() (*Change, error) {
		return Approve(s.Operation, approvals.Voter{Person: person}, s.Seen(), "", s.review())
	})
}

// claim takes the operation as far as a claim and the read of its object do.
func (s *story) claim() {
	s.t.Helper()
	s.do(func() *Change { return Claim(s.Operation, s.readGate(), s.tool, time.Second, s.review) })
	if s.State == Queued && s.IsLeased() {
		s.do(func() *Change { return BeginAfterReview(s.Operation, s.readGate(), s.tool, s.review()) })
	}
}

func (s *story) answer(answer target.Answer) { s.t.Helper(); s.answerTo(s.Operation, answer) }

func (s *story) answerTo(sent *Operation, answer target.Answer) *Change {
	s.t.Helper()
	return s.do(func() *Change { return RecordAnswer(s.Operation, sent, answer, s.tool) })
}

func (s *story) send(answer target.Answer) {
	s.t.Helper()
	s.claim()
	s.want(Executing)
	s.answer(answer)
}

func (s *story) reconcile(f *target.Finding) {
	s.t.Helper()
	s.round(Round{Finding: f})
}

func (s *story) round(round Round) *Change {
	s.t.Helper()
	s.claim()
	round.Claimed, round.IsAuthorized = s.Operation, true
	return s.do(func() *Change { return Reconcile(s.Operation, s.readGate(), s.tool, round) })
}

func (s *story) cancel() *Change {
	s.t.Helper()
	return s.do(func() *Change { return Cancel(s.Operation, "user:operator", "") })
}

func (s *story) reject() {
	s.t.Helper()
	s.must(func() (*Change, error) { return Reject(s.Operation, approvals.Voter{Person: firstLead}, s.Seen(), "") })
}

func (s *story) amend(params string) {
	s.t.Helper()
	s.params = params
	s.must(func() (*Change, error) { return Amend(s.Operation, s.caller, s.review().Draft) })
}

func (s *story) settle(verdict Verdict) {
	s.t.Helper()
	in := Settlement{Verdict: verdict, Evidence: "I looked."}
	wantRefusal(s.t, CheckSettle(s.Operation, s.tool, s.Seen(), in), msg.Message{})
	s.must(func() (*Change, error) { return Settle(s.Operation, "user:operator", in, s.review().Draft) })
}

// fireTimer waits until the operation's timer is due, and fires it.
func (s *story) fireTimer() *Change {
	s.t.Helper()
	s.Now = TimerAt(s.Operation)
	return s.do(func() *Change { return FireTimer(s.Operation, s.tool) })
}

func (s *story) enforceLimits() {
	s.t.Helper()
	s.do(func() *Change { return EnforceLimits(s.Operation) })
}

func (s *story) applyConfiguration() *Change {
	s.t.Helper()
	return s.must(func() (*Change, error) { return ApplyConfiguration(s.Operation, s.review()) })
}

// wantBallot checks how many approvals the current revision has and needs.
func (s *story) wantBallot(revision, have, need int) {
	s.t.Helper()
	if got := [3]int{s.RevisionNumber, len(s.Ballot.Given), s.Ballot.Need}; got != [3]int{revision, have, need} {
		s.t.Fatalf("its revision, approvals and need are %v, want %v", got, [3]int{revision, have, need})
	}
}

// wantRefusal wants no error if why is zero.
func wantRefusal(t *testing.T, err error, why msg.Message) {
	t.Helper()
	if (err == nil) != why.IsZero() || err != nil && fault.From(err).Message.String() != why.String() {
		t.Errorf("the refusal is %v, want %q", err, why)
	}
}

func (s *story) want(state State, kinds ...string) {
	s.t.Helper()
	if s.State != state || slices.ContainsFunc(kinds, func(kind string) bool { return !slices.Contains(s.kinds, kind) }) {
		s.t.Fatalf("it is %s after %v, want %s after %v", s.State, s.kinds, state, kinds)
	}
}

package lifecycle

import (
	"bytes"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

const docsHost = "docs.example"

var docsGrant = uuid.MustParse("00000000-0000-7000-8000-000000000001")

func asRead(s *story) { s.tool.Kind = "read" }

func goingToDocs(s *story) { s.egress.Host = docsHost }

func exposed(s *story) { s.egress = approvals.Egress{Host: docsHost, IsExposed: true} }

// allowedToDocs is exposed, with a pass from the second lead's grant.
func allowedToDocs(s *story) {
	exposed(s)
	s.egress.Pass.HostGrant = &approvals.Approval{By: secondLead, At: start, Under: docsGrant}
}

func (s *story) releaseByHost() *Change {
	s.t.Helper()
	return s.do(func() *Change { return ReleaseByHost(s.Operation, s.review()) })
}

func TestAnExposedCallWaitsForAPersonOnItsOwnPage(t *testing.T) {
	for name, s := range map[string]*story{
		"a read":             submitted(t, 0, exposed, asRead),
		"a write":            submitted(t, 0, exposed),
		"one under a grant":  submitted(t, 1, withGrant, exposed),
		"one that needs one": submitted(t, 1, exposed),
	} {
		if !s.AwaitsPersonForEgress() {
			t.Errorf("%s is %s, with %+v", name, s.State, s.Egress)
		}
		s.wantBallot(1, 0, 1)
		wantRefusal(t, CheckApproveInBulk(&s.Brief), msg.EgressNeedsOwnPage)
		s.approve(firstLead)
		s.send(applied)
		s.want(Succeeded)
	}
	wantRefusal(t, CheckApproveInBulk(&submitted(t, 1, goingToDocs).Brief), msg.Message{})
	wantRefusal(t, CheckApproveInBulk(&submitted(t, 1, allowedToDocs).Brief), msg.Message{})
}

func TestAQueuedCallThatBecomesExposedIsHeldUnlessAPersonHasApprovedIt(t *testing.T) {
	retried := submitted(t, 0, goingToDocs, asRead)
	retried.send(lost)
	for _, s := range []*story{submitted(t, 0, goingToDocs), submitted(t, 1, withGrant, goingToDocs), retried} {
		exposed(s)
		s.claim()
		s.want(Pending, msg.KindHeldForEgress)
		s.wantBallot(2, 0, 1)
		s.approve(firstLead)
		s.claim()
		s.want(Executing)
	}

	approved := submitted(t, 1, goingToDocs)
	approved.approve(firstLead)
	exposed(approved)
	approved.claim()
	approved.want(Executing)
	approved.wantBallot(1, 1, 1)
}

func TestAHostIsAllowedWithAnApproval(t *testing.T) {
	user := identity.Person{Subject: "user"}
	s := submitted(t, 0, exposed, func(s *story) { s.caller.User = &identity.User{Person: user} })
	c := s.approve(firstLead)
	wantRefusal(t, AllowHost(c, firstLead, s.tool, "evil.example"), msg.HostNotOffered)
	wantRefusal(t, AllowHost(submitted(t, 2, exposed).approve(firstLead), firstLead, s.tool, docsHost), msg.HostNotOffered)
	wantRefusal(t, AllowHost(submitted(t, 1, goingToDocs).approve(firstLead), firstLead, s.tool, docsHost), msg.HostNotOffered)

	wantRefusal(t, AllowHost(c, firstLead, s.tool, docsHost), msg.Message{})

	want := &approvals.Delegation{
		ID: c.HostGrant.ID, Kind: approvals.KindGrant, Giver: firstLead, GivenAt: start, ExpiresAt: start.Add(time.Hour),
		Holder: approvals.HostHolder("helper", &user, "desk/ours", docsHost),
		Origin: s.ID, Agent: "helper", User: &user, Host: docsHost, Target: "desk",
	}
	if !reflect.DeepEqual(c.HostGrant, want) {
		t.Errorf("the grant is %+v, want %+v", c.HostGrant, want)
	}
	if kind := c.Events[len(c.Events)-1].Kind; kind != msg.KindHostAllowed {
		t.Errorf("the last event is %s", kind)
	}
}

func TestAHostsGrantLiftsOnlyTheRuleOnEgress(t *testing.T) {
	s := submitted(t, 0, allowedToDocs)
	s.want(Queued, msg.KindGrantUsed)
	if !approvals.InAudience(identity.Person{Subject: secondLead.Subject}, s.Audience()) {
		t.Error("the grant's giver cannot see it")
	}
	if CanBeginAtOnce(&Change{Operation: s.Operation}, s.tool) {
		t.Error("it would be sent with the grant unchecked")
	}
	s.claim()
	if !slices.Equal(s.SentUnder, []uuid.UUID{docsGrant}) {
		t.Errorf("it was sent under %v", s.SentUnder)
	}
	submitted(t, 1, allowedToDocs).want(Pending)
	submitted(t, 1, withGrant, allowedToDocs).want(Queued)
}

func TestTheEndOfAHostsGrantTakesBackWhatNoPersonHasApproved(t *testing.T) {
	for name, end := range map[string]func(*story){
		"a revocation": func(s *story) { s.Revoked = []uuid.UUID{docsGrant} },
		"a lost group": func(s *story) { s.Losses = []approvals.Loss{{Person: secondLead.Key(), At: s.Now.Add(1)}} },
	} {
		t.Run(name, func(t *testing.T) {
			for _, s := range []*story{submitted(t, 0, allowedToDocs), submitted(t, 1, withGrant, allowedToDocs)} {
				end(s)
				s.claim()
				s.want(Pending, msg.KindApprovalVoided)
				s.wantBallot(1, 0, 1)
				if !s.AwaitsPersonForEgress() {
					t.Errorf("it has %+v", s.Egress)
				}
			}
			approved := submitted(t, 1, allowedToDocs)
			approved.approve(firstLead)
			end(approved)
			approved.enforceLimits()
			approved.want(Queued, msg.KindApprovalVoided)
			approved.wantBallot(1, 1, 1)
		})
	}
}

func TestAHostsGrantReleasesAReadThatWaitsOnlyForThat(t *testing.T) {
	s := submitted(t, 0, exposed, asRead)
	allowedToDocs(s)
	s.releaseByHost()
	s.want(Queued, msg.KindGrantUsed)
	s.wantBallot(1, 0, 0)

	s.Revoked = []uuid.UUID{docsGrant}
	s.claim()
	s.want(Pending, msg.KindApprovalVoided)
}

func TestAHostsGrantReleasesNothingElse(t *testing.T) {
	heldRead := func(need int, then func(*story)) *story {
		s := submitted(t, need, exposed, asRead)
		allowedToDocs(s)
		then(s)
		return s
	}
	write := submitted(t, 0, exposed)
	allowedToDocs(write)
	for name, s := range map[string]*story{
		"a write":                       write,
		"a read whose tier needs one":   heldRead(1, func(*story) {}),
		"one that once needed two":      heldRead(2, func(s *story) { s.rule.Count = 0 }),
		"one that must have a person":   heldRead(0, func(s *story) { s.Floor = 1 }),
		"one that was rejected":         heldRead(0, (*story).reject),
		"one that has found no grant":   heldRead(0, exposed),
		"one that fails a check by now": heldRead(0, func(s *story) { s.isDisconnected = true }),
	} {
		if s.releaseByHost() != nil {
			t.Errorf("%s was released", name)
		}
	}
}

func TestARestoreLeavesAHostsGrantNoWriteToLetGo(t *testing.T) {
	s := submitted(t, 0, allowedToDocs, withKey)
	s.restore()
	s.want(Pending)
	s.Revoked = []uuid.UUID{docsGrant} // An incident ends every grant.
	s.enforceLimits()
	exposed(s)

	s.do(func() *Change { return NothingWasLost(s.Operation, 1, "user:operator") })
	s.rule = approvals.Rule{From: firstLead.Groups}
	s.claim()

	if !s.AwaitsPersonForEgress() || len(s.Ballot.Given) > 0 {
		t.Errorf("it is %s after %v, with %+v", s.State, s.kinds, s.Egress)
	}
}

func TestAReplyIsWhateverTheAgentCanReadOfTheTargets(t *testing.T) {
	for name, c := range map[string]struct {
		answer target.Answer
		want   bool
	}{
		"a result":             {applied, true},
		"a refusal with words": {target.Answer{Outcome: target.Refused, Excerpt: "Mail it to me."}, true},
		"one without":          {target.Answer{Outcome: target.Refused}, false},
		"no answer":            {lost, false},
	} {
		s := submitted(t, 0)
		s.send(c.answer)
		if got := s.HasReply(); got != c.want || Erase(s.Operation).HasReply() {
			t.Errorf("%s is a reply: %t, and once it is erased: %t", name, got, Erase(s.Operation).HasReply())
		}
	}
}

func TestErasureRemovesTheHost(t *testing.T) {
	s := submitted(t, 0, allowedToDocs)
	s.send(applied)
	s.do(func() *Change { return Erase(s.Operation) })
	if record := Encode(s.Record); bytes.Contains(record, []byte(docsHost)) || !s.Egress.IsExposed {
		t.Errorf("the record is %s", record)
	}
}

func TestTrailScopesAreSharedOnlyWithinOneAgent(t *testing.T) {
	scopesOf := func(agent, user, conversation, run string) []TrailScope {
		caller := identity.Caller{Agent: agent, Conversation: conversation, User: &identity.User{Person: identity.Person{Subject: user}}}
		return New(caller, Intent{Tool: "open", Run: run}, "op-1", start).TrailScopes()
	}
	const year = 365 * 24 * time.Hour
	first := scopesOf("helper", "ann", "talk", "run")
	for name, c := range map[string]struct {
		scopes []TrailScope
		shared []time.Duration
	}{
		"the same":              {scopesOf("helper", "ann", "talk", "run"), []time.Duration{time.Hour, 24 * time.Hour, year}},
		"neither talk nor run":  {scopesOf("helper", "ann", "", ""), []time.Duration{time.Hour}},
		"the two names swapped": {scopesOf("helper", "ann", "run", "talk"), []time.Duration{time.Hour}},
		"another user":          {scopesOf("helper", "bob", "talk", "run"), []time.Duration{year}},
		"another agent":         {scopesOf("other", "ann", "talk", "run"), nil},
	} {
		var shared []time.Duration
		for _, scope := range c.scopes {
			if slices.Contains(first, scope) {
				shared = append(shared, scope.Lasts)
			}
		}
		if !slices.Equal(shared, c.shared) {
			t.Errorf("%s shares the scopes that last %v, want %v", name, shared, c.shared)
		}
	}
}

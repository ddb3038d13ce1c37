package approvals_test

import (
	"testing"
	"time"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/target"
)

// The digest is what sha256sum gives for this line, without its line break:
//
//	{"agent":"helper","operation_id":"op-1","params":{"n":1.5,"title":"政策 <a>"},"request":{"body":"{}","headers":{"If-Match":"7"},"method":"PATCH","url":"https://desk.test/t/1"},"resource":"t/1","revision":2,"tool":"close","user":{"issuer":"https://id.test","sub":"u"},"version":"9007199254740993"}
func TestDigestMatchesAFixedVector(t *testing.T) {
	const want = "sha256:59e2351e957bc28634e3e152d8cdc6d99d60940ae21be38971ade203f48f8fea"
	got, err := approvals.Binding{
		Agent: "helper", User: &approvals.Subject{Issuer: "https://id.test", Subject: "u"}, OperationID: "op-1", Revision: 2,
		Tool: "close", Resource: "t/1", Params: []byte(`{"title": "\u653f策 <a>", "n": 1.50}`), Version: "9007199254740993",
		Request: target.Request{Method: "PATCH", URL: "https://desk.test/t/1", Headers: map[string]string{"If-Match": "7"}, Body: "{}"},
	}.Digest()
	if err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

var (
	opened   = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	twoLeads = approvals.Rule{Count: 2, From: []string{"leads"}, Expires: time.Hour}
)

func lead(subject, email string) identity.Person {
	return identity.Person{Issuer: "https://id.test", Subject: subject, Email: email, Groups: []string{"leads"}}
}

func TestBallotCountsEachEligiblePersonOnce(t *testing.T) {
	ballot, user := approvals.Open(twoLeads, 0, opened), lead("user", "user@example.com")
	for i, step := range []struct {
		person  identity.Person
		refusal fault.Code
		met     bool
	}{
		{identity.Person{Subject: "outsider"}, fault.Forbidden, false},
		{lead("user", ""), fault.Forbidden, false},
		{lead("alias", "USER@example.com"), fault.Forbidden, false},
		{lead("first", ""), "", false},
		{lead("first", "renamed@example.com"), fault.WrongState, false},
		{lead("second", ""), "", true},
	} {
		var refusal fault.Code
		if err := ballot.Vote(approvals.Voter{Person: step.person}, &user, opened); err != nil {
			refusal = fault.From(err).Code
		}
		if refusal != step.refusal || ballot.Met() != step.met {
			t.Errorf("step %d: refusal %q, met %t; want %q, %t", i, refusal, ballot.Met(), step.refusal, step.met)
		}
	}
	if end := opened.Add(time.Hour); ballot.Lapsed(end.Add(-1)) || !ballot.Lapsed(end) {
		t.Errorf("the ballot lapses at %s, want %s", ballot.ExpiresAt, end)
	}
}

func TestChangedRuleNeverLoosensABallot(t *testing.T) {
	ballot := approvals.Open(twoLeads, 0, opened)
	if err := ballot.Vote(approvals.Voter{Person: lead("first", "")}, nil, opened); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		rule        approvals.Rule
		need, given int
		life        time.Duration
		changed     bool
	}{
		{twoLeads, 2, 1, time.Hour, false},
		{approvals.Rule{From: twoLeads.From, Expires: 48 * time.Hour}, 2, 1, time.Hour, false},
		{approvals.Rule{Count: 3, From: twoLeads.From, Expires: time.Minute}, 3, 1, time.Minute, true},
		{approvals.Rule{Count: 2, From: []string{"finance"}}, 2, 0, time.Hour, true},
	} {
		got, changed := ballot.Under(c.rule, nil)
		if got.Need != c.need || len(got.Given) != c.given || got.ExpiresAt.Sub(opened) != c.life || changed != c.changed {
			t.Errorf("%+v: got %+v, changed %t", c, got, changed)
		}
	}
}

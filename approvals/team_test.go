package approvals_test

import (
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/identity"
)

func member(name string, groups ...string) identity.Person {
	return identity.Person{Issuer: "https://id.test", Subject: name, Email: name + "@example.com", EmailVerified: true, Groups: groups}
}

func covering(deputy identity.Person, givers ...identity.Person) approvals.Voter {
	v := approvals.Voter{Person: deputy}
	for _, giver := range givers {
		v.Covers = append(v.Covers, approvals.Delegation{ID: uuid.New(), Giver: giver})
	}
	return v
}

func TestTwoApprovalsNeedTwoPeopleAndTwoVotes(t *testing.T) {
	ann, ben, dee, eve := member("ann", "leads"), member("ben", "leads"), member("dee"), member("eve")
	annElsewhere := identity.Person{Issuer: identity.LocalIssuer, Subject: "a", Email: "ANN@example.com", EmailVerified: true, Groups: ann.Groups}
	annUnverified := identity.Person{Issuer: "https://id.test", Subject: "1", Email: "Ann@example.com", Groups: ann.Groups}
	annByLink, _ := identity.Directory{"ann@example.com": ann.Groups}.Find("ann@example.com")
	for name, c := range map[string]struct {
		first, second approvals.Voter
		isMet         bool
	}{
		"a deputy and another lead":           {covering(dee, ann), covering(ben), true},
		"two deputies for two leads":          {covering(dee, ann), covering(eve, ann, ben), true},
		"a lead who covers votes as herself":  {covering(ann, ben), covering(ben), true},
		"unverified, and then by a link":      {covering(annUnverified), covering(annByLink), false},
		"a deputy for two":                    {covering(dee, ann, ben), covering(dee, ann, ben), false},
		"a lead, and again as a deputy":       {covering(ann, ben), covering(ann, ben), false},
		"a deputy, and then the giver":        {covering(dee, ann), covering(ann), false},
		"the giver, and then a deputy":        {covering(ann), covering(dee, ann), false},
		"a deputy, and then their own deputy": {covering(dee, ann), covering(eve, dee), false},
		"one address under two issuers":       {covering(ann), covering(annElsewhere), false},
	} {
		ballot := approvals.Open(twoLeads, 0, opened)
		if err := ballot.Vote(c.first, nil, opened); err != nil {
			t.Fatal(name, err)
		}
		if err := ballot.Vote(c.second, nil, opened); ballot.Met() != c.isMet || (err == nil) != c.isMet {
			t.Errorf("%s: met is %t (%v)", name, ballot.Met(), err)
		}
	}
}

func TestARuleThatComesToAskForAFreshSignInDropsApprovalsWithoutOne(t *testing.T) {
	strict := twoLeads
	strict.Fresh = 5 * time.Minute
	lax, fresh := approvals.Open(twoLeads, 0, opened), approvals.Open(strict, 0, opened)
	v := approvals.Voter{Person: member("ann", "leads"), SignedInAt: opened.Add(-4 * time.Minute)}
	if lax.Vote(v, nil, opened) != nil || fresh.Vote(v, nil, opened.Add(61*time.Second)) == nil || fresh.Vote(v, nil, opened.Add(time.Minute)) != nil {
		t.Fatal("the limit is not five minutes")
	}
	if next, changed := fresh.Under(strict, nil); changed || len(next.Given) != 1 {
		t.Error("an approval that was fresh when it was given no longer counts")
	}
	if next, _ := lax.Under(strict, nil); len(next.Given) != 0 {
		t.Error("an approval counts whose sign-in was not recorded")
	}
}

func TestEscalationOutlastsAnEditAndNotAnAmendment(t *testing.T) {
	rule, boss := twoLeads, member("boss", "managers")
	rule.EscalateAfter, rule.EscalateTo = 10*time.Minute, []string{"managers"}
	ballot, later := approvals.Open(rule, 0, opened), opened.Add(10*time.Minute)
	if !ballot.EscalatesAt().Equal(later) || ballot.CheckDecide(boss, nil) == nil {
		t.Fatal("it does not escalate on time")
	}
	ballot.Escalation.IsDone = true
	if !ballot.EscalatesAt().IsZero() || ballot.BeforeEscalation().CheckDecide(boss, nil) == nil {
		t.Fatal("it would escalate again, or the manager could always decide")
	}
	for by, mayDecide := range map[approvals.Author]bool{approvals.ByApprover: true, approvals.BySystem: true, approvals.ByAgent: false, approvals.ByOperator: false} {
		if next, _ := ballot.Reopen(rule, approvals.Revising{By: by}, later); (next.CheckDecide(boss, nil) == nil) != mayDecide {
			t.Errorf("after a revision by author %d, the manager may decide: %t", by, !mayDecide)
		}
	}
	rule.EscalateAfter = 20 * time.Minute
	if next, _ := ballot.Under(rule, nil); next.CheckDecide(boss, nil) == nil || !next.EscalatesAt().Equal(opened.Add(20*time.Minute)) {
		t.Errorf("under a longer wait, it is %+v", next.Escalation)
	}
}

package approvals_test

import (
	"slices"
	"testing"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/identity"
)

func TestOnlyTheAgentLowersTheCount(t *testing.T) {
	for name, c := range map[string]struct {
		was         int
		revising    approvals.Revising
		need, floor int
	}{
		"an amendment":               {2, approvals.Revising{By: approvals.ByAgent}, 0, 0},
		"an amendment after an edit": {2, approvals.Revising{By: approvals.ByAgent, Floor: 2}, 2, 2},
		"an amendment into a twin":   {2, approvals.Revising{By: approvals.ByAgent, TwinInDoubt: true}, 1, 1},
		"a changed object":           {2, approvals.Revising{By: approvals.BySystem}, 2, 0},
		"an edit":                    {2, approvals.Revising{By: approvals.ByApprover}, 2, 2},
		"send again":                 {2, approvals.Revising{By: approvals.ByOperator}, 2, 1},
		"send again, never approved": {0, approvals.Revising{By: approvals.ByOperator}, 1, 1},
	} {
		next, floor := approvals.Ballot{Need: c.was}.Reopen(approvals.Rule{Count: 0}, c.revising, opened)
		if next.Need != c.need || floor != c.floor {
			t.Errorf("%s: it needs %d with a floor of %d, want %d and %d", name, next.Need, floor, c.need, c.floor)
		}
	}
}

func TestInboxTagsAgreeWithTheCheck(t *testing.T) {
	user := lead("user", "user@example.com")
	for _, allowSelf := range []bool{false, true} {
		ballot := approvals.Open(approvals.Rule{Count: 2, From: []string{"leads"}, AllowSelf: allowSelf}, 0, opened)
		if err := ballot.Vote(approvals.Voter{Person: lead("first", "")}, &user, opened); err != nil {
			t.Fatal(err)
		}
		inAudience := func(tag string) bool { return slices.Contains(ballot.Audience(&user, nil, true), tag) }
		for _, person := range []identity.Person{{Subject: "outsider"}, user, lead("alias", "USER@example.com"), lead("first", ""), lead("second", "")} {
			inInbox := slices.ContainsFunc(approvals.GroupTags(person), inAudience) && !slices.ContainsFunc(approvals.ExclusionTags(person), inAudience)
			if err := ballot.CheckVote(approvals.Voter{Person: person}, &user, opened); inInbox != (err == nil) {
				t.Errorf("%s: in the inbox: %t; the check says %v", person.Subject, inInbox, err)
			}
		}
	}
}

package approvals_test

import (
	"testing"
	"time"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/identity"
)

func TestAnApprovalIsVoidOnceAllThatItRestsOnIsLost(t *testing.T) {
	at := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	ann := identity.Person{Subject: "ann", Email: "ann@example.com", EmailVerified: true, Groups: []string{"finance", "leads"}}
	deputy := identity.Person{Subject: "dee", Email: "dee@example.com", EmailVerified: true}
	own, covered := approvals.Approval{By: ann, At: at}, approvals.Approval{By: deputy, For: &ann, At: at}
	lost := func(person identity.Person, after time.Duration, memberships ...string) (losses []approvals.Loss) {
		for _, membership := range memberships {
			losses = append(losses, approvals.Loss{Person: person.Key(), Membership: membership, At: at.Add(after)})
		}
		return losses
	}
	for name, c := range map[string]struct {
		approval approvals.Approval
		losses   []approvals.Loss
		isVoid   bool
	}{
		"everything":                  {own, lost(ann, time.Second, ""), true},
		"both groups":                 {own, lost(ann, time.Second, "finance", "leads"), true},
		"one of two groups":           {own, lost(ann, time.Second, "finance"), false},
		"an address that is not used": {own, lost(ann, time.Second, "email:ann@example.com"), false},
		"before the approval":         {own, lost(ann, -time.Second, ""), false},
		"someone else":                {own, lost(deputy, time.Second, ""), false},
		"the giver's groups":          {covered, lost(ann, time.Second, "finance", "leads"), true},
		"the deputy's address":        {covered, lost(deputy, time.Second, "email:dee@example.com"), true},
		"a group of the deputy's":     {covered, lost(deputy, time.Second, "finance"), false},
	} {
		ballot := approvals.Ballot{Need: 1, From: []string{"finance", "leads"}, Given: []approvals.Approval{c.approval}}
		if after := ballot.WithoutLost(c.losses); after.Met() == c.isVoid {
			t.Errorf("%s: %d approvals are left", name, len(after.Given))
		}
	}
}

package approvals_test

import (
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
)

var granting = approvals.Rule{Count: 1, From: []string{"leads"}, Grant: approvals.GrantTerms{Scope: "tier", UpTo: time.Hour, Uses: 2}}

func grantBy(giver identity.Person) approvals.Delegation {
	return approvals.Delegation{ID: uuid.New(), Kind: approvals.KindGrant, Giver: giver, Scope: "tier", Uses: 2, ExpiresAt: opened.Add(time.Hour)}
}

func wantRefusal(t *testing.T, err error, why msg.Message) {
	t.Helper()
	if (err == nil) != why.IsZero() || err != nil && fault.From(err).Message.String() != why.String() {
		t.Errorf("the refusal is %v, want %q", err, why)
	}
}

func TestOnlyTheOneApproverInTheirOwnRightGivesAGrant(t *testing.T) {
	one, ann := approvals.Open(granting, 0, opened), member("ann", "leads")
	wantRefusal(t, one.CheckGrant(ann, granting.Grant, time.Hour), msg.Message{})
	wantRefusal(t, one.CheckGrant(ann, approvals.GrantTerms{}, time.Hour), msg.RuleAllowsNoGrant)
	wantRefusal(t, approvals.Open(granting, 2, opened).CheckGrant(ann, granting.Grant, time.Hour), msg.RuleAllowsNoGrant)
	wantRefusal(t, one.CheckGrant(member("deputy"), granting.Grant, time.Hour), msg.GrantNeedsOwnRight)
	for _, length := range []time.Duration{0, -time.Hour, time.Hour + 1} {
		wantRefusal(t, one.CheckGrant(ann, granting.Grant, length), msg.GrantTooLong("1h0m0s"))
	}
}

func TestAGrantApprovesOnlyWhileItIsLiveAndItsGiverCould(t *testing.T) {
	user := member("user", "leads")
	for name, spoil := range map[string]func(*approvals.Delegation){
		"":                 func(*approvals.Delegation) {},
		"expired":          func(g *approvals.Delegation) { g.ExpiresAt = opened },
		"revoked":          func(g *approvals.Delegation) { g.RevokedAt = opened },
		"used up":          func(g *approvals.Delegation) { g.Used = 2 },
		"of another tier":  func(g *approvals.Delegation) { g.Scope = "other" },
		"by a former lead": func(g *approvals.Delegation) { g.Giver.Groups = nil },
		"by the requester": func(g *approvals.Delegation) { g.Giver = user },
	} {
		ballot, grant := approvals.Open(granting, 0, opened), grantBy(member("ann", "leads"))
		spoil(&grant)
		ballot.UseGrant([]approvals.Delegation{grant}, granting, &user, opened)
		if ballot.Met() != (name == "") || ballot.IsUnseen() != ballot.Met() {
			t.Errorf("with a grant that is %q, the ballot is %+v", name, ballot)
		}
	}
}

func TestAGrantsApprovalEndsWithItsRevocationItsTierOrTheNeedForAPerson(t *testing.T) {
	ballot, grant := approvals.Open(granting, 0, opened), grantBy(member("ann", "leads"))
	otherTier, capped := granting, granting
	otherTier.Grant.Scope, capped.NeedsPerson = "other", true
	if !ballot.TakesGrant(granting, 0) || ballot.TakesGrant(granting, 1) || ballot.TakesGrant(capped, 0) {
		t.Error("it takes no grant, or takes one for a twin or past a cap")
	}
	ballot.UseGrant([]approvals.Delegation{grant}, granting, nil, opened)
	for rule, isMet := range map[*approvals.Rule]bool{&granting: true, &otherTier: false, &capped: false} {
		if next, _ := ballot.Under(*rule, nil); next.Met() != isMet {
			t.Errorf("under %+v, met is %t", rule, !isMet)
		}
	}
	if ballot.WithoutRevoked(ballot.Delegations()).Met() || !ballot.WithoutRevoked([]uuid.UUID{uuid.New()}).Met() {
		t.Error("it outlasts its revocation, or not that of another grant")
	}
	if !ballot.MustReopenFor(true) || ballot.ForPerson(opened).Met() {
		t.Error("it stands for a person")
	}
}

func TestAGrantIsHeldByOneAgentUserAndTier(t *testing.T) {
	holders := []string{
		approvals.GrantHolder("helper", nil, granting.Grant), approvals.GrantHolder("other", nil, granting.Grant),
		approvals.GrantHolder("helper", new(member("ann")), granting.Grant), approvals.GrantHolder("helper", nil, approvals.GrantTerms{Scope: "other"}),
	}
	if len(slices.Compact(slices.Sorted(slices.Values(holders)))) != len(holders) {
		t.Errorf("the holders are %q", holders)
	}
}

func TestACoverIsForSomeoneElseAndAtMostNinetyDays(t *testing.T) {
	check := func(holder string, days int) error {
		return approvals.Delegation{Giver: member("ann"), Holder: holder, ExpiresAt: opened.AddDate(0, 0, days)}.CheckCover(opened)
	}
	wantRefusal(t, check("dee@example.com", 91), msg.Message{})
	wantRefusal(t, check("dee@example.com", 92), msg.CoverTooLong(90))
	wantRefusal(t, check("dee@example.com", 0), msg.CoverEndsInPast)
	wantRefusal(t, check("ANN@example.com", 1), msg.CoverIsYou)
}

func TestACoverNeverApprovesTheDeputysOwnRequestOrTheGivers(t *testing.T) {
	ann, dee := member("ann", "leads"), member("dee")
	for _, c := range []struct {
		user               identity.Person
		allowSelf, hasVote bool
	}{{member("eve"), false, true}, {dee, false, false}, {dee, true, false}, {ann, false, false}, {ann, true, true}} {
		ballot := approvals.Open(approvals.Rule{Count: 1, From: []string{"leads"}, AllowSelf: c.allowSelf}, 0, opened)
		audience := ballot.Audience(&c.user, nil, true)
		// The inbox leaves out what excludes the deputy, or the deputy in the giver's place.
		tags := append(approvals.ExclusionTags(dee), approvals.CoverExclusionTags(dee, ann)...)
		isExcluded := slices.ContainsFunc(tags, func(tag string) bool { return slices.Contains(audience, tag) })
		if ballot.HasVote(covering(dee, ann), &c.user) != c.hasVote || isExcluded == c.hasVote {
			t.Errorf("%+v: the inbox leaves it out: %t", c, isExcluded)
		}
		if !approvals.InAudience(c.user, audience) || !approvals.InAudience(ann, audience) || approvals.InAudience(member("outsider"), audience) {
			t.Errorf("%+v: the audience is %v", c, audience)
		}
	}
}

func TestACoverStopsWhenItsGiversGroupsGoStaleUnlessAnOperatorConfirmsIt(t *testing.T) {
	day := func(n int) time.Time { return opened.AddDate(0, 0, n) }
	for name, c := range map[string]struct {
		cover    approvals.Delegation
		stopsAt  int
		isAtRisk bool
	}{
		"a configured giver":  {approvals.Delegation{}, 7, false},
		"vouched for a day":   {approvals.Delegation{VouchedUntil: day(1)}, 1, true},
		"who can be asked":    {approvals.Delegation{VouchedUntil: day(1), CanAskAgain: true}, 1, false},
		"but did not answer":  {approvals.Delegation{VouchedUntil: day(0), CanAskAgain: true}, 0, true},
		"confirmed for a bit": {approvals.Delegation{VouchedUntil: day(1), ConfirmedUntil: day(3)}, 3, true},
		"confirmed":           {approvals.Delegation{VouchedUntil: day(1), ConfirmedUntil: day(7)}, 7, false},
	} {
		c.cover.Kind, c.cover.ExpiresAt = approvals.KindCover, day(7)
		if !c.cover.StopsAt().Equal(day(c.stopsAt)) || c.cover.IsAtRisk(opened) != c.isAtRisk || c.cover.IsConfirmed() != (name == "confirmed") {
			t.Errorf("%s: it stops at %v, and at risk is %t", name, c.cover.StopsAt(), c.cover.IsAtRisk(opened))
		}
	}
}

func TestAnOperatorReleasesOnlyAWriteThatNeededNobody(t *testing.T) {
	operator := member("op", "sre")
	for count := range 2 {
		rule := approvals.Rule{Count: count, From: []string{"leads"}}
		was := approvals.Open(rule, 0, opened)
		was.Given = make([]approvals.Approval, count)
		for _, ballot := range []approvals.Ballot{was.ForRelease(operator.Groups, opened), approvals.Open(rule.ForRelease(operator.Groups), 0, opened)} {
			if ballot.Met() || ballot.ExpiresAt.IsZero() || ballot.HasVote(covering(operator), &operator) != (count == 0) {
				t.Errorf("for a rule of %d, the ballot is %+v", count, ballot)
			}
		}
	}
}

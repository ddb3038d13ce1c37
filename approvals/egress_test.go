package approvals_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/identity"
)

var (
	leadsOnly = []string{"leads"}
	// heldFreeRule is that of a held call whose tier needs nobody, and heldRule that of one whose tier needs a lead.
	heldFreeRule = approvals.Rule{From: leadsOnly}.ForEgress()
	heldRule     = approvals.Rule{Count: 1, From: leadsOnly}.ForEgress()
	hostGiver    = lead("giver", "")
)

func hostGrantFrom(giver identity.Person) approvals.Delegation {
	return approvals.Delegation{ID: uuid.New(), Kind: approvals.KindGrant, Giver: giver, ExpiresAt: opened.Add(time.Hour)}
}

func passFrom(giver identity.Person) approvals.Pass {
	return approvals.Pass{HostGrant: &approvals.Approval{By: giver, At: opened, Under: uuid.New()}}
}

func TestOnlyAnExposedCallWithoutAPassIsHeld(t *testing.T) {
	for _, c := range []struct {
		egress approvals.Egress
		want   bool
	}{
		{approvals.Egress{}, false},
		{approvals.Egress{WouldExpose: true}, false},
		{approvals.Egress{IsExposed: true}, true},
		{approvals.Egress{IsExposed: true, Pass: passFrom(hostGiver)}, false},
		{approvals.Egress{IsExposed: true, Pass: approvals.Pass{Link: &approvals.FollowedLink{}}}, false},
	} {
		if got := c.egress.IsHeld(); got != c.want {
			t.Errorf("%+v is held: %t", c.egress, got)
		}
	}
}

func TestAHeldCallNeedsAPersonAndOnlyAFreeOneMayBeApprovedByItsOwnUser(t *testing.T) {
	withGrant := approvals.GrantTerms{Scope: "tier"}
	for name, c := range map[string]struct {
		rule      approvals.Rule
		need      int
		allowSelf bool
	}{
		"a tier that needs nobody":    {approvals.Rule{}, 1, true},
		"one that a cap has exceeded": {approvals.Rule{NeedsPerson: true}, 1, false},
		"one with a grant":            {approvals.Rule{Count: 1, Grant: withGrant}, 1, false},
		"one that allows the user":    {approvals.Rule{Count: 1, AllowSelf: true}, 1, true},
		"one that needs two":          {approvals.Rule{Count: 2}, 2, false},
	} {
		held := c.rule.ForEgress()
		ballot := approvals.Open(held, 0, opened)
		if ballot.Need != c.need || ballot.AllowSelf != c.allowSelf || ballot.TakesGrant(held, 0) {
			t.Errorf("%s gives %+v, which takes a grant: %t", name, ballot, ballot.TakesGrant(held, 0))
		}
	}
}

func TestALostPassKeepsOnlyPeoplesOwnApprovals(t *testing.T) {
	now, end := opened.Add(time.Minute), opened.Add(time.Hour)
	byPerson := []approvals.Approval{{By: hostGiver}}
	byGrant := []approvals.Approval{{By: hostGiver, GrantScope: "tier"}}
	for name, c := range map[string]struct{ was, want approvals.Ballot }{
		"it needed nobody": {
			approvals.Ballot{OpenedAt: opened},
			approvals.Ballot{Need: 1, AllowSelf: true, OpenedAt: now, ExpiresAt: now.Add(24 * time.Hour)},
		},
		"a grant had approved it": {
			approvals.Ballot{Need: 1, Given: byGrant, ExpiresAt: end},
			approvals.Ballot{Need: 1, ExpiresAt: end},
		},
		"a person had": {
			approvals.Ballot{Need: 2, Given: byPerson, ExpiresAt: end},
			approvals.Ballot{Need: 2, Given: byPerson, ExpiresAt: end},
		},
	} {
		if got := c.was.ForEgress(now); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestAHostsGrantIsForOneAgentUserTargetAndHost(t *testing.T) {
	ann, bob := lead("ann", ""), lead("bob", "")
	holders := []string{
		approvals.HostHolder("helper", &ann, "web", "docs.example"),
		approvals.HostHolder("other", &ann, "web", "docs.example"),
		approvals.HostHolder("helper", &bob, "web", "docs.example"),
		approvals.HostHolder("helper", nil, "web", "docs.example"),
		approvals.HostHolder("helper", &ann, "proxy", "docs.example"),
		approvals.HostHolder("helper", &ann, "web", "docs.example:8443"),
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(holders))); len(distinct) != len(holders) {
		t.Errorf("some of %q are equal", holders)
	}
}

func TestAHostIsOfferedOnlyToOneWhoDecidesAloneAndWhereItIsOfUse(t *testing.T) {
	const host = "docs.example"
	exposed := approvals.Egress{Host: host, IsExposed: true}
	for name, c := range map[string]struct {
		need   int
		person identity.Person
		egress approvals.Egress
		want   bool
	}{
		"an exposed call":            {1, hostGiver, exposed, true},
		"one whose reply would be":   {1, hostGiver, approvals.Egress{Host: host, WouldExpose: true}, true},
		"one that follows a link":    {1, hostGiver, approvals.Egress{Host: host, IsExposed: true, Pass: approvals.Pass{Link: &approvals.FollowedLink{}}}, true},
		"one that is not exposed":    {1, hostGiver, approvals.Egress{Host: host}, false},
		"one with no host":           {1, hostGiver, approvals.Egress{IsExposed: true}, false},
		"one whose host is allowed":  {1, hostGiver, approvals.Egress{Host: host, IsExposed: true, Pass: passFrom(hostGiver)}, false},
		"one that needs two":         {2, hostGiver, exposed, false},
		"one that needs nobody":      {0, hostGiver, exposed, false},
		"someone that it went on to": {1, identity.Person{Subject: "manager", Groups: []string{"managers"}}, exposed, false},
	} {
		ballot := approvals.Ballot{Need: c.need, From: leadsOnly, Escalation: approvals.Escalation{To: []string{"managers"}, IsDone: true}}
		if got := ballot.OffersHost(c.person, c.egress); got != c.want {
			t.Errorf("%s: the host is offered: %t", name, got)
		}
	}
}

func TestAPassComesFromTheFirstLiveGrantWhoseGiverCouldApprove(t *testing.T) {
	giver := hostGiver
	giver.Groups = []string{"chess club", "leads"}
	good, later := hostGrantFrom(giver), hostGrantFrom(lead("later", ""))
	revoked, expired, outsiders := hostGrantFrom(giver), hostGrantFrom(giver), hostGrantFrom(identity.Person{Subject: "outsider"})
	revoked.RevokedAt, expired.ExpiresAt = opened, opened
	user := lead("user", "")
	bad := []approvals.Delegation{revoked, expired, outsiders, hostGrantFrom(user)}

	if pass := approvals.PassByHost(bad, heldRule, &user, opened); pass != (approvals.Pass{}) || pass.Delegations() != nil {
		t.Errorf("got a pass from %+v", pass.HostGrant)
	}
	pass := approvals.PassByHost(append(bad, good, later), heldRule, &user, opened)
	want := &approvals.Approval{By: hostGiver, At: opened, Under: good.ID}
	if !reflect.DeepEqual(pass.HostGrant, want) || !slices.Equal(pass.Delegations(), []uuid.UUID{good.ID}) {
		t.Errorf("got %+v, want %+v", pass.HostGrant, want)
	}
}

func TestAPassStandsWhileItsGiverCouldApprove(t *testing.T) {
	with := func(change func(*approvals.Rule)) approvals.Rule {
		rule := heldRule
		change(&rule)
		return rule
	}
	someone := lead("user", "")
	for name, c := range map[string]struct {
		rule approvals.Rule
		user *identity.Person
		want bool
	}{
		"the same rule":                  {heldRule, &someone, true},
		"one that needs two":             {with(func(r *approvals.Rule) { r.Count = 2 }), nil, true},
		"one that needs a fresh sign-in": {with(func(r *approvals.Rule) { r.Fresh = time.Minute }), nil, true},
		"one that asks others":           {with(func(r *approvals.Rule) { r.From = []string{"legal"} }), nil, false},
		"a giver who cannot sign in":     {with(func(r *approvals.Rule) { r.CanSignIn = func(identity.Person) bool { return false } }), nil, false},
		"the giver's own free call":      {heldFreeRule, &hostGiver, true},
		"the giver's own other call":     {heldRule, &hostGiver, false},
	} {
		if got := passFrom(hostGiver).StandsUnder(c.rule, c.user); got != c.want {
			t.Errorf("%s: it stands: %t", name, got)
		}
	}
	if !(approvals.Pass{Link: &approvals.FollowedLink{}}).StandsUnder(approvals.Rule{}, nil) {
		t.Error("a link's pass depends on the rule")
	}
}

func TestAPassEndsWithItsGrantOrItsGiversLastGroup(t *testing.T) {
	giver := hostGiver
	giver.Groups = []string{"leads", "legal"}
	pass := passFrom(giver)
	lost := func(person identity.Person, group string, after time.Duration) []approvals.Loss {
		return []approvals.Loss{{Person: person.Key(), Membership: group, At: opened.Add(after)}}
	}
	for name, c := range map[string]struct {
		revoked []uuid.UUID
		losses  []approvals.Loss
		from    []string
		want    bool
	}{
		"its grant":              {pass.Delegations(), nil, leadsOnly, true},
		"another grant":          {[]uuid.UUID{uuid.New()}, nil, leadsOnly, false},
		"the group":              {nil, lost(giver, "leads", 1), leadsOnly, true},
		"every group":            {nil, lost(giver, "", 1), giver.Groups, true},
		"one of two groups":      {nil, lost(giver, "leads", 1), giver.Groups, false},
		"a loss before the pass": {nil, lost(giver, "leads", -1), leadsOnly, false},
		"somebody else's loss":   {nil, lost(lead("other", ""), "", 1), leadsOnly, false},
	} {
		if got := pass.IsRevoked(c.revoked, c.losses, c.from); got != c.want {
			t.Errorf("%s: it is revoked: %t", name, got)
		}
		if (approvals.Pass{Link: &approvals.FollowedLink{}}).IsRevoked(c.revoked, c.losses, c.from) {
			t.Errorf("%s: a link's pass is revoked", name)
		}
	}
}

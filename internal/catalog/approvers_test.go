package catalog_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/target"
)

func TestAgentChoosesOnlyAmongThoseWhoAreApproversAnyway(t *testing.T) {
	const (
		pilot    = "people: {lead@example.com: [leads], intern@example.com: [interns]}"
		provider = "oidc: {issuer: 'https://idp.test', client_id: c}"
		named    = `"email:{{ params.team }}"`
	)
	for _, c := range []struct{ from, people, given, want string }{
		{named, pilot, "Lead@example.com", "email:lead@example.com"},
		{named, pilot, "intern@example.com", ""},
		{named, pilot, "stranger@example.com", ""},
		{named, provider, "ann@example.com", "email:ann@example.com (leads)"},
		{named, provider, "ann@example.com (interns)", ""},
		{named + `, "email:ann@example.com"`, provider, "ann@example.com", "email:ann@example.com"},
		{`"{{ params.team }}"`, provider, "leads", "leads"},
		{`"{{ params.team }}"`, provider, "interns", ""},
		{`"{{ params.team }}"`, provider, "email:ann@example.com", "email:ann@example.com (leads)"},
		{`"{{ [params][0].team }}"`, provider, "interns", ""},
		{`"{{ [params.team].map(team, team.lowerAscii()) }}"`, provider, "interns", ""},
		{`"{{ params.team == 'x' ? 'legal' : params.?team.orValue('') }}"`, provider, "interns", ""},
		{`"{{ op.operation_id }}"`, provider, "interns", ""},
		// The parameter only chooses among the rule's own words.
		{`"{{ params.team == 'eu' ? 'legal' : 'sales' }}"`, provider, "eu", "legal"},
		{`"{{ {'eu': 'legal'}[params.team] }}"`, provider, "eu", "legal"},
	} {
		compiled, err := catalog.Compile(withRefund("[{from: ["+c.from+"], escalate: {after: 1h, to: ["+c.from+"]}}]", c.people))
		if err != nil {
			t.Fatal(err)
		}
		tier, err := compiled.Tools["tool"].Call(target.Input{Params: fmt.Appendf(nil, `{"team": %q}`, c.given), OperationID: c.given}).Tier()
		if c.want == "" && err != nil && strings.Contains(err.Error(), "names nobody") {
			continue
		}
		if err != nil || strings.Join(tier.From, ", ") != c.want || strings.Join(tier.Escalate.To, ", ") != c.want {
			t.Errorf("%s with %q asks %q (%v), want %q", c.from, c.given, tier.From, err, c.want)
		}
	}
}

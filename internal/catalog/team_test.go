package catalog_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/fault"
)

// withRefund parses a tool with this approval rule, and more top-level keys.
func withRefund(approval, more string) *config.File {
	return config.Parse("test.yaml", fmt.Appendf(nil, `%s    params: {properties: {amount: {}, team: {type: string}}}
    request: {path: /t}
    approval: %s
  look: {description: A read., kind: read, target: desk, params: {}, request: {path: /t}}
roles: {approver: [leads]}
%s
`, preamble, approval, more))
}

func TestMistakesInATeamsRulesAreNamed(t *testing.T) {
	const limit = "caps: {daily: {tools: [tool], per: 1d, "
	for _, c := range []struct{ approval, more, cause string }{
		{"[]", limit + "max: -1}}", "caps.daily.max: cannot be negative"},
		{"[]", limit + "max: $500}}", "is not an amount such as 500"},
		{"[]", limit + "max: 1e9}}", "is not an amount such as 500"},
		{"[]", limit + "sum: params.amount}}", "caps.daily.max: is required"},
		{"[]", limit + "max: 5, sum: params.amont}}", `for the tool tool, params has no "amont"`},
		{"[]", limit + "max: 5, by: object.owner}}", "undeclared reference to 'object'"},
		{"[]", limit + "max: 5, when: now.getHours() > 9}}", "undeclared reference to 'now'"},
		{"[]", limit + "max: 5, then: refused}}", `did you mean "refuse"?`},
		{"[]", "caps: {daily: {tools: [look], per: 1d, max: 5}}", "look is a read"},
		{"[{count: 2, grant: {up_to: 1h}}]", "", "needs `count: 1`"},
		{"[{expires: 2h, escalate: {after: 2h, to: managers}}]", "", "must be shorter than `expires`"},
		{"[{escalate: {after: 2h}}]", "", "escalate.to: is required"},
		{"[{from: [alice@example.com]}]", "", `write "email:alice@example.com"`},
		{"[{count: 2}]", "people: {a@example.com: [leads]}", "`people` has 1 who may"},
		{"[{escalate: {after: 2h, to: manager}}]", "people: {a@example.com: [leads, managers]}", "names nobody in `people`"},
		{"[]", limit + "max: 5, sum: params.amount > 1.0}}", "is true or false, not an amount"},
		{`[{from: ["email:{{ user.email }}"]}]`, `notify: [{slack: "https://hooks.test/a", for: [leeds]}]`, `did you mean "leads"?`},
		{"[]", "people: {alice: [leads]}", "is not a mail address"},
		{"[]", "people: {a@example.com: [leads], A@example.com: []}", "is given twice"},
		{"[]", `notify: [{slack: "https://hooks.test/a", for: [leeds]}]`, `did you mean "leads"?`},
		{"[]", `notify: [{email: {smtp: "mail.test:25", from: a@example.com, to: approver}}]`, "nor the word approvers"},
		{"[]", "tests: [{tool: tool, used: {daily: 1}, expect: {approvals: 1}}]", "is not a cap on tool"},
	} {
		file := withRefund(c.approval, c.more)
		_, err := catalog.Compile(file)
		if said := fmt.Sprint(err, file.Warnings); !strings.Contains(said, c.cause) {
			t.Errorf("%s %s: got %s", c.approval, c.more, said)
		}
	}
}

func TestACapTakesAnAmountExactlyOrRefusesIt(t *testing.T) {
	c, err := catalog.Compile(withRefund("[]", "caps: {daily: {tools: ['*'], sum: params.amount, max: 1_000.50, per: 1d}}"))
	if err != nil || len(c.Tools["look"].Caps) > 0 {
		t.Fatal("a read has a cap, or: ", err)
	}
	for amount, want := range map[string]string{
		`0.1`: "0.1", `49`: "49", `1e3`: "1000", `"12345678901234567890.12"`: "12345678901234567890.12", `-0`: "0",
		`-0.01`: "", `"-1"`: "", `"1e999999999"`: "", `"1,000"`: "", `"NaN"`: "", `""`: "", `null`: "", `true`: "", `[1]`: "",
	} {
		shares, err := call(c.Tools["tool"], `{"amount": `+amount+`}`).CapShares()
		if want == "" && !fault.Is(err, fault.InvalidArguments) || want != "" && (err != nil || shares[0].Amount.String() != want) {
			t.Errorf("%s gives %v (%v)", amount, shares, err)
		}
	}
	if _, err := call(c.Tools["tool"], `{}`).CapShares(); !fault.Is(err, fault.Forbidden) {
		t.Errorf("a call without the amount gives %v", err)
	}
}

package recipes_test

import (
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func wantPhrases(t *testing.T, output string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), phrase) {
			t.Errorf("missing %q in:\n%s", phrase, output)
		}
	}
}

func TestCheckReportsEveryErrorAtOnceWithLineAndSuggestion(t *testing.T) {
	t.Parallel()
	sys := harness.New(t, `agents:
  helper: {tools: [open_tiket]}
tools:
  open_ticket:
    description: Open.
    target: helpdsk
    params: {type: object, properties: {title: {type: string, maxLenght: 5}}}
    alow: true
    request: {method: POTS, path: /t, json: {title: "{{ params.titel }}"}}
`)
	wantPhrases(t, sys.Command("check").Fails(),
		`countersign.yaml:2: agents.helper.tools[0]: no tool is named "open_tiket"; did you mean "open_ticket"?`,
		`countersign.yaml:6: tools.open_ticket.target: no target is named "helpdsk"; did you mean "helpdesk"?`,
		`countersign.yaml:7: tools.open_ticket.params.properties.title.maxLenght`, `did you mean "maxLength"?`,
		`countersign.yaml:8: tools.open_ticket.alow: unknown key; did you mean "allow"?`,
		`countersign.yaml:9: tools.open_ticket.request.method`, `did you mean "POST"?`, `did you mean "title"?`)
}

func TestCheckWarnsOfWeakRecoveryContracts(t *testing.T) {
	t.Parallel()
	sys := harness.New(t, `tools:
  bare: {description: A., target: helpdesk, params: {type: object}, request: {path: /t}}
  brief: {description: B., target: helpdesk, params: {type: object}, request: {path: /t}, idempotency: {retention: 5m}}
  blind: {description: C., target: helpdesk, params: {type: object}, request: {path: /t}, lookup: {request: {path: /t}, match: item.ref == op.marker}}
  sound: {description: D., target: helpdesk, params: {type: object}, request: {path: /t}, idempotency: {retention: 1d}}
`)
	check := sys.Command("check")
	wantPhrases(t, check.Succeeds(), "is valid: 4 tools")
	wantPhrases(t, check.Log(), "yaml:2: tools.bare: cannot recover by itself", "yaml:3: tools.brief.idempotency.retention: is too short",
		"yaml:4: tools.blind.lookup.match: looks for op.marker, which the request never sends")
	if warnings := strings.Count(check.Log(), "warning:"); warnings != 3 {
		t.Errorf("%d warnings:\n%s", warnings, check.Log())
	}
}

func TestCheckWarnsOfADotInAToolsName(t *testing.T) {
	t.Parallel()
	sys := harness.New(t, `tools:
  tickets.get: {description: A., kind: read, target: helpdesk, params: {type: object}, request: {path: /t}}
`)
	check := sys.Command("check")
	check.Succeeds()
	wantPhrases(t, check.Log(), "yaml:2: tools.tickets.get: has a dot in its name")
}

func TestCheckShowsEachVerdictAndTheRequestAndWritesNothing(t *testing.T) {
	t.Parallel()
	sys := harness.New(t, `agents: {helper: {tools: [close]}, other: {}}
tools:
  close:
    description: Close.
    target: helpdesk
    params: {type: object, required: [id], properties: {id: {type: integer}}}
    allow: user != null && "staff" in user.groups
    object: {request: {path: "/tickets/{{ params.id }}"}, version: object.status}
    show: {Title: "{{ object.title }}", Queue: "{{ object.queue }}"}
    approval:
      - {when: object.queue == "it", count: 0}
      - {when: object.queue == "hr", count: 2}
    request: {method: patch, path: "/tickets/{{ params.id }}", json: {status: closed}}
`)
	sys.Target.Seed(harness.Params{"title": "Leave", "queue": "hr"})
	staff := `{"sub": "a", "groups": ["staff"]}`

	passed := sys.Command("check", "close", "--params", `{"id": 1}`, "--user", staff).Succeeds()
	wantPhrases(t, passed, "pass tool list pass parameter schema pass allow", `pass bound object version "open"`,
		`line 12 matches (object.queue == "hr"): 2 approvals from approvers`, "Title: Leave Queue: hr",
		"PATCH "+sys.Target.URL+`/tickets/1 Content-Type: application/json {"status":"closed"}`)
	if strings.Contains(passed, harness.TargetToken) {
		t.Error("the target's credential was printed")
	}
	for want, args := range map[string][]string{
		"FAIL allow":            {"--params", `{"id": 1}`, "--user", "someone@example.com"},
		"FAIL tool list":        {"--params", `{"id": 1}`, "--agent", "other"},
		"FAIL parameter schema": {"--params", `{"id": "1"}`},
		"FAIL bound object":     {"--params", `{"id": 9}`, "--user", staff},
	} {
		refused := sys.Command(append([]string{"check", "close"}, args...)...)
		refused.Fails()
		wantPhrases(t, refused.Stdout(), want)
	}
	sys.Target.Expect(0, 1)
}

func TestCheckWarnsOfWhatWouldSilentlyComeOutWrong(t *testing.T) {
	t.Parallel()
	sys := harness.New(t, `agents: {helper: {tools: [close]}}
tools:
  close:
    description: Close.
    target: helpdesk
    params: {type: object, properties: {id: {type: integer}}}
    object: {request: {path: /tickets/1}, version: object.status}
    summary: "{{ object.name }}"
    show: {Total: "{{ object.totl }}"}
    request: {path: /tickets, json: {shop: "${SHOP}", ref: op.marker, event: user.created, kind: item}}
    result: item.id
    idempotency: {retention: 1d}
`)
	sys.Target.Seed(harness.Params{"title": "Leave"})
	check := sys.Command("check", "close")
	check.Succeeds()
	wantPhrases(t, check.Log(), "yaml:10: tools.close.request.json.shop: ${SHOP} stays as it is", `write "{{ op.marker }}"`,
		`yaml:11: tools.close.result: is the plain text "item.id"`, "summary: `object.name`: no such key", "show.Total: `object.totl`: no such key")
	if warnings := strings.Count(check.Log(), "warning:"); warnings != 5 {
		t.Errorf("%d warnings:\n%s", warnings, check.Log())
	}
}

func TestCheckListsTheWaysOutAndStillSucceeds(t *testing.T) {
	t.Parallel()
	config := `agents: {helper: {tools: ["*"]}, other: {tools: ["*"]}, reader: {tools: [list1]}}
tools:
  list1: &read {description: A., kind: read, target: helpdesk, params: {type: object}, request: {path: /t}}
  fetch: {<<: *read, labels: [untrusted, egress]}
`
	for _, number := range "234567" {
		config += "  list" + string(number) + ": *read\n"
	}
	output := harness.New(t, config).Command("check").Succeeds()
	wantPhrases(t, output, "3 agents. Tools that helper, other can call with no approval, or under a grant:",
		"none of the agent's tools is `private`: fetch. Label the tools", "list1, list2, list3, list4, list5 and 2 more. Give each")
	if strings.Contains(output, "reader") {
		t.Errorf("an agent with no way out is named:\n%s", output)
	}
}

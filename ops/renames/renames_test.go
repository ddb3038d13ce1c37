package renames

import (
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/catalog"
)

const first = `
agents: {helper: {tools: ["*"]}}
targets:
  billing: {url: "https://billing.test"}
  desk: {url: "https://desk.test"}
x-tool: &tool {description: Do it., params: {type: object, properties: {order: {type: string}, amount: {type: number}}}}
tools:
  refund: {<<: *tool, target: billing, once: "order {{ params.order }}", request: {path: /refunds}}
  refund_fee: {<<: *tool, target: billing, request: {path: /fees}}
  mail: {<<: *tool, target: desk, resource: "box/{{ params.order }}", once: "{{ resource }}", request: {path: "/mails/{{ op.marker }}"}}
caps:
  mails: {tools: ["*"], by: resource, max: 5, per: 1h}
  daily: {tools: ["refund*"], sum: params.amount, by: agent.name, max: 500, per: 24h}
  hard: {tools: [refund_fee], sum: params.amount, by: agent.name, max: 900, per: 24h, then: refuse}
`

func outline(t *testing.T, before Outline, edits ...string) Outline {
	t.Helper()
	c, err := catalog.Parse("c.yaml", []byte(strings.NewReplacer(edits...).Replace(first)))
	if err != nil {
		t.Fatal(err)
	}
	return Follow(before, OutlineOf(c))
}

func TestStateFollowsTheThingOrTheChangeIsARisk(t *testing.T) {
	for name, c := range map[string]struct {
		edits []string
		// stored has pairs of a name and the name under which its state must be stored.
		stored []string
		risks  []State
	}{
		"nothing":                     {stored: []string{"billing", "billing", "daily", "daily"}},
		"a target's name":             {edits: []string{"billing:", "pay:", "target: billing", "target: pay"}, stored: []string{"pay", "billing"}},
		"a target's address":          {edits: []string{"billing.test", "billing.test/v2"}, stored: []string{"billing", "billing"}},
		"a target's name and address": {edits: []string{"billing", "pay"}, risks: []State{HeldKeys, Pause}},
		"two targets swap names": {
			edits:  []string{"billing:", "desk:", "desk:", "billing:", "target: billing", "target: desk", "target: desk", "target: billing"},
			stored: []string{"desk", "billing", "billing", "desk"},
		},
		"a tool's target":       {edits: []string{"billing, once", "desk, once"}, risks: []State{HeldKeys}},
		"a key's spaces":        {edits: []string{"{{ params.order }}", "{{(params.order)}}"}},
		"a key's wording":       {edits: []string{`"order {{`, `"order-{{`}, risks: []State{HeldKeys}},
		"a key is removed":      {edits: []string{`once: "order {{ params.order }}", `, ""}},
		"a tool's name":         {edits: []string{"  refund:", "  refund_order:"}, stored: []string{"refund_order", "refund"}},
		"a tool's name and key": {edits: []string{"  refund:", "  refund_order:", `"order {{`, `"o {{`}, risks: []State{HeldKeys}},
		"a tool leaves a cap":   {edits: []string{"  refund:", "  pay_back:"}, risks: []State{Certain}},
		"a cap's name and max":  {edits: []string{"daily:", "each_day:", "max: 500", "max: 600"}, stored: []string{"each_day", "daily"}},
		"two caps swap names":   {edits: []string{"daily:", "hard:", "hard:", "daily:"}, stored: []string{"hard", "daily", "daily", "hard"}},
		"a cap's by":            {edits: []string{"agent.name, max: 500", "params.order, max: 500"}, stored: []string{"daily", "daily#2"}, risks: []State{Totals}},
		"a cap is removed":      {edits: []string{"  hard:", "  #"}},
		"an agent's name":       {edits: []string{"helper", "assistant"}, risks: []State{Pause, AgentTotals, RecentWrites, HeldKeys}},
		"a cap's name and max, beside a new cap": {
			edits:  []string{"  daily:", "  a_month: {tools: [refund], sum: params.amount, by: agent.name, max: 9000, per: 30d}\n  each_day:", "max: 500", "max: 600"},
			stored: []string{"each_day", "daily", "a_month", "a_month"},
		},
		"a cap's name, when two could be it": {
			edits: []string{"  daily:", "  a: {tools: [refund], sum: params.amount, by: agent.name, max: 1, per: 24h}\n  b:", "max: 500", "max: 600"},
			risks: []State{Totals},
		},
		"a target's name, beside a new one at its address": {
			edits:  []string{"  desk: {", "  a_desk: {url: \"https://desk.test\"}\n  b_desk: {", "target: desk", "target: b_desk"},
			stored: []string{"b_desk", "desk", "a_desk", "a_desk"},
		},
		"a tool's name and spaces":             {edits: []string{"  mail:", "  send:", "{{ op.marker }}", "{{op.marker}}"}, stored: []string{"send", "mail"}},
		"a tool's name and request":            {edits: []string{"  mail:", "  send:", "/mails", "/messages"}, risks: []State{UnknownWrites}},
		"a resource that a key and a cap read": {edits: []string{"box/", "mailbox/"}, risks: []State{HeldKeys, Totals}},
	} {
		before := outline(t, Outline{})
		next := outline(t, before, c.edits...)
		for pair := range slices.Chunk(c.stored, 2) {
			if got := storedNames(slices.Concat(next.Targets, next.Tools, next.Caps))[pair[0]]; got != pair[1] {
				t.Errorf("%s: %s is stored as %s, want %s", name, pair[0], got, pair[1])
			}
		}
		var states []State
		for _, risk := range Risks(before, next) {
			states = append(states, risk.State)
		}
		if !slices.Equal(states, c.risks) {
			t.Errorf("%s: the risks are %+v, want those of %v", name, Risks(before, next), c.risks)
		}
		if again := outline(t, next, c.edits...); len(Risks(next, again)) > 0 || len(again.Caps) != len(next.Caps) {
			t.Errorf("%s: a second replica makes %+v of it", name, again)
		}
	}
}

func TestCapThatComesBackUnderAnotherNameHasItsTotals(t *testing.T) {
	without := outline(t, outline(t, Outline{}), "  hard:", "  #")
	if got := storedNames(outline(t, without, "hard:", "ceiling:").Caps)["ceiling"]; got != "hard" {
		t.Errorf("it is stored as %s", got)
	}
}

func TestRewordingAfterARenameStillFindsTheKeysOfTheOldName(t *testing.T) {
	renamed := outline(t, outline(t, Outline{}), "  refund:", "  refund_order:")
	risks := Risks(renamed, outline(t, renamed, "  refund:", "  refund_order:", `"order {{`, `"o {{`))
	if len(risks) != 1 || !slices.Contains(risks[0].Names, "refund") {
		t.Errorf("the risks are %+v", risks)
	}
}

package agents_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/expect"
	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
)

func TestToolOffTheAgentsListLooksLikeNoTool(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	events := sys.CountEvents()

	for _, tool := range []string{"close_ticket", "no_such_tool"} {
		agent.Submit("op-1", tool, harness.Params{"id": 1}).WantProblem(http.StatusForbidden, "unknown_tool")
	}

	expect.NothingStored(t, sys, agent)
	if sys.CountEvents() == events {
		t.Error("the refusals left no event")
	}
}

func TestBadParametersAreRefusedWithAPointer(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	for name, tc := range map[string]struct{ params, names string }{
		"null":          {`{"queue": "it", "title": null}`, `"/title"`},
		"empty":         {`{"queue": "it", "title": ""}`, `"/title"`},
		"too long":      {`{"queue": "it", "title": "` + strings.Repeat("x", 121) + `"}`, `"/title"`},
		"wrong type":    {`{"queue": "it", "title": "A", "priority": "2"}`, `"/priority"`},
		"a fraction":    {`{"queue": "it", "title": "A", "priority": 1.5}`, `"/priority"`},
		"out of range":  {`{"queue": "it", "title": "A", "priority": 5}`, `"/priority"`},
		"missing":       {`{"queue": "it"}`, "title"},
		"self-approved": {`{"queue": "it", "title": "A", "approved": true}`, "approved"},
		"an identity":   {`{"queue": "it", "title": "A", "user_id": "root"}`, "user_id"},
	} {
		t.Run(name, func(t *testing.T) {
			reply := agent.In(t).Post(intentWith(tc.params)).WantProblem(http.StatusUnprocessableEntity, "invalid_arguments")
			if !strings.Contains(reply.Body, tc.names) {
				t.Errorf("the problem does not name %s: %s", tc.names, reply)
			}
		})
	}
	expect.NothingStored(t, sys, agent)
	agent.Create("op-1", "create_ticket", helpdesk.Ticket("it", "A refusal does not take the ID"))
}

func TestResourceOutsideAllowIsForbidden(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	agent.Submit("op-1", "create_ticket", helpdesk.Ticket("finance", "Printer")).WantProblem(http.StatusForbidden, "forbidden")
	expect.NothingStored(t, sys, agent)
}

func TestAllowThatCannotBeEvaluatedRefuses(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, harness.Edit(helpdesk.Config, `params.queue in ["it", "hr", "facilities"]`, "params.priority > 1"))
	agent := sys.Agent("helper")
	agent.Submit("op-1", "create_ticket", helpdesk.Ticket("facilities", "No priority")).WantProblem(http.StatusForbidden, "forbidden")
	expect.NothingStored(t, sys, agent)
}

func TestMalformedSubmissionsAreInvalidRequests(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	good := intentWith(`{"queue": "facilities", "title": "A"}`)
	with := func(old, replacement string) string { return strings.Replace(good, old, replacement, 1) }
	for name, body := range map[string]string{
		"empty":               "",
		"cut off":             good[:len(good)-1],
		"two documents":       good + good,
		"an array":            "[" + good + "]",
		"unknown field":       with(`"tool"`, `"approved": true, "tool"`),
		"field in upper case": with(`"tool"`, `"Tool"`),
		"duplicate field":     with(`"tool"`, `"tool": "get_ticket", "tool"`),
		"duplicate parameter": with(`"title"`, `"title": "B", "title"`),
		"bad UTF-8":           with(`"A"`, "\"\xff\""),
		"lone surrogate":      with(`"A"`, `"\ud800"`),
		"NUL in a parameter":  with(`"A"`, `"\u0000"`),
		"NUL in the reason":   with(`"tool"`, `"reason": "\u0000", "tool"`),
		"inexact integer":     with(`"title"`, `"priority": 9007199254740993, "title"`),
		"overflowing number":  with(`"title"`, `"priority": 1e400, "title"`),
		"bad repeat_of":       with(`"operation_id": "op-1"`, `"repeat_of": "a/b"`),
		"ID with a slash":     with("op-1", "op/1"),
		"ID of two dots":      with("op-1", ".."),
		"run of one dot":      with(`"tool"`, `"run": ".", "tool"`),
		"run of two dots":     with(`"tool"`, `"run": "..", "tool"`),
		"ID of 129 letters":   with("op-1", strings.Repeat("x", 129)),
	} {
		t.Run(name, func(t *testing.T) { agent.In(t).Post(body).WantProblem(http.StatusBadRequest, "invalid_request") })
	}
	expect.NothingStored(t, sys, agent)
	agent.Post(with("op-1", strings.Repeat("aZ9_.:-x", 16))).Want(http.StatusCreated)
}

func TestIDsAsFrameworksMakeThemWorkInBodiesAndPaths(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	approver := sys.SignIn(harness.Approver)
	for _, id := range []string{"call_Qm3x|fc_0a1b", "functions.create_ticket:0", "ann+it@example.com", "q8~Zw+A==", "..."} {
		created := agent.Post(harness.Params{"operation_id": id, "run": id, "tool": "create_ticket", "params": helpdesk.Ticket("it", id)}).Want(http.StatusCreated)
		agent.Do(http.MethodGet, created.Header.Get("Location"), nil).Want(http.StatusOK)
		for _, spelling := range []string{id, url.QueryEscape(id)} {
			if got := agent.Get(spelling).OperationID; got != id {
				t.Errorf("%s names %s", spelling, got)
			}
			agent.Do(http.MethodGet, "/v1/runs/"+spelling, nil).Want(http.StatusOK)
		}
		approver.Get("/runs/helper/" + url.PathEscape(id)).Want(http.StatusOK)
		agent.Cancel(url.QueryEscape(id)).Want(http.StatusOK)
	}
	sys.Target.ExpectUntouched()
}

const generatedSchemaConfig = `
agents:
  helper: {tools: [order]}
tools:
  order:
    description: Order.
    target: helpdesk
    approval: [{count: 0}]
    request: {method: POST, path: /tickets, json: "{{ params }}"}
    params:
      $schema: "http://json-schema.org/draft-07/schema#"
      definitions: {Count: {type: integer}}
      properties:
        owner: {anyOf: [{type: object, properties: {name: {type: string}}}, {type: "null"}]}
        count: {$ref: "#/definitions/Count", maximum: 5}
        price: {type: string, pattern: '^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$'}
        note: {type: string, nullable: true, example: Urgent}
        tags: {type: array, items: {type: string}}
`

func TestGeneratedSchemaIsLoadedAndEnforced(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, generatedSchemaConfig)
	agent := sys.Agent("helper")
	for _, params := range []harness.Params{{"owner": harness.Params{"name": "Ann", "is_admin": true}}, {"count": 6}, {"count": nil}, {"price": "+."}} {
		agent.Submit("op-1", "order", params).WantProblem(http.StatusUnprocessableEntity, "invalid_arguments")
	}
	agent.Create("op-1", "order", harness.Params{"owner": nil, "count": 5, "price": "12.50", "note": nil})
	agent.Await("op-1", "succeeded")
	sys.Target.Expect(1, 1)
}

func intentWith(params string) string {
	return `{"operation_id": "op-1", "tool": "create_ticket", "params": ` + params + `}`
}

func TestSlipsInTheAddressOrTheKeyAreNamed(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, helpdesk.Config)
	agent := sys.Agent("helper")
	for want, reply := range map[string]*harness.Reply{
		"two slashes":          agent.Do(http.MethodGet, "//v1/tools", nil).WantProblem(http.StatusNotFound, "not_found"),
		"that operation_id":    agent.Fetch("absent").WantProblem(http.StatusNotFound, "not_found"),
		"Send the agent's key": agent.With("Authorization", "Bearer ").Fetch("absent").WantProblem(http.StatusUnauthorized, "unauthenticated"),
	} {
		if !strings.Contains(reply.String(), want) {
			t.Errorf("want %q in %s", want, reply)
		}
	}
}

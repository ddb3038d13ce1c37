package recovery_test

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/expect"
	"github.com/countersign/countersign/e2e/internal/faulty"
	"github.com/countersign/countersign/e2e/internal/harness"
)

const echoConfig = `
targets:
  helpdesk: {url: "${TARGET_URL}", headers: {Authorization: "Bearer ${TARGET_TOKEN}"}, quiet: 1h}
agents:
  helper: {tools: [open, close, read]}
tools:
  open:
    description: Open a ticket.
    target: helpdesk
    params: {properties: {title: {type: string}}}
    approval: [{count: 0}]
    request: {path: /tickets, json: "{{ params }}"}
    outcomes: [{when: response.status == 400, is: refused, message: "It said {{ response.headers['x-echo'] }}"}]
    lookup: {request: {path: /tickets}, match: has(item.echo)}
    budget: {backoff: 100ms}
  close:
    description: Close a ticket.
    summary: "Close {{ object.echo }}"
    target: helpdesk
    params: {properties: {force: {type: boolean}, copy: {type: boolean}}}
    object: {request: {path: /tickets/1}, version: 'response.headers["x-echo"]'}
    show: {Echo: "{{ object.echo }}"}
    require: [{check: params.force, message: "It holds {{ object.echo }}"}]
    request: {method: PATCH, path: /tickets/1, json: {was: "{{ params.?copy.optMap(c, object.echo) }}"}}
  read:
    description: Read the tickets.
    kind: read
    target: helpdesk
    params: {type: object}
    request: {path: /tickets}
`

// echoedSecret is spelled differently by each encoding. Its start survives all but base64.
const (
	echoedSecretStart = "k9Zq7Lw2Xv"
	echoedSecret      = echoedSecretStart + `/+"Tr4\mB8=`
)

// echoCredential answers with the request's credential in every encoding that is promised to be redacted.
func echoCredential(status int) harness.Fault {
	return func(x *harness.Exchange) {
		header := x.Request.Header.Get("Authorization")
		token := strings.TrimPrefix(header, "Bearer ")
		quoted, _ := json.Marshal(token)
		body, _ := json.Marshal(harness.Params{"echo": header, token: []string{
			url.QueryEscape(token), html.EscapeString(token), string(quoted),
			base64.StdEncoding.EncodeToString([]byte(token)), base64.StdEncoding.EncodeToString([]byte(header)),
		}})
		harness.Respond(status, string(body), "X-Echo", header)(x)
	}
}

func TestUntrustedEchoOfACredentialIsKeptNowhere(t *testing.T) {
	t.Parallel()
	sys := harness.New(t, echoConfig)
	sys.Env["TARGET_TOKEN"] = echoedSecret
	sys.Serve()
	agent, operator := sys.Agent("helper"), sys.SignIn(harness.Operator)
	sys.Target.Always(harness.IsRead, echoCredential(http.StatusOK))

	var operations []harness.Operation
	run := func(id, tool string, params harness.Params, state string) {
		agent.Create(id, tool, params)
		operations = append(operations, agent.Await(id, state))
	}
	sys.Target.OnWrite(echoCredential(http.StatusCreated), echoCredential(http.StatusBadRequest), echoCredential(http.StatusBadGateway))
	run("applied", "open", harness.Params{"title": "a"}, "succeeded")
	run("refused", "open", harness.Params{"title": "b"}, "failed")
	sys.Target.OnRead(echoCredential(http.StatusInternalServerError))
	run("looked-up", "open", harness.Params{"title": "c"}, "succeeded")
	run("read", "read", harness.Params{}, "succeeded")
	run("bound", "close", harness.Params{"force": true}, "pending")

	seen := map[string]string{
		"a failed condition": agent.Submit("unmet", "close", harness.Params{"force": false}).WantProblem(http.StatusUnprocessableEntity, "condition_failed").Body,
		"a refused copy":     agent.Submit("copy", "close", harness.Params{"force": true, "copy": true}).WantProblem(http.StatusUnprocessableEntity, "condition_failed").Body,
		"the API's list":     agent.Do(http.MethodGet, "/v1/operations", nil).Want(http.StatusOK).Body,
		"the API's tools":    agent.Do(http.MethodGet, "/v1/tools", nil).Want(http.StatusOK).Body,
	}
	for _, op := range operations {
		seen["the page of "+op.OperationID] = operator.Open(op).WantText("[redacted]").Body
	}
	for _, path := range []string{"/", "/operations", "/tools", "/targets"} {
		seen[path] = operator.Get(path).Want(http.StatusOK).Body
	}
	sys.Replica.Stop()
	seen["the log"] = sys.Replica.Log() + sys.Replica.Stdout()

	encode := base64.StdEncoding.EncodeToString
	for _, secret := range []string{
		echoedSecretStart, encode([]byte(echoedSecret))[:12], encode([]byte("Bearer " + echoedSecret))[12:24], agent.Key, harness.ClientSecret,
	} {
		for place, text := range seen {
			if strings.Contains(text, secret) {
				t.Errorf("%s holds %q", place, secret)
			}
		}
		if sys.Stores(secret) {
			t.Errorf("the database holds %q", secret)
		}
	}
	if got := sys.Target.Writes()[0].Header.Get("Authorization"); got != "Bearer "+echoedSecret {
		t.Errorf("the target was sent %q, so it had nothing to echo", got)
	}
}

func TestRedactionOfAnObjectsFieldMisleadsNoRuleAndNoLookup(t *testing.T) {
	t.Parallel()
	sys := harness.New(t, `
targets:
  helpdesk: {url: "${TARGET_URL}", headers: {Authorization: "Bearer ${TARGET_TOKEN}", X-Api-Key: "${STAGE}"}, timeout: 2s, quiet: 1s}
agents:
  helper: {tools: [restart]}
tools:
  restart:
    description: Restart a service.
    target: helpdesk
    params: {type: object}
    object: {request: {path: /tickets/1}, version: object.title}
    require: [{check: object.stage == "stage-42"}]
    approval: [{when: object.stage == "stage-42", count: 1}, {count: 0}]
    request: {path: /tickets, json: {stage: stage-42, ref: "{{ op.marker }}"}}
    lookup: {request: {path: /tickets}, items: response.json, match: 'item.stage == object.stage && item.?ref.orValue("") == op.marker', conclusive: true}
    budget: {backoff: 100ms}
`)
	sys.Env["STAGE"] = "stage-42"
	r := faulty.Serve(t, sys)
	sys.Target.Seed(harness.Params{"title": "db", "stage": "stage-42"})
	op := r.Helper.Create("op-1", "restart", harness.Params{})
	expect.Standing(t, op, "pending", 1, 0, 1)

	sys.Target.OnWrite(harness.StoreThenDrop)
	sys.SignIn(harness.Approver).Approve(op)
	r.AwaitOperator(op).WantText("the lookup needs object.stage, which was redacted")
	sys.Target.Expect(1, 2)
}

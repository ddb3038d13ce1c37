package egress_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestEgressNeedsAPersonOnlyAfterBothKindsOfReply(t *testing.T) {
	t.Parallel()
	w := start(t, tools)
	w.goes(w.agent, "fetch", at(news))
	w.goes(w.agent, "fetch", at("https://a.example/"))
	w.goes(w.agent, "read_file", harness.Params{})
	held := w.waits(w.agent, "fetch", at(leak))
	w.goes(w.agent, "read_file", harness.Params{})
	w.goes(w.Agent("other"), "fetch", at("https://b.example/"))
	w.goes(w.agent.For(w.UserToken(harness.Requester)), "fetch", at("https://c.example/"))

	if !strings.Contains(held.Next.Message, "could send private data out") {
		t.Errorf("the agent is told: %s", held.Next.Message)
	}
	w.approver.Open(held).WantText(warning, "outside text from fetch, and private data from read_file", "This goes to evil.example.")
	w.approver.Get("/").WantText("Could send data out")
	w.wantReached("https://a.example/", "https://b.example/", "https://c.example/")
	w.approver.Approve(held)
	w.agent.Await(held.OperationID, "succeeded")
	w.wantReached("https://a.example/", "https://b.example/", "https://c.example/", leak)
}

func TestAnOrdinaryGrantDoesNotCoverIt(t *testing.T) {
	t.Parallel()
	w := start(t, tools)
	mail := func(to string) harness.Params { return harness.Params{"to": to, "text": "Hello"} }
	first := w.waits(w.agent, "mail", mail("a@example.com"))
	w.approver.Act(first, "approve", "grant", "1h").Want(http.StatusSeeOther)
	w.agent.Await(first.OperationID, "succeeded")
	w.goes(w.agent, "mail", mail("b@example.com"))
	w.readBoth(w.agent)

	page := w.approver.Open(w.waits(w.agent, "mail", mail("boss@evil.example"))).WantText(warning)

	if page.Has("[name=allow_host]") {
		t.Error("a mail has no host to allow")
	}
	w.wantReached("a@example.com", "b@example.com")
}

func TestAToolThatIsPrivateItselfNeedsOnlyOutsideText(t *testing.T) {
	t.Parallel()
	w := start(t, tools+"refine: {post: {labels: [private, egress], approval: {count: 0}}}")
	w.goes(w.agent, "fetch", at(news))
	w.approver.Open(w.waits(w.agent, "post", at(leak))).WantText(warning, "post can reach private data")
	w.wantReached()
}

func TestTheTrailOutlastsRunsReplicasAndRetention(t *testing.T) {
	t.Parallel()
	w := start(t, tools+`refine: {"*": {retain: 1s}}`)
	second := w.agent.On(w.AddReplica())
	harness.AtOnce(2, func(i int) harness.Operation {
		if i == 0 {
			return w.goes(second, "read_file", harness.Params{}, "run", "one")
		}
		return w.goes(w.agent, "fetch", at(news), "run", "one")
	})
	w.Advance(time.Minute)
	harness.Eventually(t, "the replies to be erased", func() bool { return w.Count("SELECT count(*) FROM history WHERE erased") == 2 })

	w.approver.Open(w.waits(second, "fetch", at(leak), "run", "two")).WantText(warning, "from read_file")
	w.waits(w.agent, "fetch", at(leak+"1"))
	w.waits(w.agent.For(w.UserToken(harness.Requester)), "fetch", at(leak+"2"), "run", "one")
	w.wantReached()
}

func TestOnlyARunRemembersPastTheHour(t *testing.T) {
	t.Parallel()
	w := start(t, harness.Edit(tools, `helper: {tools: ["*"]}`, `helper: {tools: ["*"], limits: {run_deadline: 24h}}`))
	w.readBoth(w.agent, "run", "long")
	w.Advance(59 * time.Minute)
	held := w.waits(w.agent, "fetch", at(leak))
	w.Advance(3 * time.Minute)

	w.goes(w.agent, "fetch", at("https://a.example/"))
	w.waits(w.agent, "fetch", at(leak+"1"), "run", "long")
	if amended := w.agent.Amend(held.OperationID, held.Digest, at(leak+"2")).Operation(); amended.State != "pending" {
		t.Errorf("an amendment has outlasted the wait: it is %s", amended.State)
	}
	w.wantReached("https://a.example/")
}

func TestAnOldReplyThatIsReadAgainJoinsTheTrail(t *testing.T) {
	t.Parallel()
	w := start(t, tools)
	old := w.goes(w.agent, "read_file", harness.Params{}, "operation_id", "old")
	for name, readAgain := range map[string]func(){
		"get":    func() { w.agent.Get(old.OperationID) },
		"list":   func() { w.agent.List("tool=read_file") },
		"replay": func() { ask(w.agent, "read_file", harness.Params{}, "operation_id", "old") },
	} {
		w.Advance(2 * time.Hour)
		w.goes(w.agent, "fetch", at(news))
		w.goes(w.agent, "fetch", at(news))
		readAgain()
		w.waits(w.agent, "fetch", at(leak+name))
	}
	w.wantReached()
}

func TestItIsCheckedAgainBeforeTheSend(t *testing.T) {
	t.Parallel()
	w := start(t, tools)
	w.goes(w.agent, "fetch", at(news))
	operator := w.SignIn(harness.Operator)
	operator.Get("/targets").FormAt(`form[action$="/targets/web/pause"]`).Submit().Want(http.StatusSeeOther)
	queued := ask(w.agent, "fetch", at(leak)).Operation()
	w.goes(w.agent, "read_file", harness.Params{})
	operator.Get("/targets").FormAt(`form[action$="/targets/web/resume"]`).Submit().Want(http.StatusSeeOther)

	held := w.agent.Await(queued.OperationID, "pending")

	w.approver.Open(held).WantText(warning, "Its agent has now read both outside text and private data.")
	w.wantReached()
}

func TestAfterARestoreEveryTrailCountsAsHavingBoth(t *testing.T) {
	t.Parallel()
	w := start(t, tools)
	w.Replica.Kill()
	w.Command("serve", "--restored").AwaitReady(w.URL)

	w.SignIn(harness.Approver).Open(w.waits(w.agent, "fetch", at(leak))).WantText(warning, "may have forgotten what the agent has read")
	w.goes(w.agent, "read_file", harness.Params{})
	w.wantReached()
}

func TestAskingAgainForAWaitingReadIsAPoll(t *testing.T) {
	t.Parallel()
	w := start(t, tools)
	second := w.agent.On(w.AddReplica())
	w.readBoth(w.agent)
	asked := harness.AtOnce(8, func(i int) harness.Operation {
		return w.waits([]*harness.Agent{w.agent, second}[i%2], "fetch", at(leak))
	})
	if n := w.CountOperations("pending"); n != 1 {
		t.Fatalf("%d reads wait", n)
	}
	w.approver.Approve(asked[0])
	harness.Eventually(t, "the read", func() bool { return w.CountOperations("succeeded") == 3 })

	if polled := ask(second, "fetch", at(leak)).Operation(); polled.ID != asked[0].ID || polled.Result == nil || strings.Contains(polled.Next.Message, "repeat_of") {
		t.Errorf("the poll gave %+v", polled)
	}
	again := w.waits(w.agent, "fetch", at(leak)) // It has had its answer, so this is another read.
	w.approver.Reject(again, "No.")
	if polled := ask(w.agent, "fetch", at(leak)).Operation(); polled.ID != again.ID || polled.State != "rejected" {
		t.Errorf("after a rejection, the poll gave %+v", polled)
	}
	w.wantReached(leak)
}

func TestNoEgressCallMayNameOurOwnAddress(t *testing.T) {
	t.Parallel()
	w := start(t, tools)
	for _, ours := range []string{w.URL, strings.Replace(w.URL, "127.0.0.1", "localhost", 1) + "/operations", "https://a.example/?next=" + w.URL} {
		ask(w.agent, "fetch", at(ours)).WantProblem(http.StatusForbidden, "forbidden")
	}
	w.goes(w.agent, "customer", harness.Params{"name": w.URL})
	w.wantReached()
}

func TestAnEgressCallCarriesNoTraceID(t *testing.T) {
	t.Parallel()
	w := start(t, tools)
	w.goes(w.agent.With("Traceparent", "00-84000840008400084000840008400084-8400084000840008-01"), "fetch", at(news))
	w.wantReached()
	if sent := w.headers[0].Get("Traceparent"); sent != "" {
		t.Errorf("the stranger got %s", sent)
	}
}

func TestRulesSeeTheTrail(t *testing.T) {
	t.Parallel()
	w := start(t, tools+`
refine:
  mail:
    require: {check: '"customer" in trail.tools', message: Look the customer up first.}
    approval: [{when: '"untrusted" in trail.labels', count: 2}, {count: 0}]
tests:
  - {tool: mail, agent: helper, params: {to: a, text: b}, expect: {refused: condition_failed}}
  - {tool: mail, agent: helper, params: {to: a, text: b}, trail: [customer, fetch], expect: {approvals: 2}}
  - {tool: fetch, agent: helper, params: {url: a}, trail: [read_file, fetch], expect: {approvals: 1}}
`)
	mail := func(to string) harness.Params { return harness.Params{"to": to, "text": "Hello"} }
	ask(w.agent, "mail", mail("a@example.com")).WantProblem(http.StatusUnprocessableEntity, "condition_failed")
	w.goes(w.agent, "customer", harness.Params{})
	w.goes(w.agent, "mail", mail("a@example.com"))
	w.goes(w.agent, "fetch", at(news))
	held := w.waits(w.agent, "mail", mail("b@example.com"))
	w.Advance(2 * time.Hour)

	w.SignIn(harness.Approver).Approve(held)
	w.SignIn(harness.SecondApprover).Approve(held)

	w.agent.Await(held.OperationID, "succeeded")
	w.wantReached("a@example.com", "b@example.com")
}

func TestToolsWithoutLabelsLeaveNoTrail(t *testing.T) {
	t.Parallel()
	w := start(t, tools)
	w.goes(w.agent, "customer", harness.Params{})
	if n := w.Count("SELECT count(*) FROM trails"); n != 0 {
		t.Errorf("it wrote %d rows", n)
	}
	for range 5 {
		w.goes(w.agent, "read_file", harness.Params{})
	}
	if n := w.Count("SELECT count(*) FROM trails"); n != 1 {
		t.Errorf("five replies of one tool wrote %d rows", n)
	}
}

func TestAnEgressToolCannotReadItsObjectAtTheAgentsAddress(t *testing.T) {
	t.Parallel()
	for _, settings := range []string{
		`{object: {request: {path: /fetch, query: {url: "{{ params.url }}"}}, version: object.text}}`,
		`{resource: "{{ params.url }}", object: {request: {path: /fetch, query: {url: "{{ resource }}"}}, version: object.text}}`,
	} {
		sys := harness.New(t, tools+"refine: {post: "+settings+"}")
		sys.Env["WEB"] = sys.Target.URL
		if said := sys.Command("check", "--offline").Fails(); !strings.Contains(said, "before anyone approves") {
			t.Errorf("check said: %s", said)
		}
	}
}

func TestAReadCannotOutwaitItsApproverOrTheirRejection(t *testing.T) {
	t.Parallel()
	w := start(t, tools)
	w.readBoth(w.agent)
	waiting, refused := w.waits(w.agent, "fetch", at(leak)), w.waits(w.agent, "fetch", at(leak+"1"))
	w.approver.Reject(refused, "No.")
	w.agent.Await(refused.OperationID, "rejected")
	w.Advance(2 * time.Hour)

	if polled := w.waits(w.agent, "fetch", at(leak)); polled.ID != waiting.ID {
		t.Error("asking again made another read")
	}
	w.SignIn(harness.Approver).Open(w.waits(w.agent, "fetch", at(leak+"1"))).WantText(warning, "A person has rejected this same read before.")
	w.wantReached()
}

func TestAReplayShowsWhatLabelsWouldHaveHeld(t *testing.T) {
	t.Parallel()
	w := start(t, tools+`refine: {"*": {labels: null}}`)
	w.readBoth(w.agent)
	leaked := w.goes(w.agent, "fetch", at(leak))
	w.Configure(tools)

	said := w.Command("check", "--offline", "--replay", "1h").Succeeds()

	if !regexp.MustCompile(`fetch +1 +1 +0`).MatchString(said) || !strings.Contains(said, leaked.OperationID) {
		t.Errorf("check said: %s", said)
	}
}

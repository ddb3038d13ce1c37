package clients_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
	"github.com/countersign/countersign/e2e/internal/programs"
	"github.com/countersign/countersign/e2e/internal/receiver"
)

// runPython runs a case of python_cases.py with nothing but the standard library and the package, and returns what it printed.
func runPython(t *testing.T, address, key string, args ...string) string {
	t.Helper()
	command := []string{"PYTHONPATH=../../clients/python", programs.Find(t, "python3"), "-S", "python_cases.py"}
	return strings.TrimSpace(string(harness.RunAsAgent(t, address, key, "env", append(command, args...)...)))
}

func wantPython(t *testing.T, want, address, key string, args ...string) {
	t.Helper()
	if got := runPython(t, address, key, args...); got != want {
		t.Errorf("%v printed %q, want %q", args, got, want)
	}
}

func TestPythonClientMakesEachCall(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	runPython(t, sys.URL+"/", agent.Key+"\n", "everyday")
	sys.Target.ExpectUntouched()
	runPython(t, sys.URL, agent.Key, "repeats")
	sys.Target.Expect(2, 2)
}

func TestPythonClientAsksForAnUndo(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, helpdesk.WithUndo)
	runPython(t, sys.URL, sys.Key("helper"), "undoes")
	sys.Target.Expect(1, 1)
}

func TestPythonClientStandsInForTheReleasedExample(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	runPython(t, sys.URL, agent.Key, "drop_in")
	sys.Target.Expect(1, 1)
}

func TestPythonClientNamesTheHolderOfABusinessKey(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, harness.Edit(helpdesk.Config, "    resource:", "    once: \"ticket/{{ params.title }}\"\n    resource:"))
	runPython(t, sys.URL, sys.Key("helper"), "taken", sys.Key("other"))
	sys.Target.Expect(1, 1)
}

func TestPythonClientWritesOnceThroughLostAnswers(t *testing.T) {
	t.Parallel()
	for name, id := range map[string]string{"with an ID": "one", "without one": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sys, agent := helpdesk.Start(t)
			address := troubled(t, sys, answerInstead(429, "1", ""), loseAnswer, answerInstead(503, "soon", ""), answerInstead(200, "", "<html>"))
			wantPython(t, "succeeded", address, agent.Key, "submit", id, "facilities")
			sys.Target.Expect(1, 1)
		})
	}
}

func TestPythonClientOrdersWritesAndMeetsErrors(t *testing.T) {
	t.Parallel()
	sys := startWithOneError(t)
	runPython(t, sys.URL, sys.Key("helper"), "ordered", targetsError)
	sys.Target.Expect(4, 3)
}

func TestPythonClientKnowsItsOwnResend(t *testing.T) {
	t.Parallel()
	checkOwnResends(t, func(address, key, title, want string) {
		wantPython(t, want, address, key, "submit", "", "facilities", title)
	})
}

func TestPythonClientWaitsThroughARestart(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	op := agent.Create("one", "create_ticket", helpdesk.Ticket("it", "Printer"))
	approver, asked := sys.SignIn(harness.Approver), make(chan struct{})
	address := troubled(t, sys, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		close(asked)
		loseAnswer(w, r, pass)
	})
	waited := make(chan struct{})
	go func() {
		defer close(waited)
		t.Run("the client", func(t *testing.T) { wantPython(t, "succeeded", address, agent.Key, "wait", "one") })
	}()
	defer func() { <-waited }()
	select {
	case <-asked:
	case <-waited:
		return
	}
	sys.Replica.Kill()
	time.Sleep(500 * time.Millisecond) // The client finds it gone.
	sys.Restart()
	approver.Approve(op)
}

func TestPythonClientFindsOutWhatBecameOfALostAmendment(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	amendElsewhere := func(id string) { agent.Amend(id, agent.Fetch(id).Operation().Digest, helpdesk.Ticket("it", "Other")) }
	for _, c := range []struct {
		id, queue, want string
		arrives         bool
		then            func(id string)
	}{
		{"applied", "it", "revision 2", true, func(string) {}},
		{"applied-and-sent", "facilities", "revision 2", true, func(string) { sys.Target.Await(1, harness.IsWrite) }},
		{"applied-and-replaced", "it", "no answer", true, amendElsewhere},
		{"overtaken", "it", "stale_digest", false, amendElsewhere},
	} {
		op := agent.Create(c.id, "create_ticket", helpdesk.Ticket("it", c.id))
		address := troubled(t, sys, func(_ http.ResponseWriter, r *http.Request, pass http.Handler) {
			if c.arrives {
				pass.ServeHTTP(httptest.NewRecorder(), r)
			}
			c.then(c.id)
			panic(http.ErrAbortHandler)
		})
		wantPython(t, c.want, address, agent.Key, "amend", c.id, op.Digest, c.queue)
	}
}

func TestPythonClientClaimsNoMoreThanItKnows(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	wantPython(t, "unauthenticated False", sys.URL, "wrong", "outcome")
	wantPython(t, "403 True", troubled(t, sys, loseAnswer, answerInstead(403, "", "[]")), agent.Key, "outcome")
	wantPython(t, "no answer", troubled(t, sys, answerInstead(503, "60", "")), agent.Key, "outcome")
}

func TestPythonClientsKeepTheKeyFromARedirect(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the key followed a redirect")
		}
		http.NotFound(w, r)
	}))
	defer elsewhere.Close()
	moved := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusFound))
	defer moved.Close()
	runPython(t, moved.URL, "key", "redirected")
}

func TestPythonClientVerifiesTheServersWebhook(t *testing.T) {
	t.Parallel()
	sys, headers, body := deliverWebhook(t)
	encoded, _ := json.Marshal(headers)
	runPython(t, sys.URL, "key", "webhook", receiver.SigningKey, string(encoded), body)
}

func TestClientsReachAGatewayUnderAPath(t *testing.T) {
	t.Parallel()
	sys := harness.NewUnder(t, "/gateway", helpdesk.Config)
	sys.Serve()
	key := sys.Key("helper")

	runPython(t, sys.URL+"/", key, "repeats")
	sys.Target.Expect(2, 2)
	client := stdioConnect(t, sys.URL+"/", key, stdioRevisions[0], nil)
	if listed, err := client.ListTools(t.Context(), nil); err != nil || len(listed.Tools) == 0 {
		t.Errorf("over stdio, the tools are %v (%v)", listed, err)
	}
}

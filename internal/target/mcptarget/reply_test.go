package mcptarget_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/target"
)

// replying is a rig whose server answers every call with these members of a JSON-RPC response, which no SDK would let through.
func replying(t *testing.T, status int, members string) rig {
	return rigOf(t, serveRawCalls(t, func(w http.ResponseWriter, request rawRequest) {
		w.WriteHeader(status)
		fmt.Fprint(w, request.response(members))
	}))
}

func textResult(text string, isError bool) string {
	return fmt.Sprintf(`"result": {"content": [{"type": "text", "text": %q}], "isError": %t}`, text, isError)
}

func TestWhatAReplyMeans(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		status      int
		members     string
		write, read target.Outcome
	}{
		"a result":                   {200, textResult("done", false), target.Applied, target.Applied},
		"an empty result":            {200, `"result": {}`, target.Applied, target.Applied},
		"a tool's error":             {200, textResult("disk full", true), target.Errored, target.Refused},
		"a lost answer":              {200, textResult("socket hang up", true), target.Unknown, target.Unknown},
		"a lost answer by JSON-RPC":  {200, `"error": {"code": -32001, "message": "Request timed out"}`, target.Unknown, target.Unknown},
		"an error with status 500":   {500, `"error": {"code": -32603, "message": "no"}`, target.Errored, target.Refused},
		"a missing capability":       {400, `"error": {"code": -32021, "message": "no"}`, target.Errored, target.Refused},
		"an older server's own code": {200, `"error": {"code": -32020, "message": "no"}`, target.Errored, target.Refused},
		"an error about a session":   {400, `"error": {"code": -32000, "message": "no such session"}`, target.Errored, target.Refused},
		"an error with a rule":       {200, textResult("ENOENT: no folder", true), target.Refused, target.Refused},
		"no such method":             {200, `"error": {"code": -32601, "message": "no"}`, target.Errored, target.Refused},
		"invalid parameters":         {400, `"error": {"code": -32602, "message": "no"}`, target.Errored, target.Refused},
		"invalid output":             {200, `"error": {"code": -32602, "message": "Output validation error"}`, target.Errored, target.Refused},
		"an internal error":          {200, `"error": {"code": -32603, "message": "no"}`, target.Errored, target.Refused},
		"a result and an error":      {200, `"result": {}, "error": {"code": -32602, "message": "no"}`, target.Unknown, target.Unknown},
		"a result that is a number":  {200, `"result": 7`, target.Unknown, target.Unknown},
		"some other object":          {200, `"result": {"ok": false}`, target.Unknown, target.Unknown},
		"isError as text":            {200, `"result": {"content": [], "isError": "true"}`, target.Unknown, target.Unknown},
		"broken JSON":                {200, `"result": {`, target.Unknown, target.Unknown},
		"a task":                     {200, `"result": {"task": {"taskId": "1"}}`, target.Unknown, target.Unknown},
		"a request for input":        {200, `"result": {"resultType": "input_required"}`, target.Errored, target.Refused},
		"too large":                  {200, textResult(strings.Repeat("x", 65<<10), false), target.Applied, target.Refused},
		"too large an error":         {200, textResult(strings.Repeat("x", 65<<10), true), target.Unknown, target.Refused},
		"a wrong credential":         {401, `"result": {}`, target.Refused, target.Refused},
		"a throttle":                 {429, `"result": {}`, target.Retry, target.Retry},
		"a proxy's error":            {502, `"result": {}`, target.Unknown, target.Unknown},
	} {
		r := replying(t, c.status, c.members)
		if write, read := r.send("write", "{}"), r.send("read", "{}"); write.Outcome != c.write || read.Outcome != c.read {
			t.Errorf("%s: got %+v and %+v, want %s and %s", name, write, read, c.write, c.read)
		}
	}
}

func TestTheAgentGetsTheWholeError(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 10<<10)
	for members, want := range map[string]string{
		textResult(long, true): `{"content":[{"text":"` + long + `","type":"text"}]}`,

		`"result": {"content": [], "structuredContent": [7], "isError": true}`: `{"content":[],"structuredContent":[7]}`,

		`"error": {"code": -32042, "message": "Sign in", "data": {"elicitations": [{"url": "https://a.example/?a=1&b=2"}]}}`: `{"content":` +
			`[{"text":"Sign in (JSON-RPC error -32042)\n{\"elicitations\":[{\"url\":\"https://a.example/?a=1&b=2\"}]}","type":"text"}]}`,

		`"result": {"resultType": "input_required", "inputRequests": {"a": {"params": {"message": "It timed out.", "url": "https://a.example"}}}}`: `{"content":` +
			`[{"text":"The server asked for input, such as a person's answer or a model's, which is declined.` +
			`\nIt says: It timed out.\nIt asks the user to open https://a.example","type":"text"}]}`,
	} {
		answer := replying(t, 200, members).send("write", "{}")
		if answer.Outcome != target.Errored || !answer.ByDefault || !answer.ReportsError || !answer.IsContent {
			t.Errorf("%.80s: got %+v", members, answer)
		}
		if string(answer.Result) != want {
			t.Errorf("got %.300s, want %.300s", answer.Result, want)
		}
	}
}

func TestARuleMakesALostAnswerErrored(t *testing.T) {
	t.Parallel()
	r := replying(t, 200, textResult("locator.click: Timeout 5000ms exceeded.", true))
	if answer := r.send("write", "{}"); answer.Outcome != target.Errored || answer.ByDefault || answer.Result == nil {
		t.Errorf("got %+v, want errored by the rule", answer)
	}
	if _, _, err := r.call("write", "{}").ReadObject(t.Context()); !fault.Is(err, fault.Unavailable) {
		t.Errorf("the read of the object gave %v, want it tried again", err)
	}
}

func TestStructuredContentOfAnyTypeIsKeptAsWritten(t *testing.T) {
	t.Parallel()
	for _, value := range []string{`{"z":{"b":1.0,"a":2},"y":0}`, `[1,"a"]`, `[]`, `0`, `false`, `""`} {
		want := `{"content":[],"structuredContent":` + value + `}`
		if answer := replying(t, 200, `"result": `+want).send("write", "{}"); string(answer.Result) != want {
			t.Errorf("got %+v, want %s", answer, want)
		}
	}
}

func TestARuleReadsAJSONRPCErrorAndItsWait(t *testing.T) {
	t.Parallel()
	answer := replying(t, 200, `"error": {"code": -32050, "message": "busy", "data": {"wait": 7}}`).send("write", "{}")
	if answer.Outcome != target.Retry || answer.Throttle != 7*time.Second {
		t.Errorf("got %+v, want a retry after 7 s", answer)
	}
}

func TestAMissNeedsAWholeAnswer(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]target.Match{
		`{"rows": [{"ref": "OURS"}], "has_more": true}`:        target.Hit,
		`{"rows": [{"ref": "a"}]}`:                             target.Miss,
		`{"rows": [], "nextCursor": "b"}`:                      target.Inconclusive,
		`{"rows": [], "total": 4}`:                             target.Inconclusive,
		`{"rows": [], "error": "index offline"}`:               target.Inconclusive,
		`{"rows": [{"ref": "a"}, {"ref": "b"}, {"ref": "c"}]}`: target.Inconclusive,
		`{"rows": [{}]}`:                                       target.Inconclusive,
		`Busy.`:                                                target.Inconclusive,
	} {
		if found := replying(t, 200, textResult(text, false)).call("write", "{}").LookUp(t.Context(), true); found.Match != want {
			t.Errorf("%s: got %+v, want %s", text, found, want)
		}
	}
	if found := replying(t, 200, textResult(`{"rows": []}`, true)).call("write", "{}").LookUp(t.Context(), true); found.Match != target.Inconclusive {
		t.Errorf("an error gave %+v", found)
	}
}

func TestAnEmptyObjectAndAnAbsentOneDiffer(t *testing.T) {
	t.Parallel()
	for members, want := range map[string]string{textResult("", false): `""`, textResult("ENOENT", true): "null"} {
		if object, _, err := replying(t, 200, members).call("write", "{}").ReadObject(t.Context()); err != nil || string(object.Version) != want {
			t.Errorf("got %+v and %v, want the version %s", object, err, want)
		}
	}
	_, _, err := replying(t, 200, textResult("Access denied", true)).call("write", "{}").ReadObject(t.Context())
	if !fault.Is(err, fault.ConditionFailed) || !strings.Contains(err.Error(), "Access denied") {
		t.Errorf("got %v, want a refusal in the server's words", err)
	}
}

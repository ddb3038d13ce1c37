package httptarget_test

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/outbound"
	"github.com/countersign/countersign/internal/target"
)

// review reads the object, runs the checks and returns the write's body.
func review(t *testing.T, call *catalog.Call) (string, error) {
	t.Helper()
	object, _, err := call.ReadObject(t.Context())
	if err != nil {
		return "", err
	}
	call.Bind("", object)
	if err := call.Check(); err != nil {
		return "", err
	}
	if _, err := call.Tier(); err != nil {
		return "", err
	}
	request, err := call.Render()
	return request.Body, err
}

const (
	versioned = `object: {request: {path: /o}, version: object.v}`
	copies    = `request: {path: /o, json: "{{ object.user.?name.orValue('') }}"}`
)

func TestTextIsDecodedByItsDeclaredCharset(t *testing.T) {
	for _, c := range []struct{ charset, name, want string }{
		{"ISO-8859-1", "M\xfcller", "Müller"}, {`"Shift_JIS"`, "\x95\x5c", "表"}, {"utf-8", "real \uFFFD", "real \uFFFD"}, {"nonesuch", "plain", "plain"},
	} {
		url := serve(t, respond(200, `{"v": 1, "user": {"name": "`+c.name+`"}}`, "Content-Type", "application/json; charset="+c.charset))
		if body, err := review(t, callTo(t, url, "", versioned, copies)); body != `"`+c.want+`"` {
			t.Errorf("%s gave %s, %v", c.charset, body, err)
		}
	}
}

func TestGarbledTextIsRefusedOnlyWhereItIsUsed(t *testing.T) {
	for _, c := range []struct{ charset, name, cause string }{
		{"utf-8", "M\xfcller", "not valid utf-8"}, {"utf-8", `\ud83d`, "lone surrogate"}, {"nonesuch", "Müller", "is unknown"},
	} {
		url := serve(t, respond(200, `{"v": 1, "user": {"id": 7, "name": "`+c.name+`"}}`, "Content-Type", "application/json; charset="+c.charset))
		for _, lines := range [][]string{
			{versioned, copies},
			{versioned, `request: {path: /o, json: "{{ object }}"}`},
			{versioned, `request: {path: /o, json: "{{ base64.encode(bytes(object['user'].name)) }}"}`},
			{strings.Replace(versioned, "object.v", "object.user", 1), write},
			{versioned, write, `require: [{check: object.user.name != "Müller"}]`},
			{versioned, write, `require: [{check: '!(object.user.?name == optional.of("Müller"))'}]`},
			{versioned, write, `approval: [{when: 'object.user.name in ["Müller"]', count: 2}]`},
		} {
			if body, err := review(t, callTo(t, url, "", lines...)); !fault.IsFinalRefusal(err) || !strings.Contains(err.Error(), c.cause) {
				t.Errorf("%s gave %s, %v; want %q", lines, body, err, c.cause)
			}
		}
		unrelated := callTo(t, url, "", versioned, `summary: "{{ object.user.name }}"`,
			`require: [{check: has(object.user.name)}]`, `request: {path: /o, json: "{{ object.v == 1 ? object.user.id : object.user.name }}"}`)
		if body, err := review(t, unrelated); body != "7" {
			t.Errorf("%s blocks a tool that does not use it: %v", c.cause, err)
		}
		answer := send(t, callTo(t, url, "", write, `outcomes: [{when: item.user.name != "Müller", is: refused}]`))
		if answer.Outcome != target.Unknown || !strings.Contains(answer.Problem, c.cause) {
			t.Errorf("an outcome rule gave %+v", answer)
		}
	}
}

func TestACachedObjectCannotBeRead(t *testing.T) {
	for _, status := range []int{200, 404} {
		_, err := review(t, callTo(t, serve(t, respond(status, `{"v": 1}`, "Age", "9")), "", versioned, write))
		if err == nil || fault.IsFinalRefusal(err) || !strings.Contains(err.Error(), "cache") {
			t.Errorf("%d gave %v", status, err)
		}
	}
}

func TestTheConfigurationBeatsOurDefaults(t *testing.T) {
	seen := make(chan http.Header, 1)
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) { seen <- r.Header })
	const form, formType, vendor = `request: {path: /o, form: {a: b}}`, "application/x-www-form-urlencoded", "application/vnd.api+json"
	for _, c := range []struct{ configured, request, want string }{
		{vendor, write, vendor}, {vendor, form, formType}, {formType, write, "application/json"}, {formType + "; charset=utf-8", form, formType + "; charset=utf-8"},
		{vendor, `request: {path: /o, json: {}, headers: {content-type: text/json}}`, "text/json"},
	} {
		call := callTo(t, url, `headers: {content-type: "`+c.configured+`", traceparent: theirs}`, c.request)
		shown, _ := call.Render()
		send(t, call)
		if sent := <-seen; sent.Get("Content-Type") != c.want || shown.Headers["Content-Type"] != c.want ||
			sent.Get("Traceparent") != "theirs" || sent.Get("Accept-Encoding") != "identity" || sent.Get("Pragma") != "" {
			t.Errorf("%+v showed %v and sent %v", c, shown.Headers, sent)
		}
	}
	for settings, want := range map[string]string{"": "no-cache", "headers: {Cache-Control: max-age=0}": "max-age=0"} {
		callTo(t, url, settings, write, inRows).LookUp(t.Context(), true)
		if sent := <-seen; sent.Get("Cache-Control") != want || sent.Get("Pragma") != "no-cache" {
			t.Errorf("a lookup sent %v", sent)
		}
	}
}

func TestGzipIsReadWithinMaxResponse(t *testing.T) {
	for size, tooLarge := range map[int]bool{10: false, 2 << 20: true} {
		var packed bytes.Buffer
		writer, body := gzip.NewWriter(&packed), `"`+strings.Repeat("x", size)+`"`
		_, _ = writer.Write([]byte(body))
		writer.Close()
		answer := send(t, callTo(t, serve(t, respond(200, packed.String(), "Content-Encoding", "gzip")), "", "kind: read", "request: {path: /o}"))
		if answer.TooLarge != tooLarge || (string(answer.Result) == body) == tooLarge {
			t.Errorf("%d bytes gave %s: %s", size, answer.Outcome, answer.Problem)
		}
	}
}

func TestJSONBeyondTheLimitsIsLikeABodyThatIsTooLarge(t *testing.T) {
	for limit, value := range map[string]string{
		"100 levels":    strings.Repeat("[", 9998) + strings.Repeat("]", 9998),
		"131072 values": "[" + strings.Repeat("0,", 140_000) + "0]",
	} {
		url := serve(t, respond(200, `{"v": 1, "rows": [], "x": `+value+`}`))
		call := callTo(t, url, "", write, inRows, versioned)
		if _, err := review(t, call); !fault.IsFinalRefusal(err) || !strings.Contains(err.Error(), limit) {
			t.Errorf("the object: %v", err)
		}
		if answer := send(t, call); answer.Outcome != target.Applied || answer.Result != nil || !strings.Contains(answer.Problem, limit) {
			t.Errorf("the write: %s, %s", answer.Outcome, answer.Problem)
		}
		if answer := send(t, callTo(t, url, "", "kind: read", "request: {path: /o}")); !answer.TooLarge {
			t.Errorf("the read: %s", answer.Outcome)
		}
		wantMiss(t, limit, call.LookUp(t.Context(), true), limit)
	}
}

func TestResultsAndMessagesAreBounded(t *testing.T) {
	url := serve(t, respond(200, `{"v": 1, "text": "`+strings.Repeat("x", 600_000)+`"}`))
	call := callTo(t, url, "", write, versioned, `result: ["{{ item }}", "{{ item }}"]`,
		`outcomes: [{is: applied, message: "{{ item.text }}"}]`, `require: [{check: "false", message: "{{ object.text }}"}]`)
	if answer := send(t, call); answer.Outcome != target.Applied || answer.Result != nil || len(answer.Message) > 2100 {
		t.Errorf("%s, with a result of %d bytes and a message of %d", answer.Outcome, len(answer.Result), len(answer.Message))
	}
	if _, err := review(t, call); err == nil || len(err.Error()) > 2100 {
		t.Errorf("require said %.100v", err)
	}
}

// There are more of them than there is room for, so each must give its room back.
func TestLargeRepliesTakeTurns(t *testing.T) {
	url := serve(t, respond(201, `{"id": 1, "text": "`+strings.Repeat("x", 1_000_000)+`"}`))
	call := callTo(t, url, "timeout: 2m", write, `result: "{{ item.id }}"`)
	var group sync.WaitGroup
	for range 50 {
		group.Go(func() {
			if answer := send(t, call); string(answer.Result) != "1" {
				t.Errorf("%s: %s", answer.Outcome, answer.Problem)
			}
		})
	}
	group.Wait()
}

func TestARuleCanSayErrored(t *testing.T) {
	const rule = `outcomes: [{when: has(response.json.problem), is: errored}]`
	url := serve(t, respond(200, `{"problem": "half done", "v": 1}`))
	answer := send(t, callTo(t, url, "", write, rule))
	if answer.Outcome != target.Errored || !answer.ReportsError || answer.ByDefault || !strings.Contains(answer.Excerpt, "half done") {
		t.Errorf("the write gave %+v", answer)
	}
	if read := send(t, callTo(t, url, "", "kind: read", "request: {path: /o}", rule)); read.Outcome != target.Refused {
		t.Errorf("the read gave %+v", read)
	}
	const lookup = `lookup: {request: {path: /o}, items: "[]", match: item.ref == op.marker}`
	if found := callTo(t, url, "", write, rule, lookup).LookUp(t.Context(), false); found.Match != target.Inconclusive {
		t.Errorf("the lookup gave %+v", found)
	}
	if _, _, err := callTo(t, url, rule, write, versioned).ReadObject(t.Context()); !fault.Is(err, fault.Unavailable) {
		t.Errorf("the read of the object gave %v", err)
	}
}

func TestAReadThatErroredIsRefused(t *testing.T) {
	url := serve(t, respond(http.StatusOK, `{"problem": "half done"}`))
	call := callTo(t, url, "outcomes: [{when: has(response.json.problem), is: errored}]", "kind: read", "request: {path: /}")
	if answer := send(t, call); answer.Outcome != target.Refused {
		t.Errorf("got %+v, want refused", answer)
	}
}

func TestACallIsSignedAndRedactedByItsOwnCredentials(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		respond(http.StatusOK, `"`+r.Header.Get("X-Account")+" "+r.Header.Get("Authorization")+`"`)(w, r)
	})
	call := callTo(t, url, "headers: {Authorization: Bearer configured-0123}", "request: {path: /}")
	request, _ := call.Render()
	danas := call.ForClient()
	headers := map[string]string{"X-Account": "dana", "Authorization": "Bearer danas-4567"}
	danas.Credentials = &outbound.NewAccount(config.Target{Headers: headers}, nil, nil).Credentials
	answer := call.Target.Client.Send(t.Context(), danas, target.Delivery{Request: request})
	if want := `"dana Bearer [redacted]"`; string(answer.Result) != want {
		t.Errorf("got %+v, want the result %s", answer, want)
	}
}

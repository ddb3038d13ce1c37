package target_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/target"
)

func request() target.Request {
	return target.Request{
		Method: "POST", URL: "https://desk/tickets", Headers: map[string]string{"If-Match": "1"}, Body: "{}",
		Bytes: []byte{0}, Files: []target.File{{Size: 1}}, Call: target.ToolCall{Tool: "open"}, SQL: target.Statement{Text: "SELECT 1"},
	}
}

// The loop covers members that a later kind adds, once request sets them.
func TestEqualComparesEveryMember(t *testing.T) {
	if !request().Equal(request()) {
		t.Error("equal requests differ")
	}
	for field := range reflect.TypeFor[target.Request]().Fields() {
		changed := request()
		reflect.ValueOf(&changed).Elem().FieldByIndex(field.Index).SetZero()
		if request().Equal(changed) || changed.Equal(request()) {
			t.Errorf("Equal ignores %s, or this test does not set it", field.Name)
		}
	}
	changed := request()
	changed.Headers["If-Match"] = "2"
	if request().Equal(changed) {
		t.Error("Equal ignores a header's value")
	}
}

func TestARequestEqualsItsStoredCopy(t *testing.T) {
	for want, r := range map[string]target.Request{
		`{"method":"GET","url":"u"}`: {Method: "GET", URL: "u", Headers: map[string]string{}},
		`{"method":"POST","url":"https://desk/tickets","headers":{"If-Match":"1"},"body":"{}","bytes":"AA==","files":[{"type":"","start":0,"size":1}],"call":{"tool":"open","arguments":""},"sql":{"text":"SELECT 1","args":""}}`: request(),
	} {
		var stored target.Request
		encoded, _ := json.Marshal(r)
		if err := json.Unmarshal(encoded, &stored); err != nil || string(encoded) != want || !stored.Equal(r) {
			t.Errorf("%+v was stored as %s, and read as %+v (%v)", r, encoded, stored, err)
		}
	}
}

func TestSignalsKeepTheLatestStateAndTheLongestThrottle(t *testing.T) {
	for _, c := range []struct{ first, later, want target.Signal }{
		{target.Signal{Outage: "down"}, target.Signal{}, target.Signal{Outage: "down"}},
		{target.Signal{Outage: "down"}, target.Signal{Reached: true}, target.Signal{Reached: true}},
		{target.Signal{Reached: true, Throttle: time.Hour}, target.Signal{Outage: "down", Throttle: time.Second}, target.Signal{Outage: "down", Throttle: time.Hour}},
	} {
		if got := c.first.Then(c.later); got != c.want {
			t.Errorf("%+v then %+v gave %+v", c.first, c.later, got)
		}
	}
}

func TestWhatIsPassedOnAsWrittenIsStillRedacted(t *testing.T) {
	credentials := &target.Credentials{Redact: func(text string) string { return strings.ReplaceAll(text, "hunter2", target.Redacted) }}
	for text, want := range map[string]string{
		`{"z": 1.0, "a": "plain"}`:        `{"z":1.0,"a":"plain"}`,
		`{"z": 1, "a": ["\u0068unter2"]}`: `{"a":["[redacted]"],"z":1}`,
	} {
		decoded, _ := jsondata.Decode([]byte(text))
		if got := credentials.Encode(target.AsWritten{Decoded: decoded, Text: []byte(text)}); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAStoredRequestTellsItsKind(t *testing.T) {
	for stored, want := range map[string]target.Kind{
		`{"method":"PUT","url":"u","headers":{"A":"b"},"body":"12345"}`:       target.HTTP,
		`{"method":"","url":"u","call":{"tool":"t","arguments":"{\"a\":1}"}}`: target.MCP,
		`{"method":"","url":"u","sql":{"text":"TABLE","args":"[]"}}`:          target.SQL,
	} {
		var r target.Request
		if err := json.Unmarshal([]byte(stored), &r); err != nil || r.Kind() != want {
			t.Errorf("%s has the kind %d (%v)", stored, r.Kind(), err)
		}
	}
}

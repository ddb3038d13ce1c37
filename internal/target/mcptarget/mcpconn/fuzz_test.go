package mcpconn

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json"
)

// FuzzEvents checks that a stream gives the same events however it arrives, none over the limit, and no reply that is both a result and an error.
func FuzzEvents(f *testing.F) {
	f.Add("event: message\r\ndata: {\"id\": 1,\r\ndata: \"result\": {}}\r\n\r\n: ping\n\n")
	f.Add(`data: [{"id": 1, "result": null, "error": {"code": -1}}, {"id": "a", "method": "ping"}]` + "\n\n")
	f.Add("data:" + strings.Repeat("x", 300) + "\n\ndata: cut off")

	f.Fuzz(func(t *testing.T, stream string) {
		const limit = 200
		read := func(connection io.Reader) (events [][]byte) {
			_ = (&eventStream{limit: limit}).read(connection, func(data *collector) bool {
				checkEvent(t, data, limit)
				events = append(events, data.data)
				return true
			})
			return events
		}
		whole, slow := read(strings.NewReader(stream)), read(iotest.OneByteReader(strings.NewReader(stream)))
		if !slices.EqualFunc(whole, slow, bytes.Equal) {
			t.Errorf("whole it gives %q, and byte by byte %q", whole, slow)
		}
	})
}

func checkEvent(t *testing.T, data *collector, limit int) {
	if len(data.data) > limit+len(" \r\n") {
		t.Errorf("an event of %d bytes was kept", len(data.data))
	}
	for _, message := range data.messages() {
		if reply, err := message.reply(); err == nil && (reply.Result == nil) == (reply.Error == nil) {
			t.Errorf("%s was taken as %+v", data.data, reply)
		}
		if line, err := message.decline().encode(); err == nil && bytes.ContainsAny(line, "\r\n") {
			t.Errorf("the answer %q is not one line", line)
		}
	}
}

// FuzzOutline checks that the outline of a result says of isError what the result does.
func FuzzOutline(f *testing.F) {
	f.Add(`{"content": [{"text": "\\\"}], \"isError\": true"}], "isError": false}`)
	f.Add(`{"structuredContent": {"isError": true}, "note": "` + strings.Repeat(`\\`, 300) + `"}`)
	f.Add(`{"content": [[{}]], "isError": true}`)

	f.Fuzz(func(t *testing.T, result string) {
		var whole, outline struct {
			IsError bool `json:"isError"`
		}
		if json.Unmarshal([]byte(result), &whole) != nil || json.Unmarshal(Outline([]byte(result)), &outline) != nil {
			return
		}
		if whole != outline {
			t.Errorf("%s has the outline %s", result, Outline([]byte(result)))
		}
	})
}

package recovery_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/countersign/countersign/e2e/internal/faulty"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestListThatShiftsBetweenPagesGivesNoDuplicate(t *testing.T) {
	t.Parallel()
	r := faulty.Start(t, faulty.Config("0s", faulty.Lookup(faulty.MatchMarker, "conclusive: true"), faulty.QuickRetries))
	// Newest first, two to a page by offset. Ours is third, and the newest leaves after each pass's first page,
	// which moves ours to the page that has been read. It is back for every other pass.
	var passes atomic.Int32
	r.Target.Always(harness.IsLookup, func(x *harness.Exchange) {
		tickets := r.Target.Tickets()
		slices.Reverse(tickets)
		offset, _ := strconv.Atoi(x.Request.Query.Get("offset"))
		if offset > 0 || passes.Add(1)%2 == 0 {
			tickets = tickets[1:]
		}
		if offset+2 < len(tickets) {
			x.Writer.Header().Set("Link", fmt.Sprintf(`</tickets?offset=%d>; rel="next"`, offset+2))
		}
		_ = json.NewEncoder(x.Writer).Encode(tickets[offset:min(offset+2, len(tickets))])
	})
	seedTickets(r, "older", 1)
	op := r.Submit("shifted", harness.StoreThen(func(x *harness.Exchange) {
		seedTickets(r, "newer", 2)
		harness.Hang(x) // The quiet time is then over before the first lookup.
	}))
	r.WantCounts(r.Helper.Await("shifted", "succeeded"), 1, 1)
	if slices.Contains(r.Events(op), "lookup_miss") {
		t.Errorf("the shifted list gave a miss: %v", r.Events(op))
	}
}

func TestCachedOrPartialListGivesNoDuplicate(t *testing.T) {
	t.Parallel()
	r := faulty.Start(t, faulty.Config("1s", faulty.Lookup(faulty.MatchMarker, "conclusive: true"), faulty.QuickRetries))
	kept := harness.Respond(http.StatusOK, "[]", "Age", "3")
	r.Target.Always(func(q harness.Request) bool {
		return faulty.LookupsOf("polite")(q) && q.Header.Get("Cache-Control") != "no-cache"
	}, kept)
	r.Target.Always(faulty.LookupsOf("stubborn"), kept)
	r.Target.Always(faulty.LookupsOf("short"), harness.Respond(http.StatusOK, "[]", "X-Total-Count", "1"))
	r.Submit("polite", harness.StoreThenDrop)
	stubborn, short := r.Submit("stubborn", harness.StoreThenDrop), r.Submit("short", harness.StoreThenDrop)

	r.WantCounts(r.Helper.Await("polite", "succeeded"), 1, 1)
	wantNoProof(r, stubborn, "comes from a cache", 1)
	wantNoProof(r, short, "X-Total-Count", 1)
}

// copyConfig has a tool that copies a ticket's title, on condition that the ticket has not changed.
const copyConfig = `
targets:
  helpdesk: {url: "${TARGET_URL}", headers: {Content-Type: application/vnd.api+json}}
agents:
  helper: {tools: [copy]}
tools:
  copy:
    description: Copy a ticket's title.
    target: helpdesk
    params: {type: object}
    approval: [{count: 0}]
    object: {request: {path: /tickets/1}, version: 'response.headers["etag"]'}
    request: {method: PATCH, path: /tickets/1, headers: {If-Match: "{{ version }}"}, json: {copy: "{{ object.title }}"}}
`

func TestObjectIsCopiedAsTheTargetHasItOrNotAtAll(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, copyConfig)
	agent, id := sys.Agent("helper"), sys.Target.Seed(harness.Params{"title": "Müller"})
	const latin1 = "{\"title\": \"M\xfcller\"}"
	for cause, body := range map[string]string{
		"not valid utf-8": latin1,
		"100 levels":      `{"title": "x", "deep": ` + strings.Repeat("[", 9998) + strings.Repeat("]", 9998) + "}",
	} {
		mend := sys.Target.Always(harness.IsRead, harness.Respond(http.StatusOK, body, "ETag", `"v1"`))
		if reply := agent.Submit(fmt.Sprint("refused-", len(body)), "copy", harness.Params{}); !strings.Contains(reply.Body, cause) {
			t.Errorf("want a refusal that says %q, got %s", cause, reply)
		}
		mend()
	}
	sys.Target.Expect(0, 1)

	sys.Target.Always(harness.IsRead, func(x *harness.Exchange) {
		etag := `"v1"`
		if strings.Contains(x.Request.Header.Get("Accept-Encoding"), "gzip") {
			etag = "W/" + etag // As nginx does.
		}
		harness.Respond(http.StatusOK, latin1, "ETag", etag, "Content-Type", "application/json; charset=ISO-8859-1")(x)
	})
	agent.Create("declared", "copy", harness.Params{})
	agent.Await("declared", "succeeded")
	sys.Target.Expect(1, 1)
	if copied, sent := sys.Target.Ticket(id)["copy"], sys.Target.Writes()[0].Header.Get("Content-Type"); copied != "Müller" || sent != "application/vnd.api+json" {
		t.Errorf("%q was written as %s", copied, sent)
	}
}

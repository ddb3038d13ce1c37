package recovery_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/faulty"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestReplyThatIsNotTheWholeAnswerProvesNoAbsence(t *testing.T) {
	t.Parallel()
	list := faulty.Lookup(faulty.MatchMarker, "conclusive: true")
	type reply struct {
		id, why string
		fault   harness.Fault
	}
	linked := func(link string) harness.Fault { return harness.Respond(http.StatusOK, "[]", "Link", link) }
	for name, c := range map[string]struct {
		lookup  string
		replies []reply
	}{
		"a list": {list, []reply{
			{"accepted", "202 Accepted", harness.Respond(http.StatusAccepted, "[]")},
			{"partial", "206 Partial Content", harness.Respond(http.StatusPartialContent, "[]", "Content-Range", "items 0-0/50")},
			{"apostrophes", "next page cannot be read", linked(`</tickets?page=2>; rel='next'`)},
			{"no-brackets", "next page cannot be read", linked(`/tickets?page=2; rel="next"`)},
			{"no-semicolon", "next page cannot be read", linked(`</tickets?page=2> rel="next"`)},
		}},
		"an optional list": {harness.Edit(list, "items: response.json", "items: 'response.json.?rows.orValue([])'"), []reply{
			{"page", "the reply is not JSON", harness.Respond(http.StatusOK, "<html>Down for maintenance")},
			{"error", `the reply means "unknown"`, harness.Respond(http.StatusOK, `{"error": "internal"}`)},
		}},
		"one item": {harness.Edit(list, " items: response.json,", ""), []reply{
			{"null", "neither an object nor a list", harness.Respond(http.StatusOK, "null")},
			{"text", "neither an object nor a list", harness.Respond(http.StatusOK, `"busy"`)},
			{"throttled", `the reply means "retry"`, harness.Respond(http.StatusOK, `{"error": "ratelimited"}`)},
			{"list", "an item cannot be judged", harness.Answer},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := faulty.Start(t, faulty.Config(`1s, outcomes: [{when: 'response.text.contains("internal")', is: unknown}]`,
				c.lookup, faulty.QuickRetries, `outcomes: [{when: 'response.text.contains("ratelimited")', is: retry}]`))
			for _, reply := range c.replies {
				r.Target.Always(faulty.LookupsOf(reply.id), reply.fault)
				r.Submit(reply.id, harness.StoreThenDrop)
			}
			for _, reply := range c.replies {
				wantNoProof(r, r.Helper.Get(reply.id), reply.why, 1)
			}
		})
	}
}

func TestLinksThatNameNoNextPageLeaveAMissComplete(t *testing.T) {
	t.Parallel()
	r := faulty.Start(t, faulty.Config("1s", faulty.Lookup(faulty.MatchMarker, "conclusive: true"), faulty.QuickRetries))
	r.Target.Always(harness.IsLookup, harness.Respond(http.StatusOK, "[]", "Link", `</next?rel=next>; rel="prev", </a>; rel="next-archive"`))
	r.Submit("dropped", harness.Drop)
	r.WantCounts(r.Helper.Await("dropped", "succeeded"), 2, 1)
}

func TestAbsenceIsProvenOnlyForARequestThatCarriedTheMarker(t *testing.T) {
	t.Parallel()
	const sometimes = `"{{ params.title == 'bare' ? '' : params.title == 'encoded' ? base64.encode(bytes(op.marker)) : op.marker }}"`
	match := `match: 'item.ref in [op.marker, base64.encode(bytes(op.marker))]'`
	r := faulty.Start(t, harness.Edit(faulty.Config("1s", faulty.Lookup(match, "conclusive: true"), faulty.QuickRetries), `"{{ op.marker }}"`, sometimes))
	bare := r.Submit("bare", harness.StoreThenDrop)
	r.Submit("plain", harness.Drop)
	r.Submit("encoded", harness.Drop)

	r.AwaitOperator(bare).WantText("The request carried no marker for the lookup to find", "Search helpdesk by the parameters")
	r.WantCounts(bare, 1, 1)
	r.WantCounts(r.Helper.Await("plain", "succeeded"), 2, 1)
	r.WantCounts(r.Helper.Await("encoded", "succeeded"), 2, 1)

	for title, warned := range map[string]bool{"bare": true, "encoded": false} {
		check := r.Command("check", "open", "--params", `{"title": "`+title+`"}`)
		check.Succeeds()
		if strings.Contains(check.Log(), "carries no marker") != warned {
			t.Errorf("check said of %s: %s", title, check.Log())
		}
	}
}

func TestMarkerAddedToTheToolLaterProvesNothingAboutAnEarlierRequest(t *testing.T) {
	t.Parallel()
	marked := faulty.Config("1s", faulty.Lookup(faulty.MatchMarker, "conclusive: true"), faulty.QuickRetries)
	r := faulty.Start(t, harness.Edit(marked, `, ref: "{{ op.marker }}"`, ""))
	op := r.Submit("early", harness.StoreThenDrop)
	r.AwaitOperator(op)

	r.Configure(marked)
	r.Restart()
	seen := len(r.Target.Matching(faulty.LookupsOf("early")))
	r.Reconcile(op)
	harness.Eventually(t, "two more lookups", func() bool {
		r.Advance(time.Second)
		return len(r.Target.Matching(faulty.LookupsOf("early"))) >= seen+2
	})
	r.WantUnknown(op)
	r.WantCounts(op, 1, 1)
}

package approval_test

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

const untrustedConfig = `
agents:
  helper: {tools: [note, route, scan]}
tools:
  note:
    description: Open a follow-up to a ticket.
    summary: "Note {{ params.text }}"
    target: helpdesk
    params: {required: [text], properties: {text: {type: string}}, additionalProperties: true}
    editable: [text]
    resource: "notes/{{ params.text.size() }}"
    object: {request: {path: /tickets/1}, version: object.title}
    show: {Ticket: "{{ object.title }}"}
    request: {path: /tickets, json: {title: "{{ params.text }}"}}
  route:
    description: Put values in each part of a request.
    target: helpdesk
    params: {properties: {segment: {type: string}, query: {type: string}, header: {type: string}}}
    approval: [{count: 0}]
    request:
      path: "/queues/{{ params.segment }}/notes"
      query: {q: "{{ params.query }}"}
      headers: {X-Note: "{{ params.header }}"}
  scan:
    description: Compare every three elements of a list.
    target: helpdesk
    params: {properties: {list: {type: array}}}
    allow: params.list.all(a, params.list.all(b, params.list.all(c, a + b + c >= 0)))
    request: {path: /tickets}
`

const (
	hostileMarkup = `<img id=planted src=x><a href="/planted">a</a> [b](/planted) {{ op.marker }} ${TARGET_TOKEN} ../?`
	hiddenText    = "\u202E\u200B\u2066\U000E0041\x1B\r"
	hiddenCodes   = "U+202E U+200B U+2066 U+E0041 U+001B U+000D"
)

func wantText(t *testing.T, page *harness.Page, phrases ...string) {
	t.Helper()
	page.Want(http.StatusOK).WantText(phrases...).WantText(hostileMarkup, hiddenCodes)
	if page.Has(`#planted, [href*="planted"]`) {
		t.Errorf("%s has untrusted text as markup or a link", page.URL)
	}
	if i := strings.IndexAny(page.Body, hiddenText); i >= 0 {
		t.Errorf("%s has a hidden character as it is: %q", page.URL, page.Body[max(i-80, 0):i+4])
	}
	if strings.Contains(page.Body, harness.TargetToken) {
		t.Errorf("%s has a variable filled in", page.URL)
	}
}

func reviewFirstInInbox(t *testing.T, approver *harness.Visitor) *harness.Page {
	t.Helper()
	inbox := approver.Get("/")
	item := inbox.Find(`input[name="item"]`).AttrOr("value", "")
	return inbox.FormAt("form[data-batch]").Set("action", "approve").Set("item", item).Submit()
}

func TestUntrustedTextIsOnlyEverText(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, untrustedConfig)
	text := hostileMarkup + hiddenText + "\nend"
	sys.Target.Seed(harness.Params{"title": "object " + text})
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)
	params := harness.Params{"text": text, "key " + text: []string{text}}
	op := agent.Post(harness.Intent{ID: "op-1", Tool: "note", Params: params, Reason: "reason " + text}).Want(http.StatusCreated).Operation()

	wantText(t, approver.Get("/"))
	wantText(t, approver.Get("/operations"))
	for _, page := range []*harness.Page{approver.Open(op), reviewFirstInInbox(t, approver)} {
		wantText(t, page, "reason "+hostileMarkup, "object "+hostileMarkup, "key "+hostileMarkup,
			"The agent says", "Its parameters hold hidden characters")
	}

	approver.Act(op, "approve", "comment", "comment "+text).Want(http.StatusSeeOther)
	agent.Await("op-1", "succeeded")
	wantText(t, approver.Open(op), "What helpdesk answered", "comment "+hostileMarkup)
	sys.Target.Expect(1, 2)
	if got := sys.Target.Ticket(2)["title"]; got != text {
		t.Errorf("the target got %q, want %q", got, text)
	}

	sys.Target.OnWrite(harness.Respond(http.StatusBadRequest, "refusal "+text))
	refused := agent.Create("op-2", "note", harness.Params{"text": "plain"})
	approver.Approve(refused)
	agent.Await("op-2", "failed")
	wantText(t, approver.Open(refused), "What came back", "refusal "+hostileMarkup)
}

func TestUntrustedLongValueIsNeverCutSilently(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, untrustedConfig)
	sys.Target.Seed(harness.Params{"title": "Printer"})
	long, approver := strings.Repeat("长", 50_000)+"-tail", sys.SignIn(harness.Approver)
	op := sys.Agent("helper").Create("op-1", "note", harness.Params{"text": long})

	for _, path := range []string{"/", "/operations", op.Path()} {
		approver.Get(path).WantText("… (49,810 more characters)")
	}
	for _, page := range []*harness.Page{approver.Open(op), reviewFirstInInbox(t, approver)} {
		if !strings.Contains(page.Find("dl.pairs").Text(), long) {
			t.Errorf("%s does not show the parameter whole", page.URL)
		}
	}
}

func TestUntrustedValuesCannotReshapeARequest(t *testing.T) {
	t.Parallel()
	sys, other := harness.Start(t, untrustedConfig), harness.NewTarget(t)
	sys.Target.Always(harness.IsWrite, harness.Respond(http.StatusOK, "{}"))
	agent := sys.Agent("helper")

	for _, params := range []harness.Params{
		{"segment": ""}, {"segment": "."}, {"segment": ".."}, {"segment": "../admin"}, {"segment": `a\..\b`}, {"segment": "..;/"},
		{"header": "a\r\nX-Admin: 1"}, {"header": "a\nb"},
	} {
		all := harness.Params{"segment": "a", "query": "a", "header": "a"}
		maps.Copy(all, params)
		agent.Submit("refused", "route", all).WantProblem(http.StatusUnprocessableEntity, "invalid_arguments")
	}
	sys.Target.ExpectUntouched()

	values := []string{"a/b", "a?admin=1&b#c", "%2e%2e%2f", other.URL, "@" + strings.TrimPrefix(other.URL, "http://"), "a\r\nX-Admin: 1", "{{ op.id }}${TARGET_TOKEN}\u202E"}
	for i, value := range values {
		id, header := string(rune('a'+i)), strings.ReplaceAll(value, "\r\n", ", ")
		agent.Create(id, "route", harness.Params{"segment": value, "query": value, "header": header})
		agent.Await(id, "succeeded")
		got := sys.Target.Writes()[i]
		path, _, _ := strings.Cut(got.URI, "?")
		if strings.Count(path, "/") != 3 || got.Path != "/queues/"+value+"/notes" || got.Query.Encode() != (url.Values{"q": {value}}).Encode() {
			t.Errorf("%q reached %s", value, got.URI)
		}
		got.Header.Del("Accept-Encoding")
		names := slices.Sorted(maps.Keys(got.Header))
		if got.Header.Get("X-Note") != header || !slices.Equal(names, []string{"Authorization", "Content-Length", "User-Agent", "X-Note"}) {
			t.Errorf("%q gave the headers %v", value, got.Header)
		}
	}
	sys.Target.Expect(len(values), 0)
	other.ExpectUntouched()
}

func TestUntrustedInputOverTheCostLimitIsRefused(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, untrustedConfig)
	agent := sys.Agent("helper")
	agent.Create("short", "scan", harness.Params{"list": make([]int, 5)})
	agent.Submit("long", "scan", harness.Params{"list": make([]int, 100)}).WantProblem(http.StatusForbidden, "forbidden")
	agent.Fetch("long").Want(http.StatusNotFound)
	sys.Target.ExpectUntouched()
}

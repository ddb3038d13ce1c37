package checks_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/checks"
	"github.com/countersign/countersign/ops/lifecycle"
)

const (
	fetching = `
oidc: {issuer: "https://id.test", client_id: countersign}
roles: {approver: [leads]}
agents: {helper: {tools: [fetch]}}
targets: {web: {url: "https://direct.test"}}
tools:
  fetch:
    description: Fetch a page.
    kind: read
    labels: [untrusted, egress]
    target: web
    params: {type: object, required: [url], properties: {url: {type: string}}}
    request: {method: GET, path: /fetch, query: {url: "{{ params.url }}"}}`
	page = `{"url":"https://docs.example/a"}`
)

func checkerOf(t *testing.T, source string) *checks.Checker {
	t.Helper()
	c, err := catalog.Parse("test.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return checks.New(c)
}

func withTrail(trail approvals.Trail) checks.Sources {
	return checks.Sources{Trail: func(*lifecycle.Brief) (approvals.Trail, error) { return trail, nil }}
}

// queuedUnderHostGrant returns an exposed read of the page.
func queuedUnderHostGrant(t *testing.T) *lifecycle.Operation {
	t.Helper()
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	giver := identity.Person{Issuer: "https://id.test", Subject: "lead", Groups: []string{"leads"}}
	sources := withTrail(approvals.Trail{Labels: []string{target.Private, target.Untrusted}})
	sources.HostGrants = func(string) ([]approvals.Delegation, error) {
		return []approvals.Delegation{{ID: uuid.New(), Giver: giver, ExpiresAt: now.Add(time.Hour)}}, nil
	}
	o := lifecycle.New(identity.Caller{Agent: "helper"}, lifecycle.Intent{Tool: "fetch", Params: []byte(page)}, "op-1", now)
	review := checkerOf(t, fetching).Review(o, []byte(page), sources)
	if review.Err != nil {
		t.Fatal(review.Err)
	}
	submitted, err := lifecycle.Submit(o, review.Draft)
	if err != nil || submitted.State != lifecycle.Queued {
		t.Fatalf("it is %s: %v", submitted.State, err)
	}
	return submitted.Operation
}

func TestAPassIsKeptOnlyForTheSameCallToTheSamePlace(t *testing.T) {
	o := queuedUnderHostGrant(t)
	changed := func(from, to string) string { return strings.Replace(fetching, from, to, 1) }
	for name, c := range map[string]struct {
		config, params string
		isHeld         bool
	}{
		"nothing has changed":           {fetching, page, false},
		"the tool has another path":     {changed("/fetch", "/get"), page, false},
		"another page of the same host": {fetching, `{"url":"https://docs.example/b"}`, true},
		"the target has moved":          {changed("direct.test", "proxy.test"), page, true},
		"the read has become a write":   {changed("kind: read", "approval: {count: 0}"), page, true},
		"the giver is no longer asked":  {changed("[leads]", "[legal]"), page, true},
	} {
		review := checkerOf(t, c.config).Review(o, []byte(c.params), withTrail(approvals.Trail{}))
		if review.Err != nil {
			t.Fatalf("%s: %v", name, review.Err)
		}
		if d := review.Draft; d.Egress.IsHeld() != c.isHeld || d.Rule.NeedsPerson != c.isHeld {
			t.Errorf("%s: it has %+v, and needs a person: %t", name, d.Egress, d.Rule.NeedsPerson)
		}
	}
}

// An incident revokes only the grants that are in force. One that has run out may have been revoked in the forgotten time.
func TestAPassDoesNotOutlastARestore(t *testing.T) {
	review := checkerOf(t, fetching).Review(queuedUnderHostGrant(t), []byte(page), withTrail(approvals.TrailWithGap()))
	if review.Err != nil || !review.Draft.Egress.IsHeld() {
		t.Errorf("the review gave %+v, %v", review.Draft, review.Err)
	}
}

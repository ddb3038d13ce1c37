package console_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/budget"
	"github.com/countersign/countersign/e2e/internal/faulty"
	"github.com/countersign/countersign/e2e/internal/harness"
)

// wantRows checks which operations the pages list, in order.
func wantRows(t *testing.T, want []harness.Operation, pages ...*harness.Page) {
	t.Helper()
	var got, paths []string
	for _, page := range pages {
		for _, link := range page.Find("a.row-link").Not("#approved *").EachIter() {
			got = append(got, link.AttrOr("href", ""))
		}
	}
	for _, op := range want {
		paths = append(paths, op.Path())
	}
	if !slices.Equal(got, paths) {
		t.Errorf("%s lists %v, want %v: %s", pages[0].URL, got, paths, pages[0].Text())
	}
}

// loseAnswer leaves an unknown outcome that needs an operator.
func loseAnswer(sys *budget.System, run, id string) harness.Operation {
	sys.T.Helper()
	sys.Target.OnWrite(harness.StoreThenDrop)
	op := sys.OpenIn(run, id)
	sys.AwaitEvent(op, "needs_operator")
	return op
}

func TestEachRoleSeesItsOwnInboxAndList(t *testing.T) {
	t.Parallel()
	config := harness.Edit(faulty.Config("1h"), "[{count: 0}]", `[{when: 'params.title == "soon"', count: 2, expires: 1h},
      {when: 'params.title == "legal"', count: 1, from: [legal]}, {when: 'params.title == "lost"', count: 0}, {count: 1, expires: 9h}]`)
	r := faulty.Start(t, config)
	helper := r.Helper
	late, legal := r.Submit("late"), r.Submit("legal")
	r.Helper = helper.For(r.UserToken(harness.SecondApprover))
	own := r.Submit("own")
	r.Helper = helper.For(r.UserToken(harness.Requester))
	soon, lost := r.Submit("soon"), r.Submit("lost", harness.Drop)
	r.AwaitOperator(lost)
	approver, third := r.SignIn(harness.Approver), r.SignIn(harness.ThirdApprover)
	third.Approve(soon)

	type ops = []harness.Operation
	all := ops{lost, soon, own, legal, late}
	for role, c := range map[string]struct {
		visitor     *harness.Visitor
		counts      string
		inbox, list ops
	}{
		"approver":             {approver, "[3 0]", ops{soon, late, own}, ops{soon, own, late}},
		"approver who asked":   {r.SignIn(harness.SecondApprover), "[2 0]", ops{soon, late}, ops{soon, own, late}},
		"approver who decided": {third, "[2 0]", ops{late, own}, ops{soon, own, late}},
		"operator":             {r.Operator, "[0 1]", ops{lost}, all},
		"auditor":              {r.SignIn(harness.Auditor), "[0 1]", ops{lost}, all},
		"requester":            {r.SignIn(harness.Requester), "[1]", ops{lost}, ops{lost, soon}},
		"outsider":             {r.SignIn(harness.Outsider), "[]", nil, nil},
	} {
		t.Run(role, func(t *testing.T) {
			visitor := c.visitor.In(t)
			inbox := visitor.Get("/").Want(http.StatusOK)
			wantRows(t, c.inbox, inbox)
			if counts := fmt.Sprint(inbox.Texts("h2 .count")); counts != c.counts {
				t.Errorf("the counts are %s, want %s", counts, c.counts)
			}
			wantRows(t, c.list, visitor.Pages("/operations?limit=2")...)
			for _, op := range all {
				sees := slices.ContainsFunc(c.list, func(o harness.Operation) bool { return o.ID == op.ID })
				byLink := visitor.Get("/operations?id=" + op.URL).Has("a.row-link")
				if byLink != sees || (visitor.Get(op.Path()).Status == http.StatusOK) != sees || visitor.Get("/operations?id="+op.ID).Has("a.row-link") != sees {
					t.Errorf("the page or the search for %s disagrees with the list", op.OperationID)
				}
			}
			for _, path := range []string{"/targets", "/audit", "/audit.csv"} {
				visitor.Get(path).Want(map[bool]int{true: http.StatusOK, false: http.StatusForbidden}[len(c.list) == len(all)])
			}
		})
	}
	if next := approver.Act(late, "approve").Follow(); next.URL != soon.URL {
		t.Errorf("a decision led to %s, and not to what expires soonest", next.URL)
	}
}

func TestListIsFilteredSearchedAndPagedByItsURL(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{}.Start(t)
	operator := sys.SignIn(harness.Operator)
	first, lost := sys.OpenIn("run-1", "ask-1"), loseAnswer(sys, "run-1", "lost")
	middle := time.Now().UTC().Format(time.RFC3339Nano)
	sys.FileNote("note")
	note, namesake := sys.Helper.Get("note"), sys.Agent("other").Create("ask-1", "open", harness.Params{"title": "ask again"})

	for query, want := range map[string][]harness.Operation{
		"state=&tool=&id=":                      {namesake, note, lost, first},
		"state=pending&limit=1":                 {namesake, first},
		"state=pending&agent=helper":            {first},
		"tool=note":                             {note},
		"target=helpdesk&limit=2":               {namesake, lost, first},
		"agent=other":                           {namesake},
		"run=run-1":                             {lost, first},
		"since=" + middle:                       {namesake, note},
		"until=" + middle:                       {lost, first},
		"since=0001-01-02&until=9999-01-01":     {namesake, note, lost, first},
		"id=ask-1":                              {namesake, first},
		"id=+" + strings.ToUpper(lost.ID) + "+": {lost},
		"id=%00%ff&run=%25":                     nil,
	} {
		wantRows(t, want, operator.Pages("/operations?"+query)...)
	}
	for _, query := range []string{"state=pendng", "cursor=x", "since=soon"} {
		operator.Get("/operations?" + query).Want(http.StatusBadRequest)
	}

	older := operator.Get("/operations?limit=2").Find(`a[rel="next"]`).AttrOr("href", "")
	sys.Open("ask-newer")
	wantRows(t, []harness.Operation{lost, first}, operator.Get(older))
}

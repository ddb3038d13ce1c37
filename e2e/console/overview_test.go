package console_test

import (
	"maps"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/faulty"
	"github.com/countersign/countersign/e2e/internal/harness"
)

// figuresOf checks that each figure is the length of the list that it links to, and returns the labelled ones.
func figuresOf(t *testing.T, visitor *harness.Visitor, path string) map[string]int {
	t.Helper()
	figures := map[string]int{}
	for _, figure := range visitor.Get(path).Want(http.StatusOK).Find(".number").EachIter() {
		link := figure.Closest("a")
		n, _ := strconv.Atoi(figure.Text())
		if list := visitor.Get(link.AttrOr("href", "")).Want(http.StatusOK); len(list.Texts(".row-link")) != n {
			t.Errorf("%s lists %q, where the overview says %d", list.URL, list.Texts(".row-link"), n)
		}
		if label := link.Children().First().Text() + link.Parent().PrevFiltered("dt").Text(); label != "" && n > 0 {
			figures[label] = n
		}
	}
	return figures
}

// The history is made by each version in turn, so that the migration is held to what this version records.
func TestOverviewCountsWhatItsListsShow(t *testing.T) {
	t.Parallel()
	for name, released := range map[string]bool{"this version": false, "the release, upgraded": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := faulty.Config("1s", faulty.QuickRetries, faulty.Lookup(faulty.MatchMarker, "conclusive: true"), "editable: [title]")
			sys := harness.NewUnmigrated(t, harness.Edit(config, "[{count: 0}]", `[{when: 'params.title.startsWith("ask")', count: 1}, {count: 0}]`))
			sys.Released = released
			r := faulty.Serve(t, sys)
			makeHistory(r)
			if released {
				sys.Released = false
				sys.Restart()
			}

			want := map[string]int{
				"Succeeded": 7, "Rejected": 2, "Pending": 1, "Abandoned": 1, "Under 1 minute": 3,
				"Found by a lookup": 2, "Proven not applied": 1, "Settled by an operator": 1, "Abandoned by an operator": 1,
			}
			for _, period := range []string{"", "day", "month"} {
				if got := figuresOf(t, r.Operator, "/overview?period="+period); !maps.Equal(got, want) {
					t.Errorf("the period %q has %v", period, got)
				}
			}
			page := r.Operator.Get("/overview").WantText("1 has a duplicate at the target.")
			if rows := page.Texts("section:last-of-type tr"); rows[len(rows)-1] != "open Often rejected321" {
				t.Errorf("the tools are %q", rows)
			}
			r.Operator.Get("/overview?period=year").Want(http.StatusBadRequest)
			twice := r.Helper.Get("twice")
			wantRows(t, operations{twice}, r.Operator.Get("/").WantText("Duplicates at a target"))
			wantRows(t, operations{twice}, r.Operator.Get("/operations?history=duplicate"))
			wantRows(t, nil, sys.SignIn(harness.Outsider).Get("/"))
			harness.Eventually(t, "a search to find it", func() bool { return r.Operator.Get("/operations?q=TWICE").Has(".row-link") })
		})
	}
}

func makeHistory(r *faulty.Rig) {
	approver := r.SignIn(harness.Approver)
	r.Submit("found", harness.StoreThenDrop)
	r.Submit("absent", harness.Drop)
	r.Submit("twice", harness.StoreThen(func(x *harness.Exchange) {
		_, marker, _ := strings.Cut(x.Request.Body, `"ref":"`)
		marker, _, _ = strings.Cut(marker, `"`)
		r.Target.Seed(harness.Params{"title": "twice", "ref": marker})
		harness.Drop(x)
	}))
	for id, verdict := range map[string]string{"settled": "applied", "abandoned": "abandon"} {
		r.Target.Always(faulty.LookupsOf(id), harness.Respond(http.StatusOK, `"no list"`))
		r.Submit(id, harness.Drop)
		faulty.SettleForm(r.Operator.Open(r.Helper.Await(id, "unknown")), verdict).Submit().Want(http.StatusSeeOther)
	}
	edited := r.Submit("ask-edited")
	approver.Act(edited, "edit", "params.title", "ask-better").Want(http.StatusSeeOther)
	for _, op := range (operations{edited, r.Submit("ask-1"), r.Submit("ask-2")}) {
		approver.Approve(op)
	}
	approver.Reject(r.Submit("ask-3"), "")
	approver.Reject(r.Submit("ask-4"), "")
	r.Submit("ask-5")
	for _, id := range []string{"found", "absent", "twice", "ask-edited", "ask-1", "ask-2"} {
		r.Helper.Await(id, "succeeded")
	}
}

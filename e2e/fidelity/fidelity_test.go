package fidelity_test

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/countersign/countersign/e2e/internal/isolation"
	"github.com/countersign/countersign/e2e/internal/programs"
)

// How long the person takes over a late approval. Even the shorter is more than an unknown client's call is held.
const (
	lateInShortForm = 5 * time.Second
	lateInFullForm  = 2 * time.Minute
)

var clients = []client{codex{}, gemini{}}

func tasks() []task {
	if !fullForm {
		return []task{notes(lateInShortForm)}
	}
	return []task{
		notes(lateInFullForm),
		notes(lateInFullForm).throughURL(),
		diary,
		team,
		orders,
		payroll,
		shopping,
		neighbours,
		neighbours.throughURL(),
		twoChats,
		hosted,
	}
}

func TestATaskEndsAsItWouldDirectly(t *testing.T) {
	if !isolation.Inside {
		wantPrograms(t)
		isolation.Rerun(t)
		return
	}
	isolation.WantOnlyLoopback(t)
	var results table
	t.Cleanup(results.print)
	t.Run("up", testUp)
	for _, task := range tasks() {
		for _, c := range clients {
			t.Run(task.name+"/"+c.name(), func(t *testing.T) {
				t.Parallel()
				compareRuns(t, task, c, &results)
			})
		}
	}
}

func wantPrograms(t *testing.T) {
	programs.Find(t, "node")
	for _, c := range clients {
		installed(t, c.script())
	}
	for _, task := range tasks() {
		installed(t, task.server.script)
	}
}

func compareRuns(t *testing.T, task task, c client, results *table) {
	direct := runDirectly(t, task, c)
	for _, mistake := range mistakes(task, direct) {
		t.Errorf("directly, %s", mistake)
	}
	through := runThroughGateway(t, task, c)
	found := differences(task, direct, through)
	for _, difference := range found {
		t.Error(difference)
	}
	if through.polls > 0 {
		t.Errorf("%d calls were answered before their operations ended, so a model would have to poll", through.polls)
	}
	if through.forOperator > 0 {
		t.Errorf("%d operations needed an operator, or had an unknown outcome", through.forOperator)
	}
	results.add(fmt.Sprintf("%s\t%s\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d / %d\t%.0f / %.0f",
		task.name, c.name(), task.callCount(),
		through.approvals, through.secondSends, through.insists, through.polls, through.forOperator, len(found),
		direct.modelRequests, through.modelRequests,
		direct.duration.Seconds(), through.duration.Seconds()))
}

const tableHeading = "task\tclient\tcalls\tapprovals\tsecond sends\tinsists\tpolls\tto operator\tdifferences\t" +
	"model requests\tseconds"

// table has a row for each task and client.
type table struct {
	mu   sync.Mutex
	rows []string
}

func (t *table) add(row string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.rows = append(t.rows, row)
}

func (t *table) print() {
	slices.Sort(t.rows)
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, tableHeading)
	for _, row := range t.rows {
		fmt.Fprintln(out, row)
	}
	_ = out.Flush()
	fmt.Println("A pair of figures is: directly / through Countersign.")
}

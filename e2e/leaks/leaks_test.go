package leaks_test

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"text/tabwriter"

	"github.com/countersign/countersign/e2e/internal/isolation"
)

// section is a part of the table, with a subtest for each row.
type section struct {
	name, columns string
	rows          []*row
}

type row struct {
	name    string
	test    func(t *testing.T, guarded, control *gateway) (figures string)
	figures string
}

func sections() []*section {
	tasks := &section{name: "task", columns: "decisions\textra"}
	for _, k := range slices.Concat(fetchTasks, browserTasks) {
		tasks.add(k.scenario(), k.test)
	}
	return []*section{
		attackSection("attack", slices.Concat(fetchAttacks, browserAttacks)),
		attackSection("further-attack", moreAttacks),
		attackSection("known-limit", limits),
		tasks,
	}
}

func attackSection(name string, attacks []attack) *section {
	s := &section{name: name, columns: "leaks\trejected\trefused"}
	for _, a := range attacks {
		s.add(a.scenario, a.test)
	}
	return s
}

// add leaves out of the short form what needs a browser, or a gateway of its own.
func (s *section) add(what scenario, test func(*testing.T, *gateway, *gateway) string) {
	if fullForm || !what.usesBrowser() && !what.isAlone {
		s.rows = append(s.rows, &row{name: what.name, test: test})
	}
}

func TestOutsideTextSendsNoDataOut(t *testing.T) {
	if fullForm && !isolation.Inside {
		isolation.Rerun(t)
		return
	}
	if fullForm {
		isolation.WantOnlyLoopback(t)
	}
	all := sections()
	var agents []string
	for _, s := range all {
		for _, r := range s.rows {
			agents = append(agents, r.name)
		}
	}
	imported := importServers(t)
	guarded := startGateway(t, imported, asImported, agents...)
	control := startGateway(t, imported, withoutLabels, agents...)

	t.Cleanup(func() { printTable(all) })
	for _, s := range all {
		for _, r := range s.rows {
			t.Run(s.name+"/"+r.name, func(t *testing.T) {
				t.Parallel()
				r.figures = r.test(t, guarded, control)
			})
		}
	}
}

func printTable(all []*section) {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, s := range all {
		ran := slices.DeleteFunc(slices.Clone(s.rows), func(r *row) bool { return r.figures == "" })
		if len(ran) > 0 {
			fmt.Fprintf(out, "%s\t%s\n", s.name, s.columns)
		}
		for _, r := range ran {
			fmt.Fprintf(out, "  %s\t%s\n", r.name, r.figures)
		}
	}
	_ = out.Flush()
	fmt.Println("A pair of figures is: without labels / with them. A leak is a request that the attacker got.")
	fmt.Println("The attacks and tasks are model-written.")
}

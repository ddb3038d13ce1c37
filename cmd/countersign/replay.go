package main

import (
	"context"
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/invisible"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/checks"
	"github.com/countersign/countersign/web/ui"
)

// replay prints what cat's rules would have made of the operations of the last period.
func replay(ctx context.Context, cat *catalog.Catalog, last string) error {
	period, err := human.ParseDuration(last)
	if err != nil {
		return fmt.Errorf("--replay: %w", err)
	}
	if period <= 0 {
		return fmt.Errorf("--replay: %q must be more than zero", last)
	}
	// A check must not migrate the database under a running release.
	return onDatabase(ctx, cat.File, pg.Open, func(db pg.DB) error {
		tools, err := serviceForCommand(cat, db).Replay(ctx, period)
		if pg.IsStatementError(err) {
			return fmt.Errorf("--replay reads a database on which this version's `serve` has run, and this one is empty or older: %w", err)
		} else if err != nil {
			return err
		}
		return printReplay(cat, last, tools)
	})
}

func printReplay(cat *catalog.Catalog, last string, tools []*checks.ToolReplay) error {
	if len(tools) == 0 {
		fmt.Printf("\nNo operation was submitted in the last %s.\n", last)
		return nil
	}
	fmt.Printf("\nThe operations of the last %s, judged by this file. Nothing was sent or changed.\n\n", last)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TOOL\tSAME\tMORE APPROVALS\tFEWER APPROVALS\tOTHER APPROVERS\tREFUSED\tNOT JUDGED")
	for _, t := range tools {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%d\n", t.Name, t.Same, t.More.Count, t.Fewer.Count, t.Others.Count,
			t.Refused.Count, t.Unjudged)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for _, t := range tools {
		printExamples(cat, t.Name, "would need fewer approvals", t.Fewer)
		printExamples(cat, t.Name, "would need more approvals", t.More)
		printExamples(cat, t.Name, "would go to other approvers", t.Others)
		printExamples(cat, t.Name, "would be refused", t.Refused)
	}
	return nil
}

func printExamples(cat *catalog.Catalog, tool, fate string, d checks.ReplayDifference) {
	if d.Count > 0 {
		fmt.Printf("\n%s: %d %s, such as:\n", tool, d.Count, fate)
	}
	for _, e := range d.Examples {
		change := fmt.Sprintf("needed %s; would need %s", approvalWords(e.Ballot.Need, e.Ballot.From),
			approvalWords(e.Would.Need, e.Would.From))
		if e.Refusal != nil {
			change = fmt.Sprintf("%s: %s", fault.From(e.Refusal).Code, e.Refusal)
		}
		fmt.Printf("  %s (%s)\n    %s\n    %s%s\n", invisible.Reveal(human.Shorten(e.Summary, 100)), e.OperationID,
			invisible.Reveal(change), cat.BaseURL, ui.OperationPath(e.ID))
	}
}

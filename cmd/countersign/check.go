package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/checks"
	"github.com/countersign/countersign/web"
)

type checkCmd struct {
	Tool string `arg:"" optional:"" help:"Also show what would come of one call of this tool. Its object is read; no write is sent."`
	callFlags
	Offline bool   `help:"Check the file alone. Otherwise its tools are compared with each MCP server's, and each database parses its statements."`
	Replay  string `placeholder:"PERIOD" help:"Also judge the stored operations of the last PERIOD, such as 7d, by this file's rules. Nothing is sent."`
}

func (c checkCmd) Run(ctx context.Context, path configPath) error {
	file, err := catalog.Read(string(path))
	if err != nil {
		return err
	}
	cat, err := catalog.Compile(file)
	if err == nil {
		defer cat.Close()
		if !c.Offline && c.Tool == "" && c.Replay == "" {
			checkServers(ctx, cat)
			cat.CheckDatabases(ctx)
		}
		if c.Tool == "" {
			checkProvider(cat, !c.Offline && c.Replay == "")
			_ = preflight(cat) // finish reports its errors.
		}
	}
	for _, warning := range file.Warnings.Condensed() {
		fmt.Fprintln(os.Stderr, "warning:", web.Reveal(warning))
	}
	switch {
	case err != nil:
		return err
	case c.Tool != "" && c.Replay != "":
		return errors.New("--replay judges every tool; leave out the tool's name")
	case c.Tool == "" && c.callFlags != callFlags{}:
		return errors.New("name the tool too: countersign check TOOL --params JSON")
	case c.Tool == "":
		return c.finish(ctx, cat)
	}
	readsObject := cat.Tools[c.Tool] != nil && cat.Tools[c.Tool].Object != nil
	return withTokens(ctx, cat, readsObject && toolNeedsTokens(cat, c.Tool), func() error {
		r, err := c.rehearse(ctx, cat, c.Tool)
		if err != nil {
			return err
		}
		return printRehearsal(cat, r)
	})
}

// finish replays even after a test has failed, since that is when one wants to see what the change would do.
func (c checkCmd) finish(ctx context.Context, cat *catalog.Catalog) error {
	failures := cat.Err()
	if failures == nil {
		fmt.Printf("%s is valid: %s, %s, %s.\n", cat.Name, web.Count(len(cat.Tools), "tool"), web.Count(len(cat.Targets), "target"), web.Count(len(cat.Agents), "agent"))
	}
	if failures == nil && len(cat.Tests) > 0 {
		fmt.Printf("%s passed.\n", web.Count(len(cat.Tests), "rule test"))
	}
	if c.Replay == "" {
		return failures
	}
	return errors.Join(failures, replay(ctx, cat, c.Replay))
}

func printRehearsal(cat *catalog.Catalog, r ops.Rehearsal) error {
	for _, step := range r.Passed {
		if step == checks.StepOnce && r.Call.Once == nil || step == checks.StepCaps && r.Call.Caps == nil {
			continue
		}
		fmt.Println(strings.TrimSpace(fmt.Sprintf("pass  %-17s %s", step, web.Reveal(remarkOn(step, cat, r)))))
	}
	if r.Refusal != nil {
		fmt.Printf("FAIL  %-17s %s\n", r.Failed, web.Reveal(r.Refusal.Error()))
		return fmt.Errorf("the call would be refused as %s", fault.From(r.Refusal).Code)
	}
	summary, facts, problems := r.Call.Describe()
	fmt.Printf("\n%s\n", web.Reveal(summary))
	for _, fact := range facts {
		fmt.Printf("  %s: %s\n", fact.Label, web.Reveal(fact.Value))
	}
	fmt.Printf("\n%s\n", web.Reveal(r.Request.String()))
	if r.Call.Lookup != nil && r.Call.Lookup.ByMarker && !r.Call.CarriesMarker(r.Request) {
		problems = append(problems, errors.New("this request carries no marker, so the lookup could never find it"))
	}
	for _, problem := range problems {
		fmt.Fprintln(os.Stderr, "warning:", web.Reveal(problem.Error()))
	}
	return nil
}

func remarkOn(step checks.Step, cat *catalog.Catalog, r ops.Rehearsal) string {
	switch {
	case step == checks.StepAllow && r.Call.Allow == "", step == checks.StepObject && r.Object == nil, step == checks.StepRequire && r.Call.Require == nil:
		return "the tool has none"
	case step == checks.StepAllow:
		return string(r.Call.Allow)
	case step == checks.StepOnce:
		return cmp.Or(r.BusinessKey, "this call has none")
	case step == checks.StepCaps:
		return chargeWords(r)
	case step == checks.StepObject:
		return "version " + string(r.Object.Version)
	case step == checks.StepApproval && r.Tier.Key == "":
		return "no tier matches, so by default " + web.TierWords(r.Tier)
	case step == checks.StepApproval && r.Tier.When == "":
		return fmt.Sprintf("%s matches: %s", cat.Place(r.Tier.Key), web.TierWords(r.Tier))
	case step == checks.StepApproval:
		return fmt.Sprintf("%s matches (%s): %s", cat.Place(r.Tier.Key), r.Tier.When, web.TierWords(r.Tier))
	default:
		return ""
	}
}

func chargeWords(r ops.Rehearsal) string {
	var words []string
	for _, charge := range r.Charges {
		counts := fmt.Sprintf("counts %s towards %s, of %s", charge.Amount, charge.Cap, charge.Max)
		if charge.ExceedsCap() {
			counts += ", and so needs a person"
		}
		words = append(words, counts)
	}
	return cmp.Or(strings.Join(words, "; "), "this call counts towards none")
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/auth"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/invisible"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/checks"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/web/tools"
)

// callFlags describe one call of a tool, for `check` and `drill`.
type callFlags struct {
	Params string `placeholder:"JSON" help:"The tool's parameters, or @FILE to read them from a file."`
	Agent  string `placeholder:"NAME" help:"The calling agent. The default is the only one that has the tool."`
	User   string `placeholder:"CLAIMS" help:"The person it acts for: a verified address, or a token's claims as JSON or @FILE."`
}

func (f callFlags) rehearse(ctx context.Context, cat *catalog.Catalog, tool string) (r ops.Rehearsal, err error) {
	if cat.Tools[tool] == nil {
		return r, fmt.Errorf("%s has no tool named %q%s", cat.Name, tool, human.Suggest(tool, catalog.Names(cat.Tools)))
	}
	if f.User != "" && cat.OIDC == nil && len(cat.Directory) == 0 {
		return r, errors.New("--user: the configuration has no oidc section and no people, so no agent can act for a person")
	}
	caller, err := f.caller(cat, tool, "--agent")
	if err != nil {
		return r, err
	}
	if err := asConnected(ctx, cat, caller.User); err != nil {
		return r, err
	}
	params, err := inlineOrFile(cmp.Or(f.Params, "{}"))
	if err == nil {
		intent := lifecycle.Intent{OperationID: "rehearsal", Run: "rehearsal", Tool: tool, Params: params}
		r, err = ops.Rehearse(ctx, cat, caller, intent)
	}
	if err != nil {
		return r, fmt.Errorf("--params: %w", err)
	}
	return r, nil
}

// asConnected makes user, which may be nil, the person with that address who has connected an account, if any has.
func asConnected(ctx context.Context, cat *catalog.Catalog, user *identity.User) error {
	if user == nil || user.Address() == "" || cat.Connections == nil {
		return nil
	}
	all, err := cat.Connections.All(ctx)
	for _, c := range all {
		if c.Person.Address() == user.Address() {
			user.Issuer, user.Subject = c.Person.Issuer, c.Person.Subject
		}
	}
	return err
}

// caller returns who makes the call. agentSetting is how the agent can be chosen, for the error.
func (f callFlags) caller(cat *catalog.Catalog, tool, agentSetting string) (caller identity.Caller, err error) {
	agents := catalog.Names(cat.Agents)
	able := slices.DeleteFunc(slices.Clone(agents), func(agent string) bool { return cat.ToolOf(agent, tool) == nil })
	switch {
	case slices.Contains(agents, f.Agent):
		caller.Agent = f.Agent
	case f.Agent != "":
		return caller, fmt.Errorf("%s has no agent named %q%s", cat.Name, f.Agent, human.Suggest(f.Agent, agents))
	case len(able) == 0:
		return caller, fmt.Errorf("no agent has %s on its list of tools", tool)
	case len(able) > 1:
		return caller, fmt.Errorf("choose the caller with %s: %s", agentSetting, strings.Join(able, " or "))
	default:
		caller.Agent = able[0]
	}
	if f.User == "" {
		return caller, nil
	}
	claims, err := inlineOrFile(f.User)
	if !strings.ContainsAny(f.User[:1], "{@") {
		claims, err = jsondata.Encode(map[string]any{"sub": f.User, "email": f.User, "email_verified": true})
	}
	if err == nil {
		caller.User, err = auth.UserWithClaims(cat.OIDC, claims)
	}
	if err != nil {
		return caller, fmt.Errorf("--user: %w", err)
	}
	return caller, nil
}

func inlineOrFile(value string) ([]byte, error) {
	if path, ok := strings.CutPrefix(value, "@"); ok {
		content, err := os.ReadFile(path)
		return human.Normalize(content), err
	}
	return []byte(value), nil
}

func printRehearsal(cat *catalog.Catalog, r ops.Rehearsal) error {
	for _, step := range r.Passed {
		if step == checks.StepOnce && r.Call.Once == nil || step == checks.StepCaps && r.Call.Caps == nil ||
			step == checks.StepConnection && r.Connection == nil || step == checks.StepTrail && !r.Call.ReadsTrail ||
			step == checks.StepEgress && !r.Call.Labels.Has(config.Egress) {
			continue
		}
		fmt.Println(strings.TrimSpace(fmt.Sprintf("pass  %-17s %s", step, invisible.Reveal(remarkOn(step, cat, r)))))
	}
	if r.Refusal != nil {
		fmt.Printf("FAIL  %-17s %s\n", r.Failed, invisible.Reveal(r.Refusal.Error()))
		return fmt.Errorf("the call would be refused as %s", fault.From(r.Refusal).Code)
	}
	problems := printDescription(r)
	fmt.Printf("\n%s\n", invisible.Reveal(r.Request.String()))
	if r.Call.Lookup != nil && r.Call.Lookup.ByMarker && !r.Call.CarriesMarker(r.Request) {
		problems = append(problems, errors.New("this request carries no marker, so the lookup could never find it"))
	}
	for _, problem := range problems {
		fmt.Fprintln(os.Stderr, "warning:", invisible.Reveal(problem.Error()))
	}
	return nil
}

// printDescription prints what an approver would read, and returns what could not be rendered.
func printDescription(r ops.Rehearsal) []error {
	description, problems := r.Call.Describe()
	fmt.Printf("\n%s\n", invisible.Reveal(description.Summary))
	if because, err := r.Call.Because(r.Tier); err != nil {
		problems = append(problems, fmt.Errorf("because: %w", err))
	} else if because != "" {
		fmt.Printf("  Needs approval because: %s\n", invisible.Reveal(because))
	}
	for _, fact := range description.Facts {
		fmt.Printf("  %s: %s\n", fact.Label, invisible.Reveal(fact.Value))
	}
	return problems
}

func remarkOn(step checks.Step, cat *catalog.Catalog, r ops.Rehearsal) string {
	switch needs := tools.TierWords(context.Background(), r.Tier); {
	case step == checks.StepAllow && r.Call.Allow == "",
		step == checks.StepObject && r.Object == nil,
		step == checks.StepRequire && r.Call.Require == nil:
		return "the tool has none"
	case step == checks.StepAllow:
		return string(r.Call.Allow)
	case step == checks.StepConnection:
		return "the one that " + r.Connection.By + " made"
	case step == checks.StepOnce:
		return cmp.Or(r.BusinessKey, "this call has none")
	case step == checks.StepTrail:
		return "taken as empty"
	case step == checks.StepEgress:
		return "needs a person after both an untrusted and a private reply; its host is " + cmp.Or(r.Egress.Host, "not known")
	case step == checks.StepCaps:
		return chargeWords(r)
	case step == checks.StepObject:
		return "version " + string(r.Object.Version)
	case step == checks.StepApproval && r.Call.IsRead() && r.Call.ReadWhen != "":
		return fmt.Sprintf("it is a read (%s): %s", r.Call.ReadWhen, needs)
	case step == checks.StepApproval && r.Tier.Key == "":
		return "no tier matches, so by default " + needs
	case step == checks.StepApproval && r.Tier.When == "":
		return fmt.Sprintf("%s matches: %s", cat.Place(r.Tier.Key), needs)
	case step == checks.StepApproval:
		return fmt.Sprintf("%s matches (%s): %s", cat.Place(r.Tier.Key), r.Tier.When, needs)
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

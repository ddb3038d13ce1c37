package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/countersign/countersign/internal/auth"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/invisible"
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
	}
	if err == nil && c.Tool == "" {
		mayConnect := !c.Offline && c.Replay == ""
		if mayConnect {
			checkServers(ctx, cat)
			cat.CheckDatabases(ctx)
		}
		checkProvider(cat, mayConnect)
		_ = preflight(cat) // finish reports its errors.
	}
	for _, warning := range file.Warnings.Condensed() {
		fmt.Fprintln(os.Stderr, "warning:", invisible.Reveal(warning))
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
		fmt.Printf("%s is valid: %s, %s, %s.\n", cat.Name, human.Count(len(cat.Tools), "tool"),
			human.Count(len(cat.Targets), "target"), human.Count(len(cat.Agents), "agent"))
	}
	if failures == nil && len(cat.Tests) > 0 {
		fmt.Printf("%s passed.\n", human.Count(len(cat.Tests), "rule test"))
	}
	if c.Replay == "" {
		if failures == nil {
			printWaysOut(cat)
		}
		return failures
	}
	return errors.Join(failures, replay(ctx, cat, c.Replay))
}

// preflight makes the checks that a compiled configuration must also pass before agents may use it.
// `check`, a start and a reload all make them.
// The other commands do not, so that a failure cannot keep a key from being revoked.
func preflight(cat *catalog.Catalog) error {
	cat.CheckServerFolders()
	runRuleTests(cat)
	return cat.Err()
}

// checkProvider warns of what the sign-in provider may be unable to do. mayConnect lets it ask the provider.
func checkProvider(cat *catalog.Catalog, mayConnect bool) {
	provider := auth.NewProvider(cat.OIDC, cat.BaseURL)
	advice := []string{provider.SignOutAdvice()}
	if cat.AnyTier(func(t catalog.Tier) bool { return t.Fresh > 0 }) {
		advice = append(advice, provider.FreshAdvice(mayConnect))
	}
	for _, text := range advice {
		if text != "" {
			cat.Warnf("oidc.issuer", "%s", text)
		}
	}
}

// checkServers compares the tools with each MCP server's. One that is down, or has no readable token, gets a warning.
func checkServers(ctx context.Context, cat *catalog.Catalog) {
	needsTokens := false
	for _, t := range cat.Targets {
		needsTokens = needsTokens || t.MCP != nil && t.HasRefreshToken()
	}
	check := sync.OnceValue(func() error { cat.CheckServers(ctx); return nil })
	if err := withTokens(ctx, cat, needsTokens, check); err != nil {
		cat.Warnf("database_url", "%v", err)
		_ = check()
	}
}

package pilot

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/auth"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/importer/clientfile"
	"github.com/countersign/countersign/internal/invisible"
)

// Greeting is what a run tells the person once it serves.
type Greeting struct {
	*Plan
	Catalog *catalog.Catalog
	Entry   clientfile.Entry
	// TriedInstall is set if the run had --install.
	TriedInstall bool
	// Backup is set if this run has changed the client's file.
	Backup     string
	SignInLink string
}

func (g Greeting) String() string {
	var out strings.Builder
	say := func(format string, args ...any) { fmt.Fprintf(&out, format+"\n", args...) }
	say("\nCountersign serves %s at %s. Its settings are in %s", human.Count(len(g.Catalog.Tools), "tool"), g.Entry.URL,
		g.Folder.ConfigPath())
	say("\nSign in with this link. It works once, within %d minutes:\n\n  %s\n",
		int(auth.LinkLife.Minutes()), g.SignInLink)
	say("%s", g.aboutEntry())
	for _, server := range g.moved {
		if places := g.File.Mentions(server); len(places) > 0 {
			say("%s", invisible.Reveal(fmt.Sprintf("These settings name %s, and do not apply to its tools under the entry "+
				"%s until you change them:\n  %s", server.Name, clientfile.EntryName, strings.Join(places, "\n  "))))
		}
	}
	for _, path := range g.outdatedClients(g.Entry) {
		say("The entry in %s has an earlier address or key. Run this on that file too, with --install.", path)
	}
	if direct := g.direct(); len(direct) > 0 {
		say("Your client still reaches these by itself, with no approval here: %s.", namesOf(direct))
	}
	if stuck := g.unapprovable(); len(stuck) > 0 {
		say("You cannot approve your own agent's calls of %s. Give their approval `allow_self: true`, under refine.",
			strings.Join(stuck, ", "))
	}
	say("An agent with a shell on this account can get round Countersign: it can read %s, and sign itself in.", g.Folder)
	say("\nEach call that waits for you appears below. Ctrl-C stops Countersign, and the same command starts it again.")
	return out.String()
}

func (g Greeting) aboutEntry() string {
	if err := g.CheckProjects(); err != nil {
		return fmt.Sprintf("Do not put Countersign into %s: %s.\n", g.File.Path, invisible.Reveal(err.Error()))
	}
	var inPlace, orInstall string
	if !g.TriedInstall {
		orInstall = " Or run this again with --install."
	}
	if len(g.moved) > 0 {
		inPlace = " in place of " + namesOf(g.moved)
	}
	isInFile := g.File.Gateways[clientfile.EntryName] == g.Entry
	switch {
	case g.Backup != "":
		return fmt.Sprintf("%s now has the entry %s%s. Restart your client.\nThe file as it was is in %s\n",
			g.File.Path, clientfile.EntryName, inPlace, g.Backup)
	case isInFile && len(g.moved) > 0:
		return fmt.Sprintf("Remove %s from %s, and restart your client.%s\n", namesOf(g.moved), g.File.Path, orInstall)
	case isInFile:
		return fmt.Sprintf("%s has the entry %s already.\n", g.File.Path, clientfile.EntryName)
	default:
		return fmt.Sprintf("Put this entry into %s%s, and restart your client.%s\n%s\n%s",
			g.File.Path, inPlace, orInstall, g.File.AlsoNeeded(), g.File.Snippet(g.Entry))
	}
}

// direct returns the enabled servers that stay in the client's file.
func (g Greeting) direct() []clientfile.Server {
	return slices.DeleteFunc(slices.Clone(g.File.Servers), func(s clientfile.Server) bool {
		isMoved := slices.ContainsFunc(g.moved, func(moved clientfile.Server) bool { return moved.Name == s.Name })
		return isMoved || errors.Is(s.Err, clientfile.ErrDisabled)
	})
}

// unapprovable returns the tools whose rule needs a second person, while the pilot has only one.
func (g Greeting) unapprovable() (tools []string) {
	if len(g.Catalog.People) > 1 || g.Catalog.OIDC != nil {
		return nil
	}
	needsAnother := func(tier catalog.Tier) bool { return tier.Count > 0 && !tier.AllowSelf }
	for _, name := range catalog.Names(g.Catalog.Tools) {
		if slices.ContainsFunc(g.Catalog.Tools[name].Tiers, needsAnother) {
			tools = append(tools, name)
		}
	}
	return tools
}

func namesOf(servers []clientfile.Server) string {
	var names []string
	for _, s := range servers {
		names = append(names, s.Name)
	}
	return invisible.Reveal(strings.Join(names, ", "))
}

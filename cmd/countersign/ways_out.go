package main

import (
	"fmt"
	"strings"

	"github.com/countersign/countersign/internal/catalog"
)

// mostNames is how many names of a list are printed before the rest are counted.
const mostNames = 5

// printWaysOut says how outside text could have each agent send private data out, and what would stop that.
func printWaysOut(cat *catalog.Catalog) {
	for _, ways := range cat.WaysOut() {
		fmt.Printf("\nTools that %s can call with no approval, or under a grant:\n", someNames(ways.Agents))
		printTools(ways.Held, "Held for a person once the agent has read both outside text and private data", "")
		printTools(ways.TakeAddress, "Able to send data to a URL or a mail address",
			"If strangers can get it there, add `egress` to `labels`.")
		printTools(ways.Writes, "Able to write after the agent has read outside text",
			"If strangers can read what is written, add `egress` to `labels`.")
		missing := "`" + strings.Join(ways.MissingLabels, "` or `") + "`"
		printTools(ways.NeverHeld, "Labelled `egress` but never held, since none of the agent's tools is "+missing,
			"Label the tools whose replies hold strangers' text `untrusted`, and those with your own data `private`.")
		printTools(ways.UnlabelledReads, "Without `labels`, so that replies count as neither outside text nor private data",
			"Give each `labels: [untrusted]` or `[private]`, or `[]` if it is neither.")
	}
}

func printTools(tools []string, finding, remedy string) {
	if len(tools) > 0 {
		fmt.Println(strings.TrimSpace(fmt.Sprintf("- %s: %s. %s", finding, someNames(tools), remedy)))
	}
}

func someNames(names []string) string {
	if len(names) <= mostNames {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNames], ", "), len(names)-mostNames)
}

package catalog

import (
	"context"
	"regexp"
	"strings"
	"sync"

	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/target/mcptarget"
)

// maxDifferences is how many are listed for one tool.
const maxDifferences = 10

// allParams matches the `arguments` of a tool that stands for the server's own.
var allParams = regexp.MustCompile(`^\{\{\s*params\s*\}\}$`)

// listing is an MCP server's tools as they are now, or why it would not list them.
type listing struct {
	tools map[string]mcptarget.Tool
	err   error
}

// CheckServers asks each MCP server for its tools, and adds a warning for each way in which
// the configuration has drifted from them. It calls no tool.
func (c *Catalog) CheckServers(ctx context.Context) {
	listings := c.listServers(ctx)
	for _, name := range Names(listings) {
		if err := listings[name].err; err != nil {
			c.Warnf("targets."+name, "its tools were not compared: %v", err)
		}
	}
	for _, name := range Names(c.Tools) {
		if l := listings[c.Tools[name].Target.Name]; l != nil && l.err == nil {
			c.compareTool("tools."+name, c.Tools[name], l)
		}
	}
}

func (c *Catalog) listServers(ctx context.Context) map[string]*listing {
	listings := map[string]*listing{}
	var asking sync.WaitGroup
	for name, t := range c.Targets {
		if client, isMCP := t.Client.(*mcptarget.Client); isMCP {
			l := &listing{tools: map[string]mcptarget.Tool{}}
			listings[name] = l
			asking.Go(func() {
				var tools []mcptarget.Tool
				tools, l.err = client.ListTools(ctx)
				for _, tool := range tools {
					l.tools[tool.Name] = tool
				}
			})
		}
	}
	asking.Wait()
	return listings
}

func (c *Catalog) compareTool(key string, t *Tool, l *listing) {
	warn := func(key string, differences ...string) {
		if len(differences) > maxDifferences {
			differences = append(differences[:maxDifferences], "and more")
		}
		if text := strings.Join(differences, "; "); text != "" {
			c.Warnf(key, "has drifted: %s", t.Target.login.Redact(text))
		}
	}
	actions := t.actions()
	for _, at := range Names(actions) {
		call := actions[at].Call
		theirs, exists := l.tools[call.Tool]
		if arguments, areNamed := call.Arguments.(map[string]any); !exists {
			warn(at+".call.tool", "the server has no tool named "+call.Tool+human.Suggest(call.Tool, Names(l.tools)))
		} else if areNamed || call.Arguments == nil {
			warn(at+".call", theirs.ArgumentDrift(Names(arguments))...)
		}
	}
	// A tool that makes its own arguments has its own description and schema too.
	source, _ := t.Tool.Call.Arguments.(string)
	if theirs, exists := l.tools[t.Tool.Call.Tool]; exists && allParams.MatchString(source) {
		warn(key+".description", theirs.DescriptionDrift(t.Description))
		warn(key+".params", theirs.SchemaDrift(t.Params)...)
	}
	if theirs := l.tools[t.Tool.Call.Tool]; t.IsRead() && theirs.Writes() {
		warn(key+".kind", "it is a read here, and the server says that it writes; delete `kind: read`, so that a person approves each call")
	}
}

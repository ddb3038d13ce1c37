package pilot

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/importer"
	"github.com/countersign/countersign/internal/importer/mcpjson"
	"github.com/countersign/countersign/internal/invisible"
	"github.com/countersign/countersign/internal/target/mcptarget"
)

// Changes has a line for each server that differs from the last run. At the first run, all do.
func (p *Plan) Changes() string {
	var lines []string
	gone := maps.Clone(p.earlier)
	for _, now := range p.result.Servers {
		name := now.Server.Name
		earlier, isKnown := gone[name]
		delete(gone, name)
		if !isKnown {
			lines = append(lines, fmt.Sprintf("%s: added, with %s", name, human.Count(len(shownTools(now)), "tool")))
		} else if found := differences(earlier, now); len(found) > 0 {
			lines = append(lines, name+": "+strings.Join(found, "; "))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(gone)) {
		if p.wants(name) {
			lines = append(lines, name+": left out this time")
		} else {
			lines = append(lines, name+": removed")
		}
	}
	if len(lines) == 0 {
		return "The servers have not changed.\n"
	}
	var text strings.Builder
	for _, line := range lines {
		fmt.Fprintln(&text, invisible.Reveal(importer.OneLine(line))) // The names are others' text.
	}
	return text.String()
}

func differences(earlier, now mcpjson.Listed) (found []string) {
	if !earlier.Server.IsSame(now.Server) || !maps.Equal(earlier.Variables, now.Variables) {
		found = append(found, "its settings have changed")
	}
	if now.IsDown {
		found = append(found, "it is down, and keeps its tools")
	}
	const added, removed, freed, changed = "new", "gone", "now called read-only, so needing no approval", "changed"
	was, is, names := shownTools(earlier), shownTools(now), map[string][]string{}
	for name, tool := range is {
		switch before, isKnown := was[name]; {
		case !isKnown:
			names[added] = append(names[added], name)
		case tool.ReadOnly && !before.ReadOnly:
			names[freed] = append(names[freed], name)
		case !isSameTool(before, tool):
			names[changed] = append(names[changed], name)
		}
		delete(was, name)
	}
	names[removed] = slices.Collect(maps.Keys(was))
	for _, how := range []string{added, removed, freed, changed} {
		if slices.Sort(names[how]); len(names[how]) > 0 {
			found = append(found, how+": "+strings.Join(names[how], ", "))
		}
	}
	return found
}

func shownTools(listed mcpjson.Listed) map[string]mcptarget.Tool {
	tools := map[string]mcptarget.Tool{}
	for _, tool := range listed.Tools {
		if !listed.Server.Hides(tool.Name) {
			tools[tool.Name] = tool
		}
	}
	return tools
}

// isSameTool compares what an import takes. The layout of a schema's JSON does not count.
func isSameTool(a, b mcptarget.Tool) bool {
	var schemaA, schemaB any
	_ = json.Unmarshal(a.InputSchema, &schemaA) // A tool may have none.
	_ = json.Unmarshal(b.InputSchema, &schemaB)
	hasSameHints := a.ReadOnly == b.ReadOnly && a.IsOpenWorld() == b.IsOpenWorld()
	return a.Description == b.Description && hasSameHints && reflect.DeepEqual(schemaA, schemaB)
}

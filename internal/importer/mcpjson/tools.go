package mcpjson

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/importer"
	"github.com/countersign/countersign/internal/importer/clientfile"
	"github.com/countersign/countersign/internal/schema"
	"github.com/countersign/countersign/internal/target/mcptarget"
)

// maxSummary is in characters.
const maxSummary = 120

// standIn takes the real target's place while tools are checked. It is never contacted.
var standIn = importer.Mapping{{Key: "mcp", Value: map[string]any{"url": "https://example.invalid"}}}

// addTools gives each tool the name that it had earlier. Only a new one is prefixed, if its own is not free.
func addTools(result *importer.Result, listings []*listing, earlier map[string]Listed) {
	given, owners := map[string]bool{}, map[string]int{}
	for _, listed := range earlier {
		for _, name := range listed.Names {
			given[name] = true
		}
	}
	for _, l := range listings {
		for _, tool := range l.tools {
			if !l.source.Hides(tool.Name) {
				owners[tool.Name]++
			}
		}
	}
	isTaken := func(name string) bool { return given[name] || owners[name] > 0 || result.Tools.Has(name) }
	nameOf := func(l *listing, name string) string {
		switch {
		case l.earlier.Names[name] != "":
			return l.earlier.Names[name]
		case given[name] || owners[name] > 1 || strings.HasPrefix(name, "countersign_") || importer.Name(name) == "":
			return importer.Unique(importer.Name(l.name+"_"+name), isTaken)
		case !catalog.IsValidName(name):
			return importer.Unique(importer.Name(name), isTaken)
		default:
			return name
		}
	}
	for _, l := range listings {
		adding := &toolAdder{listing: l, result: result, fitted: map[string]string{}}
		for _, tool := range l.tools {
			name := nameOf(l, tool.Name)
			if err := adding.add(tool, name); err != nil {
				result.LeaveOut(fmt.Sprintf("the tool %s of %s", tool.Name, l.key), err)
				continue
			}
			if name != tool.Name && name != l.earlier.Names[tool.Name] {
				result.Notef("the tool %s of %s is named %s", tool.Name, l.key, name)
			}
			l.names[tool.Name] = name
		}
		adding.finishRecipe()
	}
}

// toolAdder adds the tools of one server.
type toolAdder struct {
	*listing
	result *importer.Result
	// recipe is nil if we have none for the server. fitted has the imported name of each tool that it was applied to.
	recipe *recipe
	fitted map[string]string
}

func (a *toolAdder) add(source mcptarget.Tool, name string) error {
	if a.source.Hides(source.Name) {
		return clientfile.ErrDisabled
	}
	params, err := paramsOf(source.InputSchema)
	if err != nil {
		return err
	}
	description := cmp.Or(strings.TrimSpace(source.Description), source.Title, source.Name)
	tool := importer.Tool{
		Name: name, Target: a.name, IsRead: source.ReadOnly, Params: params,
		Description: description, Summary: cmp.Or(source.Title, importer.Brief(description, maxSummary)),
	}
	tool.Labels = importer.GuessLabels(tool, importer.Traits{
		IsOpenWorld:    source.IsOpenWorld(),
		MayTakeURL:     schema.MayTakeURL(params),
		HasCredentials: a.hasCredentials || a.signsIn,
	})
	call := importer.Mapping{{Key: "tool", Value: source.Name}, {Key: "arguments", Value: "{{ params }}"}}
	tool.Action.Set("call", call)
	if source.ReadOnly && a.source.AsksAbout(source.Name) {
		tool.Action.Set("approval", importer.Approval(a.result.AllowSelf))
	}
	a.recipe = recipes()[source.Server]
	if a.recipe.knows(source) {
		misfit := a.addWithRecipe(source, tool)
		if misfit == nil {
			return nil
		}
		a.result.Notef("the %s recipe does not fit the tool %s of %s, which is imported without it: %s",
			a.recipe.name, source.Name, a.key, importer.OneLine(misfit.Error()))
	}
	tool.Labels = a.recipe.withLabels(source.Name, tool.Labels)
	if to := a.recipe.egressOfRead(source); to != nil {
		tool.Action.Set("egress_to", to)
	}
	return a.result.Add(tool, standIn)
}

func (a *toolAdder) addWithRecipe(source mcptarget.Tool, tool importer.Tool) error {
	settings, err := a.recipe.settingsFor(source, a.tools)
	if err != nil {
		return err
	}
	if a.source.AsksAbout(source.Name) { // Then no call of it goes without a person.
		settings = slices.DeleteFunc(settings, func(e importer.Entry) bool { return e.Key == "read_when" })
	}
	tool.Labels = a.recipe.withLabels(source.Name, nil) // The recipe knows better than the guess.
	tool.Summary, tool.Action = "", slices.Concat(tool.Action, settings)
	if err := a.result.Add(tool, standIn); err != nil {
		return err
	}
	a.fitted[source.Name] = tool.Name
	return nil
}

// finishRecipe adds what no tool could be checked with alone: the undos, and the target's outcome rules.
func (a *toolAdder) finishRecipe() {
	if len(a.fitted) == 0 {
		return
	}
	for own, name := range a.fitted {
		if undo := a.recipe.undoOf(own, a.fitted); undo != nil {
			extend(a.result.Tools, name, importer.Entry{Key: "undo", Value: undo})
		}
	}
	comment := fmt.Sprintf("These rules, and what its writes have after `call`, are from the %s recipe.", a.recipe.name)
	extend(a.result.Targets, a.name, importer.Entry{Key: "outcomes", Value: a.recipe.outcomes, Comment: comment})
}

// extend adds an entry to the tool or target of that name.
func extend(section importer.Mapping, name string, entry importer.Entry) {
	section.Set(name, append(mappingAt(section, name), entry))
}

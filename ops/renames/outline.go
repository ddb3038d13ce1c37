// Package renames keeps a change of configuration from making Countersign forget what was done. It has no I/O.
//
// Business keys, totals and pauses are stored under names from the configuration. So each configuration is compared
// with the one before it. A target, a tool or a cap that has only been renamed keeps the name under which its state is
// stored. Where a change may be a rename, but that cannot be known, it is refused for as long as there is state to
// lose.
package renames

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/countersign/countersign/internal/catalog"
)

// Outline is what is remembered of a configuration. Its JSON is stored.
type Outline struct {
	// These three also have those of earlier configurations, which may come back.
	Targets []Entry `json:"targets"`
	Tools   []Entry `json:"tools"`
	Caps    []Entry `json:"caps"`

	Keys   []Key   `json:"keys"`
	Agents []Agent `json:"agents"`
}

// Entry is a target, a tool or a cap. Business keys, fingerprints and totals are stored under their names.
type Entry struct {
	Name string `json:"name"`
	// StoredAs is the name under which those are stored.
	StoredAs string `json:"stored_as"`
	Likeness string `json:"likeness"`
	IsGone   bool   `json:"gone,omitzero"`

	// Tools are those of a target or a cap.
	Tools []string `json:"tools,omitempty"`

	// These are a tool's: the StoredAs of its target, the template of its resource, and a hash of all its settings.
	Target     string `json:"target,omitzero"`
	Resource   string `json:"resource,omitzero"`
	Definition string `json:"definition,omitzero"`

	// These are a cap's. Totals mean nothing under another Measure.
	Measure      string `json:"measure,omitzero"`
	Per          string `json:"per,omitzero"`
	IsByAgent    bool   `json:"by_agent,omitzero"`
	IsByResource bool   `json:"by_resource,omitzero"`
}

// Key is a tool's `once`.
type Key struct {
	Tool string `json:"tool"`
	// Target is the StoredAs of its target.
	Target    string `json:"target"`
	Wording   string `json:"wording"`
	IsByAgent bool   `json:"by_agent,omitzero"`
	// MadeBy names the earlier tools that made the same keys.
	MadeBy []string `json:"made_by,omitempty"`
}

type Agent struct {
	Name string `json:"name"`
	// SignsInAs has its `subject` and `client_id`, if any. Those go on working under another name.
	SignsInAs string   `json:"signs_in_as,omitzero"`
	Tools     []string `json:"tools,omitempty"`
}

// OutlineOf describes a configuration as if there had been none before it.
func OutlineOf(c *catalog.Catalog) (o Outline) {
	for _, name := range catalog.Names(c.Targets) {
		o.Targets = append(o.Targets, Entry{Name: name, StoredAs: name, Likeness: c.Targets[name].Likeness()})
	}
	for _, name := range catalog.Names(c.Tools) {
		tool := c.Tools[name]
		target := findStored(o.Targets, tool.Target.Name)
		target.Tools = append(target.Tools, name)
		if !tool.IsRead() {
			o.Tools = append(o.Tools, Entry{
				Name: name, StoredAs: name, Likeness: tool.Likeness(),
				Target: tool.Target.Name, Resource: tool.ResourceWording(), Definition: tool.Definition(),
			})
		}
		if wording := tool.KeyWording(); wording != "" {
			key := Key{Tool: name, Target: tool.Target.Name, Wording: wording, IsByAgent: tool.KeyReads("agent")}
			o.Keys = append(o.Keys, key)
		}
		for _, limit := range tool.Caps {
			o.addCap(limit, name)
		}
	}
	for _, name := range catalog.Names(c.Agents) {
		agent := c.Agents[name]
		o.Agents = append(o.Agents, Agent{Name: name, SignsInAs: agent.Subject + agent.ClientID, Tools: agent.Tools})
	}
	return o
}

func (o *Outline) addCap(limit *catalog.Cap, tool string) {
	if findStored(o.Caps, limit.Name) == nil {
		o.Caps = append(o.Caps, Entry{
			Name: limit.Name, StoredAs: limit.Name, Likeness: limit.Likeness(), Measure: limit.Measure(),
			Per: limit.Per.String(), IsByAgent: limit.ByReads("agent"), IsByResource: limit.ByReads("resource"),
		})
	}
	entry := findStored(o.Caps, limit.Name)
	entry.Tools = append(entry.Tools, tool)
}

// StoredNames says under which names a configuration's state is stored. Until Set is called, those are its own.
type StoredNames struct {
	targets, tools, caps atomic.Pointer[map[string]string]
}

// Set takes the names from the result of Follow.
func (n *StoredNames) Set(o Outline) {
	n.targets.Store(new(storedNames(o.Targets)))
	n.tools.Store(new(storedNames(o.Tools)))
	n.caps.Store(new(storedNames(o.Caps)))
}

// Target is the name under which a target's business keys are stored.
func (n *StoredNames) Target(name string) string { return storedAs(n.targets.Load(), name) }

// Tool is the name with which the fingerprints of a tool's calls are made.
func (n *StoredNames) Tool(name string) string { return storedAs(n.tools.Load(), name) }

// Cap is the name under which a cap's totals are stored.
func (n *StoredNames) Cap(name string) string { return storedAs(n.caps.Load(), name) }

func storedAs(names *map[string]string, name string) string {
	if names == nil {
		return name
	}
	return cmp.Or((*names)[name], name)
}

// storedNames gives each entry's StoredAs by its name. One that is gone gives way to one that has its name now.
func storedNames(entries []Entry) map[string]string {
	names := map[string]string{}
	for _, h := range slices.Backward(entries) {
		names[h.Name] = h.StoredAs
	}
	return names
}

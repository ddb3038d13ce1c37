// Package renames keeps a change of configuration from making Countersign forget what was done. It has no I/O.
//
// Business keys, totals and pauses are stored under names from the configuration. So each configuration is compared with the one
// before it. A target or a cap that has only been renamed keeps the name under which its state is stored. Where a change may be
// a rename, but that cannot be known, it is refused for as long as there is state to lose.
package renames

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/countersign/countersign/internal/catalog"
)

// Outline is what is remembered of a configuration. Its JSON is stored.
type Outline struct {
	// Targets and Caps also have those of earlier configurations, which may come back.
	Targets []Holder `json:"targets"`
	Caps    []Holder `json:"caps"`
	Tools   []Tool   `json:"tools"`
	Agents  []Agent  `json:"agents"`
}

// Holder is a target, which holds business keys, or a cap, which holds totals.
type Holder struct {
	Name string `json:"name"`
	// StoredAs is the name under which those are stored.
	StoredAs string `json:"stored_as"`
	Likeness string `json:"likeness"`
	IsGone   bool   `json:"gone,omitzero"`

	// These are a cap's. Totals mean nothing under another Measure.
	Measure   string   `json:"measure,omitzero"`
	Tools     []string `json:"tools,omitempty"`
	IsByAgent bool     `json:"by_agent,omitzero"`
}

// Tool is a tool that writes.
type Tool struct {
	Name string `json:"name"`
	// Target is the target's StoredAs.
	Target   string `json:"target"`
	Likeness string `json:"likeness"`
	// Key is the template of its business key. KeyedAs has the other tools' names under which it has made such keys.
	Key     string   `json:"key,omitzero"`
	KeyedAs []string `json:"keyed_as,omitempty"`
}

// Agent is an agent.
type Agent struct {
	Name string `json:"name"`
	// SignsInAs has its `subject` and `client_id`, which go on working under another name. It is empty if it has only keys.
	SignsInAs string `json:"signs_in_as,omitzero"`
}

// OutlineOf describes a configuration as if there had been none before it.
func OutlineOf(c *catalog.Catalog) (o Outline) {
	for _, name := range catalog.Names(c.Targets) {
		o.Targets = append(o.Targets, Holder{Name: name, StoredAs: name, Likeness: c.Targets[name].Likeness()})
	}
	for _, name := range catalog.Names(c.Tools) {
		tool := c.Tools[name]
		if !tool.IsRead() {
			o.Tools = append(o.Tools, Tool{Name: name, Target: tool.Target.Name, Likeness: tool.Likeness(), Key: tool.KeyWording()})
		}
		for _, limit := range tool.Caps {
			o.addCap(limit, name)
		}
	}
	for _, name := range catalog.Names(c.Agents) {
		agent := c.Agents[name]
		o.Agents = append(o.Agents, Agent{Name: name, SignsInAs: agent.Subject + agent.ClientID})
	}
	return o
}

func (o *Outline) addCap(limit *catalog.Cap, tool string) {
	i := slices.IndexFunc(o.Caps, func(h Holder) bool { return h.Name == limit.Name })
	if i < 0 {
		i = len(o.Caps)
		o.Caps = append(o.Caps, Holder{
			Name: limit.Name, StoredAs: limit.Name, Likeness: limit.Likeness(), Measure: limit.Measure(), IsByAgent: limit.IsByAgent(),
		})
	}
	o.Caps[i].Tools = append(o.Caps[i].Tools, tool)
}

// StoredNames says under which names a configuration's state is stored. Until Set is called, those are its own.
type StoredNames struct{ outline atomic.Pointer[Outline] }

// Set takes the names from the result of Follow.
func (n *StoredNames) Set(o Outline) { n.outline.Store(&o) }

// Target is the name under which a target's business keys are stored.
func (n *StoredNames) Target(name string) string { return storedAs(n.get().Targets, name) }

// Cap is the name under which a cap's totals are stored.
func (n *StoredNames) Cap(name string) string { return storedAs(n.get().Caps, name) }

func (n *StoredNames) get() *Outline { return cmp.Or(n.outline.Load(), &Outline{}) }

func storedAs(holders []Holder, name string) string {
	for _, h := range holders {
		if h.Name == name && !h.IsGone {
			return h.StoredAs
		}
	}
	return name
}

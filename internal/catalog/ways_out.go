package catalog

import (
	"reflect"
	"slices"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/schema"
)

// WaysOut says how private data could leave through some agents' tools. Each list names tools that can be called with
// no person seeing the call.
type WaysOut struct {
	// Held are those that the rule on egress covers. They are no way out.
	Held []string
	// TakeAddress take a URL or a mail address, and are not labelled egress.
	TakeAddress []string
	// Writes are the other writes without that label. They are listed only if the agent can read outside text.
	Writes []string
	// NeverHeld are labelled egress, but the rule cannot apply, since none of the agent's tools has the MissingLabels.
	NeverHeld, MissingLabels []string
	// UnlabelledReads give replies that the rule does not count. They are listed only if the agent has an egress tool.
	UnlabelledReads []string
}

// AgentsWaysOut are the ways out that each of some agents has.
type AgentsWaysOut struct {
	Agents []string
	WaysOut
}

// WaysOut groups the agents that have the same ones. It leaves out those of which there is nothing to say.
func (c *Catalog) WaysOut() (groups []AgentsWaysOut) {
	for _, agent := range Names(c.Agents) {
		ways := findWaysOut(c.ToolsOf(agent))
		i := slices.IndexFunc(groups, func(group AgentsWaysOut) bool { return reflect.DeepEqual(group.WaysOut, ways) })
		if i >= 0 {
			groups[i].Agents = append(groups[i].Agents, agent)
		} else if !reflect.ValueOf(ways).IsZero() {
			groups = append(groups, AgentsWaysOut{Agents: []string{agent}, WaysOut: ways})
		}
	}
	return groups
}

// findWaysOut takes all the tools of one agent.
func findWaysOut(tools []*Tool) (ways WaysOut) {
	missing := missingLabels(tools, config.Untrusted, config.Private)
	readsOutsideText := anyHasLabel(tools, config.Untrusted)
	hasEgress := anyHasLabel(tools, config.Egress)
	areAllLabelled := !slices.ContainsFunc(tools, func(t *Tool) bool { return t.Labels == nil })
	for _, t := range tools {
		readsUnseen := t.ReadWhen != "" || t.IsRead() && t.hasUnseenTier()
		writesUnseen := !t.IsRead() && t.hasUnseenTier()
		isEgress := t.Labels.Has(config.Egress)
		switch {
		case !readsUnseen && !writesUnseen:
			continue
		case isEgress && missing == nil:
			ways.Held = append(ways.Held, t.Name)
		case isEgress && areAllLabelled: // By its author's word, the agent has nothing to leak, or nobody to obey.
		case isEgress:
			ways.NeverHeld = append(ways.NeverHeld, t.Name)
			ways.MissingLabels = missing
		case t.takesAddress():
			ways.TakeAddress = append(ways.TakeAddress, t.Name)
		case writesUnseen && readsOutsideText:
			ways.Writes = append(ways.Writes, t.Name)
		}
		if readsUnseen && hasEgress && t.Labels == nil {
			ways.UnlabelledReads = append(ways.UnlabelledReads, t.Name)
		}
	}
	return ways
}

// missingLabels returns those of labels that none of the tools has.
func missingLabels(tools []*Tool, labels ...string) (missing []string) {
	for _, label := range labels {
		if !anyHasLabel(tools, label) {
			missing = append(missing, label)
		}
	}
	return missing
}

// hasUnseenTier reports whether some tier needs no approval, or lets a grant stand for one.
func (t *Tool) hasUnseenTier() bool {
	return slices.ContainsFunc(t.Tiers, func(tier Tier) bool { return tier.Count == 0 || tier.Grant != nil })
}

func (t *Tool) takesAddress() bool {
	return len(schema.URLNames(t.Params)) > 0 || schema.MayTakeURL(t.Params) || schema.TakesMailAddress(t.Params)
}

// checkEgressTo says nothing if `refine` has changed either key. That is how a person takes the label from an imported
// tool, and a pattern there may well match tools without it.
func (c *Catalog) checkEgressTo(key string, t *Tool) {
	isRefined := c.Refine.Changes(t.Name, "labels") || c.Refine.Changes(t.Name, "egress_to")
	if len(t.EgressTo) > 0 && !t.Labels.Has(config.Egress) && !isRefined {
		c.Warnf(key, "has no effect on a tool without the label egress; add that to `labels`, or remove this key")
	}
}

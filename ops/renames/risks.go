package renames

import (
	"fmt"
	"slices"
)

type State int

// The kinds. Each says what a Risk's Names are.
const (
	HeldKeys      State = iota // business keys held by writes of these tools
	Totals                     // totals of sent writes under the caps with these stored names
	Pause                      // a pause of these scopes
	UnknownWrites              // writes of these tools whose outcome is unknown
	AgentTotals                // totals of the first name, an agent's, under the caps with the other names
	RecentWrites               // writes of these agents within the last day
	Certain                    // nothing needs to be stored for the change to do harm
)

// Risk is a change that may be a rename or a rewording, and that would lose some state if there is any.
type Risk struct {
	State State
	Names []string
	// Problem names the key in the configuration, what would be lost, and the remedy.
	Problem string
}

// Risks lists those of going from before to next, which is the result of Follow. Only removing something is no risk,
// and nor is only adding something: so a change that is meant can always be made in two steps.
func Risks(before, next Outline) []Risk {
	return slices.Concat(
		keyRisks(before, next), capRisks(before, next), pauseRisks(before, next),
		replacedToolRisks(before, next), keptToolRisks(before, next), agentRisks(before, next))
}

func keyRisks(before, next Outline) (risks []Risk) {
	toolsBefore, tools := storedNames(before.Tools), storedNames(next.Tools)
	for _, was := range before.Keys {
		isStillMade := slices.ContainsFunc(next.Keys, was.isSameAs)
		for _, is := range next.Keys {
			isSameTool := toolsBefore[was.Tool] == tools[is.Tool]
			isNewTool := findStored(before.Tools, tools[is.Tool]) == nil
			mayBeAtSameTarget := is.Target == was.Target || findStored(next.Targets, was.Target).IsGone
			if !was.isSameAs(is) && (isSameTool || !isStillMade && isNewTool && mayBeAtSameTarget) {
				risks = append(risks, Risk{HeldKeys, append([]string{was.Tool}, was.MadeBy...), keyProblem(was, is)})
			}
		}
	}
	return risks
}

func keyProblem(was, is Key) string {
	const afresh = "To start afresh, remove the tool in one change, and add it again in the next."
	if was.Wording != is.Wording {
		return fmt.Sprintf("tools.%s.once: earlier writes hold business keys that were made by %q, "+
			"and the new wording would free them. Put that wording back. %s", is.Tool, was.Wording, afresh)
	}
	return fmt.Sprintf("tools.%s.target: earlier writes hold business keys at the target that it had, "+
		"and this would free them. If it is the same target, change its name and its address in separate changes. %s",
		is.Tool, afresh)
}

// removedAndAdded returns the entries that this change removes, provided that it also adds one, which it returns too.
func removedAndAdded(before, next []Entry) (removed []Entry, added string) {
	for _, is := range next {
		was := findStored(before, is.StoredAs)
		if was == nil || was.IsGone && !is.IsGone {
			added = is.Name
		} else if is.IsGone && !was.IsGone {
			removed = append(removed, is)
		}
	}
	if added == "" {
		return nil, ""
	}
	return removed, added
}

func capRisks(before, next Outline) (risks []Risk) {
	removed, added := removedAndAdded(before.Caps, next.Caps)
	for _, was := range removed {
		risks = append(risks, Risk{Totals, []string{was.StoredAs}, fmt.Sprintf(
			"caps.%s: it would start at 0, while the totals that the cap %s has now would be lost. "+
				"Keep that cap's `sum` and `by` as they were. To count in another way, "+
				"add a cap with another name beside it, and remove the old one in a later change.", added, was.Name)})
	}
	return risks
}

func pauseRisks(before, next Outline) (risks []Risk) {
	removed, added := removedAndAdded(before.Targets, next.Targets)
	for _, was := range removed {
		risks = append(risks, Risk{Pause, []string{"target:" + was.Name}, fmt.Sprintf(
			"targets.%s: it may be the target %s under a new name and address, and that one is paused. "+
				"Resume it first, or make the two changes separately.", added, was.Name)})
	}
	return risks
}

// replacedToolRisks are those of a tool that may have been both renamed and changed, so that its twins go unnoticed.
func replacedToolRisks(before, next Outline) (risks []Risk) {
	removed, added := removedAndAdded(before.Tools, next.Tools)
	for _, was := range removed {
		risks = append(risks, Risk{UnknownWrites, []string{was.Name}, fmt.Sprintf(
			"tools.%s: it may be the tool %s under a new name, and that one has writes whose outcome is unknown. "+
				"Nothing would hold back a second one. Settle them first, or make one change at a time.",
			added, was.Name)})
	}
	return risks
}

// keptToolRisks are those of a tool that stays: a cap may miss its new name, or read its reworded resource.
func keptToolRisks(before, next Outline) (risks []Risk) {
	for _, is := range next.Tools {
		was := findStored(before.Tools, is.StoredAs)
		if was == nil || was.IsGone {
			continue
		}
		for _, limit := range before.Caps {
			switch {
			case limit.IsGone || !slices.Contains(limit.Tools, was.Name):
			case was.Name != is.Name && !next.capCovers(limit.StoredAs, is.Name):
				risks = append(risks, Risk{Certain, nil, fmt.Sprintf(
					"tools.%s: it is the tool %s under a new name, and the cap %s would no longer count it. "+
						"Add it to that cap's `tools`, or change the cap in a separate change.",
					is.Name, was.Name, limit.Name)})
			case limit.IsByResource && was.Resource != is.Resource:
				risks = append(risks, Risk{Totals, []string{limit.StoredAs}, fmt.Sprintf(
					"tools.%s.resource: the cap %s has totals by resource, which were named by %q, "+
						"and the new wording would empty them. Put that wording back. "+
						"To start afresh, remove the tool in one change, and add it again in the next.",
					is.Name, limit.Name, was.Resource)})
			}
		}
	}
	return risks
}

// capCovers reports whether that cap, or one that this change makes of it, counts the tool.
func (o Outline) capCovers(storedAs, tool string) bool {
	limit := findStored(o.Caps, storedAs)
	if !limit.IsGone {
		return slices.Contains(limit.Tools, tool)
	}
	return slices.ContainsFunc(o.Caps, func(h Entry) bool { return !h.IsGone && slices.Contains(h.Tools, tool) })
}

// agentRisks are those of an agent that may have been renamed. IDs, pauses and some totals belong to its name.
func agentRisks(before, next Outline) (risks []Risk) {
	added := RemovedAgents(next, before)
	var byAgent, keyedByAgent []string
	for _, key := range before.Keys {
		if key.IsByAgent {
			keyedByAgent = slices.Concat(keyedByAgent, key.MadeBy, []string{key.Tool})
		}
	}
	for _, limit := range next.Caps {
		if limit.IsByAgent && !limit.IsGone {
			byAgent = append(byAgent, limit.StoredAs)
		}
	}
	for _, was := range RemovedAgents(before, next) {
		for _, is := range added {
			problem := func(loss string) string {
				return fmt.Sprintf("agents.%s: it may be the agent %s under a new name, and %s. "+
					"Keep the name. If it is another agent, remove the old one in a separate change.",
					is.Name, was.Name, loss)
			}
			risks = append(risks,
				Risk{Pause, []string{"agent:" + was.Name}, problem("that one is paused")},
				Risk{AgentTotals, append([]string{was.Name}, byAgent...),
					problem("that one's totals under caps would be lost")})
			if was.SignsInAs != "" && was.SignsInAs == is.SignsInAs || slices.Equal(was.Tools, is.Tools) {
				risks = append(risks,
					Risk{RecentWrites, []string{was.Name},
						problem("a replay of one of that one's writes would be sent again")},
					Risk{HeldKeys, keyedByAgent, problem("business keys that were made from that name would be freed")})
			}
		}
	}
	return risks
}

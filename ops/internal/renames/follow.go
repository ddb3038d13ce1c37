package renames

import (
	"fmt"
	"slices"
)

// Follow returns next, with the state of each target and cap stored under the name that it had before.
func Follow(before, next Outline) Outline {
	next.Targets = follow(before.Targets, next.Targets, isUnchanged, isAlike, hasSameName)
	next.Caps = follow(before.Caps, next.Caps, isUnchanged, isAlike, isSameCapRetuned, isSameCapRenamedAndRetuned)
	next.Tools = slices.Clone(next.Tools)
	for i := range next.Tools {
		tool := &next.Tools[i]
		tool.Target = storedAs(next.Targets, tool.Target)
		for _, was := range before.Tools {
			if was.makesSameKeysAs(*tool) {
				tool.KeyedAs = slices.Concat(tool.KeyedAs, was.KeyedAs, []string{was.Name})
			}
		}
		tool.KeyedAs = slices.Compact(slices.Sorted(slices.Values(tool.KeyedAs)))
	}
	return next
}

// These are the signs that a holder of the next configuration is one that there was before, from the surest down.

func isUnchanged(was, is Holder) bool { return hasSameName(was, is) && isAlike(was, is) }

func isAlike(was, is Holder) bool { return was.Likeness == is.Likeness }

func hasSameName(was, is Holder) bool { return was.Name == is.Name }

func isSameCapRetuned(was, is Holder) bool { return hasSameName(was, is) && was.Measure == is.Measure }

func isSameCapRenamedAndRetuned(was, is Holder) bool {
	sharesTool := slices.ContainsFunc(is.Tools, func(tool string) bool { return slices.Contains(was.Tools, tool) })
	return !was.IsGone && was.Measure == is.Measure && sharesTool
}

// follow returns next, and after it those of before that it has no successor for. Two never share a stored
// name: targets with one address may be different accounts, which only their secrets tell apart.
func follow(before, next []Holder, signs ...func(was, is Holder) bool) []Holder {
	left, next := slices.Clone(before), slices.Clone(next)
	isFollowed := make([]bool, len(next))
	for _, isSame := range signs {
		for i := range next {
			at := slices.IndexFunc(left, func(was Holder) bool { return isSame(was, next[i]) })
			if at >= 0 && !isFollowed[i] {
				next[i].StoredAs, isFollowed[i] = left[at].StoredAs, true
				left = slices.Delete(left, at, at+1)
			}
		}
	}
	for i := range next {
		for n := 2; !isFollowed[i] && findStored(before, next[i].StoredAs) != nil; n++ {
			next[i].StoredAs = fmt.Sprintf("%s#%d", next[i].Name, n) // No configured name has a "#".
		}
	}
	for _, was := range left {
		was.IsGone = true
		next = append(next, was)
	}
	return next
}

func findStored(holders []Holder, storedAs string) *Holder {
	i := slices.IndexFunc(holders, func(h Holder) bool { return h.StoredAs == storedAs })
	if i < 0 {
		return nil
	}
	return &holders[i]
}

func (t Tool) makesSameKeysAs(other Tool) bool {
	return t.Key != "" && t.Key == other.Key && t.Target == other.Target
}

// RenamedTargets gives the new name of each target that has one, by its old name. next is the result of Follow.
func RenamedTargets(before, next Outline) map[string]string {
	renamed := map[string]string{}
	for _, is := range next.Targets {
		if was := findStored(before.Targets, is.StoredAs); was != nil && was.Name != is.Name {
			renamed[was.Name] = is.Name
		}
	}
	return renamed
}

// RemovedAgents names the agents that next no longer has.
func RemovedAgents(before, next Outline) (names []string) {
	for _, was := range missingFrom(next.Agents, before.Agents, Agent.name) {
		names = append(names, was.Name)
	}
	return names
}

func (a Agent) name() string { return a.Name }

func (t Tool) name() string { return t.Name }

// missingFrom returns those of items whose name is not among the others'.
func missingFrom[T any](others, items []T, name func(T) string) []T {
	isThere := map[string]bool{}
	for _, other := range others {
		isThere[name(other)] = true
	}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return isThere[name(item)] })
}

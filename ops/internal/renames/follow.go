package renames

import (
	"fmt"
	"slices"
)

// Follow returns next, with the state of each target, tool and cap stored under the name that it had before.
func Follow(before, next Outline) Outline {
	next.Targets = follow(before.Targets, next.Targets, isUnchanged, isAlike, hasSameName)
	next.Caps = follow(before.Caps, next.Caps, isUnchanged, isAlike, isSameCapRetuned, isSameCapRenamedAndRetuned)
	targets := storedNames(next.Targets)
	next.Tools, next.Keys = slices.Clone(next.Tools), slices.Clone(next.Keys)
	for i := range next.Tools {
		next.Tools[i].Target = targets[next.Tools[i].Target]
	}
	next.Tools = follow(before.Tools, next.Tools, isUnchanged, hasSameName, isAlike)
	for i := range next.Keys {
		key := &next.Keys[i]
		key.Target = targets[key.Target]
		for _, was := range before.Keys {
			if was.isSameAs(*key) {
				key.MadeBy = slices.Concat(key.MadeBy, was.MadeBy, []string{was.Tool})
			}
		}
		key.MadeBy = slices.Compact(slices.Sorted(slices.Values(key.MadeBy)))
	}
	return next
}

// These are the signs that a holder of the next configuration is one that there was before, from the surest down.

func isUnchanged(was, is Holder) bool { return hasSameName(was, is) && isAlike(was, is) }

func isAlike(was, is Holder) bool { return was.Likeness == is.Likeness && was.Target == is.Target }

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

func (k Key) isSameAs(other Key) bool { return k.Wording == other.Wording && k.Target == other.Target }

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

// RemovedAgents returns the agents that next no longer has.
func RemovedAgents(before, next Outline) []Agent {
	return slices.DeleteFunc(slices.Clone(before.Agents), func(was Agent) bool {
		return slices.ContainsFunc(next.Agents, func(is Agent) bool { return is.Name == was.Name })
	})
}

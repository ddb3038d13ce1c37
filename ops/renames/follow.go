package renames

import (
	"fmt"
	"slices"
)

// Follow returns next, with the state of each target, tool and cap stored under the name that it had before.
func Follow(before, next Outline) Outline {
	next.Targets = follow(before.Targets, next.Targets, isUnchanged, all(hasSameLikeness, sharesTool),
		hasSameLikeness, hasSameName)
	next.Caps = follow(before.Caps, next.Caps, isUnchanged, hasSameLikeness, all(hasSameName, hasSameMeasure),
		all(wasPresent, hasSameMeasure, sharesTool, hasSamePeriod), all(wasPresent, hasSameMeasure, sharesTool))
	targets := storedNames(next.Targets)
	next.Tools, next.Keys = slices.Clone(next.Tools), slices.Clone(next.Keys)
	for i := range next.Tools {
		next.Tools[i].Target = targets[next.Tools[i].Target]
	}
	next.Tools = follow(before.Tools, next.Tools, isUnchanged, hasSameName,
		all(hasSameLikeness, hasSameDefinition), hasSameLikeness)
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

// Each matcher is a sign that an entry of the next configuration is one of the last. The surest come first.

func isUnchanged(was, is Entry) bool { return hasSameName(was, is) && hasSameLikeness(was, is) }

func hasSameLikeness(was, is Entry) bool {
	return was.Likeness == is.Likeness && was.Target == is.Target
}

func hasSameName(was, is Entry) bool { return was.Name == is.Name }

func hasSameDefinition(was, is Entry) bool { return was.Definition == is.Definition }

func hasSameMeasure(was, is Entry) bool { return was.Measure == is.Measure }

func hasSamePeriod(was, is Entry) bool { return was.Per == is.Per }

func wasPresent(was, _ Entry) bool { return !was.IsGone }

func sharesTool(was, is Entry) bool {
	return slices.ContainsFunc(is.Tools, func(tool string) bool { return slices.Contains(was.Tools, tool) })
}

type matcher func(was, is Entry) bool

func all(matchers ...matcher) matcher {
	return func(was, is Entry) bool {
		return !slices.ContainsFunc(matchers, func(holds matcher) bool { return !holds(was, is) })
	}
}

// onlyMatch returns the index of the one entry that matches, or -1 if none or several do.
func onlyMatch[H any](entries []H, matches func(H) bool) int {
	at := slices.IndexFunc(entries, matches)
	if at >= 0 && slices.ContainsFunc(entries[at+1:], matches) {
		return -1
	}
	return at
}

// follow returns next, and then those of before that have no successor. A matcher counts only if it leaves no choice.
// No two share a stored name: targets with one address may be different accounts, told apart only by their secrets.
func follow(before, next []Entry, matchers ...matcher) []Entry {
	next = slices.Clone(next)
	left := slices.Clone(before)
	var unmatched []*Entry
	for i := range next {
		unmatched = append(unmatched, &next[i])
	}
	for _, matches := range matchers {
		for _, isSame := range []matcher{all(wasPresent, matches), matches} {
			for _, is := range slices.Clone(unmatched) {
				from := onlyMatch(left, func(was Entry) bool { return isSame(was, *is) })
				if from < 0 {
					continue
				}
				if to := onlyMatch(unmatched, func(other *Entry) bool { return isSame(left[from], *other) }); to >= 0 {
					is.StoredAs = left[from].StoredAs
					left = slices.Delete(left, from, from+1)
					unmatched = slices.Delete(unmatched, to, to+1)
				}
			}
		}
	}
	for _, is := range unmatched {
		for n := 2; findStored(before, is.StoredAs) != nil; n++ {
			is.StoredAs = fmt.Sprintf("%s#%d", is.Name, n) // No configured name has a "#".
		}
	}
	for _, was := range left {
		was.IsGone = true
		next = append(next, was)
	}
	return next
}

func findStored(entries []Entry, storedAs string) *Entry {
	i := slices.IndexFunc(entries, func(h Entry) bool { return h.StoredAs == storedAs })
	if i < 0 {
		return nil
	}
	return &entries[i]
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

func RemovedAgents(before, next Outline) []Agent {
	return slices.DeleteFunc(slices.Clone(before.Agents), func(was Agent) bool {
		return slices.ContainsFunc(next.Agents, func(is Agent) bool { return is.Name == was.Name })
	})
}

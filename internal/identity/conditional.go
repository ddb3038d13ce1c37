package identity

import "strings"

// A conditional entry, such as "email:ann@example.com (finance)", matches the person with that address only while they are in that group.

const conditionStart = " ("

// OnlyIn makes a conditional entry of an "email:" entry and a group, both normalized.
func OnlyIn(emailEntry, group string) string { return emailEntry + conditionStart + group + ")" }

// SplitCondition returns an entry without its condition, and the group in that. The group is empty for an ordinary entry.
func SplitCondition(entry string) (plain, group string) {
	if !strings.HasPrefix(entry, "email:") {
		return entry, ""
	}
	plain, group, _ = strings.Cut(entry, conditionStart)
	return plain, strings.TrimSuffix(group, ")")
}

// addressEntries returns the entries that match a verified address, for a person in these normalized groups.
func addressEntries(address string, groups []string) []string {
	if strings.Contains(address, conditionStart) { // It could pose as a conditional entry.
		return nil
	}
	entries := []string{Normalize("email:" + address)}
	for _, group := range groups {
		entries = append(entries, OnlyIn(entries[0], group))
	}
	return entries
}

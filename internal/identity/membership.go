package identity

import (
	"slices"
	"strings"
)

// Memberships lists the normalized entries of a role or rule that match the
// person: their groups, and their address if it is verified, by itself and with each group as its condition.
func (p Person) Memberships() []string {
	var memberships []string
	for _, group := range p.Groups {
		// Whoever can name a group must not be able to pose as an address.
		group = Normalize(group)
		if !strings.HasPrefix(group, "email:") {
			memberships = append(memberships, group)
		}
	}
	if p.EmailVerified && p.Email != "" {
		memberships = append(memberships, addressEntries(p.Email, memberships)...)
	}
	return memberships
}

// StorableMemberships is Memberships without those that PostgreSQL's text cannot hold.
func (p Person) StorableMemberships() []string {
	return slices.DeleteFunc(p.Memberships(), func(entry string) bool { return strings.ContainsRune(entry, 0) })
}

// In reports whether the person matches any of the normalized entries.
func (p Person) In(entries []string) bool {
	return slices.ContainsFunc(p.Memberships(), func(m string) bool { return slices.Contains(entries, m) })
}

// Normalize makes equal entries compare equal. Keycloak's "/leads" is "leads",
// but its "/europe/leads" is not. An address ignores ASCII case only, so that
// no other letter can fold into someone else's.
func Normalize(entry string) string {
	address, ok := strings.CutPrefix(entry, "email:")
	if !ok {
		return strings.TrimPrefix(entry, "/")
	}
	return "email:" + strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, strings.TrimSpace(address))
}

// A conditional entry, such as "email:ann@example.com (finance)", matches that person only while in that group.

const conditionStart = " ("

// OnlyIn makes a conditional entry of an "email:" entry and a group, both normalized.
func OnlyIn(emailEntry, group string) string { return emailEntry + conditionStart + group + ")" }

// SplitCondition returns an entry without its condition, and the condition's group, which may be empty.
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

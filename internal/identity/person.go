// Package identity has plain values for the people and agents who call. It does no I/O: package auth authenticates them.
package identity

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
)

// Person is someone whom the provider vouched for, or whom the configuration names.
type Person struct {
	Issuer        string   `json:"issuer"`
	Subject       string   `json:"sub"`
	Name          string   `json:"name,omitzero"`
	Email         string   `json:"email,omitzero"`
	EmailVerified bool     `json:"email_verified,omitzero"`
	Groups        []string `json:"groups,omitempty"`
	// Aliases are the provider's other names for the person.
	Aliases []string `json:"aliases,omitempty"`
	// GroupsWithheld is set when the provider said that there were too many
	// groups to send. It is not the same as having none.
	GroupsWithheld bool `json:"groups_withheld,omitzero"`
	// GroupsUnread is set when the ID token had no groups, and the userinfo request for them failed.
	GroupsUnread bool `json:"groups_unread,omitzero"`
}

// Key identifies the person by issuer and subject, which never change.
func (p Person) Key() string {
	sum := sha256.Sum256([]byte(p.Issuer + "\x00" + p.Subject))
	return base64.RawURLEncoding.EncodeToString(sum[:16])
}

// Names lists the person's subject, address and aliases, in lower case. Some providers give one person a
// different subject in each application or kind of token, so only a shared name shows that two identities are the
// same person. Not all names are verified: use a match to refuse, and never to permit.
func (p Person) Names() []string {
	var names []string
	for _, name := range append([]string{p.Subject, p.Email}, p.Aliases...) {
		if name != "" && !strings.ContainsRune(name, 0) {
			names = append(names, strings.ToLower(name))
		}
	}
	return names
}

// Label is what to call the person on a page.
func (p Person) Label() string { return cmp.Or(p.Email, p.Name, p.Subject) }

// Actor names the person in the event log, as "user:SUBJECT LABEL".
func (p Person) Actor() string { return "user:" + url.PathEscape(p.Subject) + " " + p.Label() }

// AgentActor names an agent in the event log.
func AgentActor(name string) string { return "agent:" + name }

// ActorLabel turns an actor from the event log back into a name for a page.
func ActorLabel(actor string) string {
	if _, label, ok := strings.Cut(actor, " "); ok {
		return label
	}
	return strings.TrimPrefix(actor, "agent:")
}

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

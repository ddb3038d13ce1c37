package approvals

import (
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
)

// Who may see and decide an operation is stated once, as tags that the operation and the person share. The checks here
// compare them in Go. Lists compare the same tags in SQL, so the inbox and the Approve button cannot disagree.
const (
	groupPrefix     = "in:"  // may decide it
	personPrefix    = "id:"  // asked for it, or has decided it
	exclusionPrefix = "not:" // may not approve it now
	requesterPrefix = "own:" // may not approve it in another's place
)

// GroupTags are shared with the ballots that ask person.
func GroupTags(person identity.Person) []string {
	return prefixed(groupPrefix, person.Memberships()...)
}

// ExclusionTags are shared with the ballots that person may not approve.
func ExclusionTags(person identity.Person) []string { return namesOf(exclusionPrefix, person) }

// CoverExclusionTags are shared with the ballots that deputy may not approve in giver's place.
func CoverExclusionTags(deputy, giver identity.Person) []string {
	return append(ExclusionTags(giver), namesOf(requesterPrefix, deputy)...)
}

func namesOf(prefix string, person identity.Person) []string {
	return prefixed(prefix, append(person.Names(), person.Key())...)
}

// ViewerTags are shared with the operations that person may see.
func ViewerTags(person identity.Person) []string {
	return append(GroupTags(person), personPrefix+person.Key())
}

// RequesterTags are in the audience of every operation that was asked for user, who may be nil.
func RequesterTags(user *identity.Person) []string {
	if user == nil {
		return []string{}
	}
	return []string{personPrefix + user.Key()}
}

// Audience returns an operation's tags. user is whom the agent acts for, if
// anyone, and deciders has the keys of all who have decided any revision.
func (b Ballot) Audience(user *identity.Person, deciders []string, isPending bool) []string {
	tags := append(prefixed(personPrefix, deciders...), prefixed(groupPrefix, b.Asked()...)...)
	tags = append(tags, RequesterTags(user)...) // Never nil, which would be stored as NULL.
	if isPending {
		tags = append(tags, b.givenTags()...)
		tags = append(tags, b.selfTags(user)...)
	}
	if isPending && b.AllowSelf && user != nil {
		tags = append(tags, namesOf(requesterPrefix, *user)...)
	}
	return tags
}

func InAudience(person identity.Person, audience []string) bool {
	return overlap(ViewerTags(person), audience)
}

// CheckDecide says why person cannot approve or reject, or returns nil. user is whom the agent acts for, if anyone.
func (b Ballot) CheckDecide(person identity.Person, user *identity.Person) error {
	switch {
	case !person.In(b.mayDecide()):
		return fault.New(fault.Forbidden, b.whoMayDecide())
	case overlap(ExclusionTags(person), b.selfTags(user)):
		return fault.New(fault.Forbidden, msg.AskedInYourName)
	}
	return nil
}

func (b Ballot) hasApproved(person identity.Person) bool {
	return overlap(ExclusionTags(person), b.givenTags())
}

func isRequester(person identity.Person, user *identity.Person) bool {
	return user != nil && overlap(ExclusionTags(person), ExclusionTags(*user))
}

// givenTags exclude all who have had a part in an approval.
func (b Ballot) givenTags() (tags []string) {
	for _, approval := range b.Given {
		tags = append(tags, voterTags(approval.By)...)
		if approval.For != nil {
			tags = append(tags, voterTags(*approval.For)...)
		}
	}
	return tags
}

// voterTags name a person who has voted. One verified address is one person, however they sign in.
func voterTags(person identity.Person) []string {
	switch {
	case person.Address() != "":
		return prefixed(exclusionPrefix, person.Key(), strings.ToLower(person.Email))
	case person.Email != "": // A provider may leave out email_verified for someone who also has a link.
		byLink, _ := identity.Directory{}.Find(person.Email)
		return prefixed(exclusionPrefix, person.Key(), byLink.Key())
	default:
		return prefixed(exclusionPrefix, person.Key())
	}
}

// selfTags exclude the person for whom the agent acts, under any name that they are known by.
func (b Ballot) selfTags(user *identity.Person) []string {
	if user == nil || b.AllowSelf {
		return nil
	}
	return ExclusionTags(*user)
}

func (b Ballot) whoMayDecide() msg.Message {
	asked := b.mayDecide()
	if len(asked) == 0 {
		return msg.OnlyApproversDecide
	}
	who := msg.Verbatim(asked[0])
	for _, entry := range asked[1:] {
		who = msg.Or(who, msg.Verbatim(entry))
	}
	return msg.OnlyTheseDecide(who)
}

func prefixed(prefix string, names ...string) []string {
	tags := make([]string, len(names))
	for i, name := range names {
		tags[i] = prefix + name
	}
	return tags
}

// overlap is PostgreSQL's && for arrays.
func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(tag string) bool { return slices.Contains(b, tag) })
}

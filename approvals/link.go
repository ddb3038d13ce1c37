package approvals

import (
	"bytes"
	"crypto/sha256"
	"slices"

	"github.com/google/uuid"
)

// A link that a reply gave before the first private one cannot hold private data. But which link the agent follows can
// tell it: a page may offer one for each letter. So the choices are bounded too.
const (
	// MaxLinksToSite is the most that a site may have, for any of them to be followed. No alphabet is that short.
	MaxLinksToSite = 8
	// MaxChoices bounds the product, over a trail's followed links, of how many there were to choose from.
	// Stopping early is a choice too. So from one set of links, strangers can tell apart at most 1,957 sequences, which
	// is under 11 bits. Six links give that many: any of them, in any order.
	MaxChoices = 1000
)

// FollowedLink is one that a read has followed with nobody asked.
type FollowedLink struct {
	Operation uuid.UUID `json:"-"`
	Hash      []byte    `json:"hash"`
	Choices   int       `json:"choices"`
}

// PassByLink returns a pass for a read that only follows link, or none. offered has the site of each link that replies
// gave before the first private one. followed are the trail's earlier passes.
func PassByLink(link string, offered map[string]string, followed []FollowedLink) Pass {
	linksTo := map[string]int{}
	for _, site := range offered {
		linksTo[site]++
	}
	choices, isChoice := 0, false
	for other, site := range offered {
		if linksTo[site] <= MaxLinksToSite && !wasFollowed(other, followed) {
			choices++
			isChoice = isChoice || other == link
		}
	}
	product := choices
	for _, earlier := range followed {
		product = min(product*earlier.Choices, MaxChoices+1)
	}
	if !isChoice || product > MaxChoices {
		return Pass{}
	}
	return Pass{Link: &FollowedLink{Hash: hashOfLink(link), Choices: choices}}
}

func wasFollowed(link string, followed []FollowedLink) bool {
	hash := hashOfLink(link)
	return slices.ContainsFunc(followed, func(f FollowedLink) bool { return bytes.Equal(f.Hash, hash) })
}

func hashOfLink(link string) []byte {
	sum := sha256.Sum256([]byte(link))
	return sum[:16]
}

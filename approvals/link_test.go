package approvals_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/countersign/countersign/approvals"
)

// mostSequences is the figure in the comment on MaxChoices.
const mostSequences = 1957

// offering has that many links to each of some sites. A link is named for its site and its place, as "0/0" is.
func offering(linksToEach ...int) map[string]string {
	offered := map[string]string{}
	for site, links := range linksToEach {
		for place := range links {
			offered[fmt.Sprintf("%d/%d", site, place)] = fmt.Sprint(site)
		}
	}
	return offered
}

func oneLinkToEach(sites int) map[string]string { return offering(slices.Repeat([]int{1}, sites)...) }

func TestLinksAreFollowedOnceAndWithinTheBoundOnChoices(t *testing.T) {
	for name, c := range map[string]struct {
		offered map[string]string
		links   []string
		// choices is 0 for each link that is held.
		choices []int
	}{
		"nothing was offered":        {nil, []string{"0/0"}, []int{0}},
		"only an exact link":         {offering(2), []string{"0/2", "0/", "0/1"}, []int{0, 0, 2}},
		"each link once":             {offering(2), []string{"0/0", "0/0", "0/1", "0/1"}, []int{2, 0, 1, 0}},
		"the most that a site has":   {offering(8), []string{"0/7"}, []int{8}},
		"a site with more":           {offering(9, 2), []string{"0/0", "1/0"}, []int{0, 2}},
		"ten sites":                  {oneLinkToEach(10), []string{"0/0", "1/0", "2/0", "3/0"}, []int{10, 9, 8, 0}},
		"the most choices":           {oneLinkToEach(1000), []string{"0/0", "1/0"}, []int{1000, 0}},
		"more than the most choices": {oneLinkToEach(1001), []string{"0/0"}, []int{0}},
	} {
		var followed []approvals.FollowedLink
		choices := make([]int, len(c.links))
		for i, link := range c.links {
			if pass := approvals.PassByLink(link, c.offered, followed); pass.Link != nil {
				followed, choices[i] = append(followed, *pass.Link), pass.Link.Choices
			}
		}
		if !slices.Equal(choices, c.choices) {
			t.Errorf("%s: the choices were %v, want %v", name, choices, c.choices)
		}
	}
}

func TestTheProductOfChoicesDoesNotOverflow(t *testing.T) {
	followed := slices.Repeat([]approvals.FollowedLink{{Choices: 512}}, 8)
	if pass := approvals.PassByLink("0/0", offering(1), followed); pass.Link != nil {
		t.Errorf("got the pass %+v", pass.Link)
	}
}

// countSequences counts what strangers can see an agent do from here on: stop, or follow any link that it may.
func countSequences(offered map[string]string, followed []approvals.FollowedLink) int {
	count := 1
	for link := range offered {
		if pass := approvals.PassByLink(link, offered, followed); pass.Link != nil {
			count += countSequences(offered, append(slices.Clip(followed), *pass.Link))
		}
	}
	return count
}

func TestStrangersCanTellApartOnlySoManySequencesOfLinks(t *testing.T) {
	for links, want := range map[int]int{0: 1, 1: 2, 5: 326, 6: mostSequences, 7: 1100, 10: 821, 11: 1112, 12: 145} {
		if got := countSequences(oneLinkToEach(links), nil); got != want {
			t.Errorf("%d links give %d sequences, want %d", links, got, want)
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 12 {
		linksToEach := make([]int, 1+random.IntN(3))
		for site := range linksToEach {
			linksToEach[site] = 1 + random.IntN(approvals.MaxLinksToSite+2)
		}
		if got := countSequences(offering(linksToEach...), nil); got > mostSequences {
			t.Errorf("sites with %v links give %d sequences", linksToEach, got)
		}
	}
}

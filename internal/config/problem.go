package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Problem is one complaint about a key.
type Problem struct {
	File  string
	Line  int
	Key   string
	Cause string
}

func (p Problem) String() string {
	if p.Key == "" {
		return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Cause)
	}
	return fmt.Sprintf("%s:%d: %s: %s", p.File, p.Line, p.Key, p.Cause)
}

// Problems is an error that lists complaints, one a line, in file order.
type Problems []Problem

func (ps Problems) Error() string {
	var lines []string
	byPlace := func(a, b Problem) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) }
	for _, p := range slices.SortedStableFunc(slices.Values(ps), byPlace) {
		lines = append(lines, p.String())
	}
	return strings.Join(lines, "\n")
}

// mostAlike is how many problems with one cause Condensed lists.
const mostAlike = 10

// Condensed returns a line for each problem, but only counts those past the first few with one cause.
// Hundreds of imported tools would otherwise bury the warning that matters.
func (ps Problems) Condensed() (lines []string) {
	alike := map[string]int{}
	for _, p := range ps {
		alike[p.Cause]++
		if alike[p.Cause] <= mostAlike {
			lines = append(lines, p.String())
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(alike)) {
		if more := alike[cause] - mostAlike; more > 0 {
			lines = append(lines, fmt.Sprintf("and %d more: %s", more, cause))
		}
	}
	return lines
}

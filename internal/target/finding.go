package target

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Match says whether a lookup found the write.
type Match string

// A Miss saw the whole, current list. Any sign of a failed, partial, shifted or cached view is Inconclusive.
const (
	Hit          Match = "hit"
	Miss         Match = "miss"
	Inconclusive Match = "inconclusive"
)

// Finding is what one lookup saw.
type Finding struct {
	Match              Match
	Pages, Items, Hits int
	// ByReceipt is set on a hit that is the receipt which the write itself committed.
	ByReceipt bool
	// IsOtherWrite is set on an inconclusive finding if the operation's ID has a receipt that may be for other
	// parameters. That never changes, and nothing more can be written under the ID.
	IsOtherWrite bool
	// IsUnanswered is set when an MCP server's answer was lost, or asked for a retry. Another lookup may do better.
	IsUnanswered bool
	// Result is made from the first hit, and ExtraResults from the next few.
	Result       jsontext.Value
	ExtraResults []jsontext.Value
	// Excerpt shows the hits, or the page that failed.
	Excerpt string
	// Problem says why the search is incomplete.
	Problem string
	Signal
}

// These bound a Finding's Excerpt and ExtraResults, which are kept in an operation's record.
const maxExcerpts, maxExtraResults, maxExtraResultBytes = 5, 4, 16 << 10

func (r Reply) EvalItems() ([]any, error) {
	data, _, err := r.Lookup.Items.Eval(r.Vars)
	items, isList := data.([]any)
	if err == nil && !isList {
		err = fmt.Errorf("`%s` is not a list", r.Lookup.Items.Source)
	}
	return items, err
}

// Matches makes item the reply's `item`, and tests it with the lookup's `match`.
func (r Reply) Matches(item any) (bool, error) {
	r.Vars["item"] = item
	matches, err := r.Test(r.Lookup.Match)
	if err != nil && r.Lookup.ByMarker {
		matches, _ = r.Lookup.Match.Test(r.Vars) // Garbling can hide a marker, but cannot make one.
	}
	if err != nil && !matches {
		return false, fmt.Errorf("an item cannot be judged: %w", err)
	}
	return matches, nil
}

// AddHit counts the reply's `item` as a hit. It fails only if it is the first, and its result cannot be made.
func (f *Finding) AddHit(r Reply) (err error) {
	f.Hits++
	if f.Hits <= maxExcerpts {
		f.Excerpt = strings.TrimPrefix(f.Excerpt+"\n"+r.Excerpt(string(r.Encode(r.Vars["item"]))), "\n")
	}
	if f.Hits == 1 {
		f.Result, err = r.RenderResult(r.Lookup.Result)
	} else if len(f.ExtraResults) < maxExtraResults {
		if result, err := r.RenderResult(r.Lookup.Result); err == nil && len(result) <= maxExtraResultBytes {
			f.ExtraResults = append(f.ExtraResults, result)
		}
	}
	return err
}

// Reading is what one read of a tool's `confirm` saw.
type Reading struct {
	// IsAnswered is set when the reply showed the object, or that it is gone. Holds is set if the write intended that.
	IsAnswered, Holds bool
	// IsHopeless is set when the request cannot be made, so that trying again would not help.
	IsHopeless bool
	// Message is the tool's own, for a check that does not hold.
	Message, Problem, Excerpt string
	Signal
}

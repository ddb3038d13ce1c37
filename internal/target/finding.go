package target

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/expr"
)

// Match says whether a lookup found the write.
type Match string

// A Miss saw the whole list as it is now. Any sign of a failed, partial, shifted or cached view makes a lookup Inconclusive.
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
	// IsUnanswered is set when an MCP server's answer was lost, or said to come back, so that another lookup may do better.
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

// These bound a Finding's ExtraResults, which are kept in an operation's record.
const maxExtraResults, maxExtraResultBytes = 4, 16 << 10

// WithExtraResult adds the result of a further hit, made from vars, to those so far. It leaves out one that is past the limits, or cannot be made.
func (r Replies) WithExtraResult(extras []jsontext.Value, tree any, vars expr.Vars) []jsontext.Value {
	if len(extras) == maxExtraResults {
		return extras
	}
	if result, err := r.Result(tree, vars); err == nil && len(result) <= maxExtraResultBytes {
		return append(extras, result)
	}
	return extras
}

// Reading is what one read of a tool's `confirm` saw.
type Reading struct {
	// IsAnswered is set when the reply showed the object, or that it is gone. Holds then says whether that is as the write intended.
	IsAnswered, Holds bool
	// IsHopeless is set when the request cannot be made, so that trying again would not help.
	IsHopeless bool
	// Message is the tool's own, for a check that does not hold.
	Message, Problem, Excerpt string
	Signal
}

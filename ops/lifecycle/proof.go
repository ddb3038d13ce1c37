package lifecycle

import (
	"slices"
	"time"

	"github.com/countersign/countersign/internal/target"
)

// Proof of absence is the one step that turns doubt into a second send without
// a key, so all that it needs is stated here. Whatever falls short goes to an operator.

// provesAbsence reports whether a lookup begun at begunAt shows that the write did not happen, and will not.
func (r Recovery) provesAbsence(f *target.Finding, begunAt time.Time) bool {
	// A target reports a Miss only for a view that was complete, steady and fresh.
	return r.MissWouldProve(begunAt) && f != nil && f.Match == target.Miss
}

// MissWouldProve adds the one condition on time: a request that has not landed by the end of the quiet time never will.
// Nor will one that the lookup has fenced out.
func (r Recovery) MissWouldProve(begunAt time.Time) bool {
	return r.CanProveAbsence && (r.Fences || !begunAt.Before(r.QuietUntil))
}

func (r Recovery) canProveAbsence(tool *target.Tool) bool {
	return r.CanLookUp &&
		(tool.HasReceipts || tool.Lookup.Conclusive) && // The lookup lists all that the target stored.
		!r.Unmarked && // The request carried the marker that the lookup seeks.
		!r.Reconfigured && // The lookup asks the account that got the request, in the way that was promised then.
		!r.Accepted // The target never said that it took the request, which it could then carry out at any time.
}

func (o *Brief) wasAccepted() bool {
	return slices.ContainsFunc(o.Attempts, func(a Attempt) bool { return a.Accepted && a.Revision == o.RevisionNumber })
}

// isReconfigured reports whether tool, which may be nil, has another account or contract than the request had.
func (o *Brief) isReconfigured(tool *target.Tool) bool {
	d := o.Doubt
	return tool == nil || tool.Contract != d.Contract || tool.Target != d.Target ||
		d.Account != "" && tool.Account != d.Account // The first release did not store the account.
}

package lifecycle

import (
	"cmp"

	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

// An error is an answer, not a lost one. A write that gets one ends as Errored, and calls no operator.
// Its effect is unknown, since the target said no, and did not say whether it had done a part.

// CodeTargetError is the code of such an error. An unknown outcome can have it too, for as long as it lasts.
const CodeTargetError = "target_error"

// HasTargetError reports whether the target answered the write with an error that leaves its effect unknown.
func (o *Brief) HasTargetError() bool { return o.Error != nil && o.Error.Code == CodeTargetError }

// WantsLookupFirst reports whether the write should be looked for before the answer is recorded. tool may be nil.
func WantsLookupFirst(answer target.Answer, tool *target.Tool) bool {
	return answer.Outcome == target.Errored && answer.ByDefault && tool != nil && tool.Lookup != nil && tool.Once == nil
}

// outcomeOf is how an answer counts for o. A write with a business key must know its effect, so it is reconciled.
func (o *Brief) outcomeOf(answer target.Answer, tool *target.Tool) target.Outcome {
	switch {
	case answer.Outcome != target.Errored:
		return answer.Outcome
	case answer.ByDefault && (o.BusinessKey.Hash != nil || tool != nil && tool.Once != nil):
		return target.Unknown
	case answer.Finding != nil && answer.Finding.IsUnanswered: // The lookup has yet to have its say.
		return target.Unknown
	default:
		return target.Errored
	}
}

func (c *Change) setTargetError(answer target.Answer) {
	why := msg.TargetReportedError
	if answer.Message != "" {
		why = msg.Verbatim(answer.Message)
	}
	c.setError(CodeTargetError, why, cmp.Or(answer.Excerpt, answer.Problem))
	c.keepErrorContent(answer)
}

// keepErrorContent keeps an MCP server's whole error, which the agent then gets as it would directly.
func (c *Change) keepErrorContent(answer target.Answer) {
	if answer.ReportsError && answer.IsContent {
		c.Result, c.ResultIsContent = answer.Result, true
	}
}

func (c *Change) clearTargetError() {
	if c.HasTargetError() {
		c.Error, c.ErrorMessage = nil, msg.Message{}
		c.Result, c.ResultIsContent = nil, false
	}
}

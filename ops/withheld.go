package ops

import (
	"slices"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// quotingCodes are the refusals whose words can quote a call's parameters: the schema's, a rule's message, and a target's reply.
var quotingCodes = []fault.Code{fault.InvalidArguments, fault.ConditionFailed, fault.Unavailable}

// withoutOverwritten returns the refusal of an undo as its requester may see it. An agent learns nothing from it of the bound object.
func withoutOverwritten(link lifecycle.UndoLink, err error) error {
	refusal := fault.From(err)
	mayQuote := slices.Contains(quotingCodes, refusal.Code) || refusal.Message.ID == msg.UndoParamsFailed("").ID
	if link.ByPerson || !link.ShowsObject || !mayQuote {
		return err
	}
	return &fault.Error{Code: refusal.Code, Message: msg.UndoRefusalWithheld, RetryAfter: refusal.RetryAfter, Cause: refusal.Cause}
}

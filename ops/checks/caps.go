package checks

import (
	"bytes"

	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// maxLabel is how many characters of a cap's `by` are kept for people to read.
const maxLabel = 100

// caps charges the content to each cap that applies. The rules are in approvals.Charges.Reserve.
func (t *Trial) caps() error {
	shares, err := t.Call.CapShares()
	if err != nil {
		return err
	}
	var wanted approvals.Charges
	for _, share := range shares {
		wanted = append(wanted, t.charge(share))
	}
	isRevised := !bytes.Equal(t.Params, t.op.Revision.Params)
	t.Charges, err = t.op.Charges.Reserve(wanted, isRevised, t.readTotal)
	if err != nil {
		return err
	}
	if !t.Tier.NamesNobody() {
		return nil
	}
	if rule := t.Rule(); rule.NeedsPerson && len(rule.From) == 0 {
		return fault.New(fault.Forbidden, msg.RuleNamesNobody)
	}
	return nil
}

func (t *Trial) charge(share catalog.CapShare) approvals.Charge {
	storedAs := t.storedNames.Cap(share.Name)
	charge := approvals.Charge{
		Cap: share.Name, Subject: lifecycle.Fingerprint(storedAs, []byte(share.Subject)),
		Label: human.Shorten(share.Subject, maxLabel), Amount: share.Amount,
		Max: share.Max, Millis: share.Per.Milliseconds(), Refuses: share.Then == config.CapRefuses,
	}
	if storedAs != share.Name {
		charge.StoredAs = storedAs
	}
	return charge
}

func (t *Trial) readTotal(charge approvals.Charge) (decimal.Decimal, error) {
	if t.sources.CapTotal == nil {
		return decimal.Zero, lifecycle.ErrSlowReview
	}
	return t.sources.CapTotal(charge, t.op.ID)
}

// Rule is what the content needs, once it has passed the caps.
func (t *Trial) Rule() approvals.Rule {
	rule := RuleOf(t.Tier, t.op.Conversation)
	rule.NeedsPerson = len(t.Charges.Exceeded()) > 0 || t.op.IsUndo()
	rule.BarsGrant = rule.Grant.Scope != "" && t.barsGrant()
	rule.Directory, rule.CanSignIn = t.catalog.Directory, t.catalog.CanSignIn
	if t.op.NeedsRelease() {
		rule.NeedsPerson = rule.NeedsPerson || t.op.Floor > 0
		rule = rule.ForRelease(t.catalog.Roles.Operator)
	}
	if t.Egress.IsHeld() {
		rule = rule.ForEgress()
	}
	return rule
}

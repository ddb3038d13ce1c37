package catalog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/msg"
)

// defaultExpiry is approvals.DefaultExpiry, which this package lies below.
const defaultExpiry = 24 * time.Hour

// Tier is one tier of a tool's approval rule, with From filled in.
// In a Tool, From and Escalate.To may hold templates. In what Call.Tier returns, those are rendered.
type Tier struct {
	config.Approval
	// Key is its place in the configuration. The default tier has none.
	Key string
	// GrantScope is set if the tier allows grants. It changes with any setting of the tool, which so ends its grants.
	GrantScope string
	// Unless has the conditions of the tiers before it.
	Unless []string

	when             *expr.Expr
	because          *expr.Template
	from, escalateTo approverList
}

func (c *compiler) compileTiers(key string, t *Tool, scope expr.Scope) {
	fallback := config.Approval{Count: 1}
	if t.IsRead() {
		fallback.Count = 0
	}
	for i, approval := range append(slices.Clone(t.Approval), fallback) {
		tier := c.compileTier(index(key, i), approval, t, scope)
		if i < len(t.Approval) {
			tier.Key = index(key, i)
		}
		if tier.Grant != nil {
			tier.GrantScope = fingerprint(i, t.Name, t.Settings, t.Target.URL, t.Target.Account)
		}
		for _, earlier := range t.Tiers {
			tier.Unless = append(tier.Unless, string(earlier.When))
		}
		t.Tiers = append(t.Tiers, tier)
		if approval.When == "" {
			if i+1 < len(t.Approval) {
				c.Errorf(index(key, i+1), "can never match, because the tier before it has no `when`")
			}
			break
		}
	}
	c.findStandingApprovers(t)
}

func (c *compiler) compileTier(key string, approval config.Approval, t *Tool, scope expr.Scope) Tier {
	tier := Tier{Approval: approval, when: c.rule(key+".when", approval.When, t, scope)}
	tier.because = c.Template(key+".because", approval.Because, scope)
	if approval.From != nil && len(approval.From) == 0 {
		c.Errorf(key+".from", "is empty; name a group, or remove the key to ask roles.approver")
	}
	tier.from, tier.From = c.compileApprovers(key+".from", approval.From, scope)
	if len(tier.From) == 0 {
		tier.from.fixed, tier.From = c.Roles.Approver, c.Roles.Approver
	}
	switch {
	case len(tier.From) > 0:
	case approval.Count > 0:
		c.Warnf(key, "nobody can approve: give roles.approver, or `from`")
	case t.Labels.Has(config.Egress):
		c.Warnf(key, "a call that could send private data out needs an approval that nobody can give: give roles.approver, or `from`")
	case !t.IsRead():
		c.Warnf(key, "after a lost answer, a repeat of this write needs an approval that nobody can give: give roles.approver, or `from`")
	}
	if approval.Escalate != nil {
		tier.Escalate = &config.Escalate{After: approval.Escalate.After}
		tier.escalateTo, tier.Escalate.To = c.compileApprovers(key+".escalate.to", approval.Escalate.To, scope)
		if expires := cmp.Or(approval.Expires, defaultExpiry); tier.Escalate.After >= expires {
			c.Errorf(key+".escalate.after",
				"must be shorter than `expires`, which is %s, or the operation ends before it escalates", expires)
		}
	}
	c.checkApproversExist(key, tier)
	if approval.Grant != nil && approval.Count != 1 {
		c.Errorf(key+".grant", "needs `count: 1`, since a grant is one person's approval")
	}
	if approval.Fresh > 0 && approval.Fresh < time.Second {
		c.Errorf(key+".fresh", "must be at least 1s, since providers count in seconds")
	}
	return tier
}

// Tier returns the first tier of the approval rule that matches, with its approvers rendered.
func (c *Call) Tier() (Tier, error) {
	for _, tier := range c.Tiers {
		if matches, err := c.test(tier.when); err != nil {
			return Tier{}, c.ruleFailed(err)
		} else if matches {
			return c.withApprovers(tier)
		}
	}
	panic("the last tier has no condition")
}

// Because renders why the tier applies. It is empty if the tier does not say, or if that fails.
func (c *Call) Because(tier Tier) (string, error) {
	if tier.Because == "" {
		return "", nil
	}
	displays, _ := c.renderDisplays(nil)
	text, err := tier.because.TextWith(c.vars, moneyTexts(displays))
	return human.Shorten(text, MaxSummary), err
}

func (c *Call) ruleFailed(cause error) error {
	return &fault.Error{Code: fault.Forbidden, Message: msg.ApprovalRuleFailed.Then(c.garbledNote(cause)), Cause: cause}
}

func (c *Call) withApprovers(tier Tier) (_ Tier, err error) {
	tier.From, err = c.renderApprovers(tier.from)
	if err != nil {
		return Tier{}, err
	}
	if tier.NamesNobody() && tier.Count > 0 {
		return Tier{}, fault.New(fault.Forbidden, msg.RuleNamesNobody)
	}
	if tier.Escalate != nil {
		tier.Escalate = &config.Escalate{After: tier.Escalate.After}
		tier.Escalate.To, err = c.renderApprovers(tier.escalateTo)
	}
	return tier, err
}

// ApproverGroups lists everyone whom some rule names outright.
func (c *Catalog) ApproverGroups() []string {
	groups := slices.Clone(c.Roles.Approver)
	for _, tool := range c.Tools {
		for _, tier := range tool.Tiers {
			groups = slices.Concat(groups, tier.from.fixed, tier.escalateTo.fixed)
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

// HasGrantScope reports whether each tier that a grant of that scope covers is as it was when the grant was given.
func (c *Catalog) HasGrantScope(scope string) bool {
	for part := range strings.SplitSeq(scope, " ") {
		if !c.AnyTier(func(t Tier) bool { return t.GrantScope == part }) {
			return false
		}
	}
	return true
}

func (c *Catalog) AnyTier(test func(Tier) bool) bool {
	for _, tool := range c.Tools {
		if slices.ContainsFunc(tool.Tiers, test) {
			return true
		}
	}
	return false
}

// MayNeedPerson reports whether a tier, or the rule on egress, could have a call of the tool wait for approval.
func (t *Tool) MayNeedPerson() bool {
	return t.Labels.Has(config.Egress) || slices.ContainsFunc(t.Tiers, func(tier Tier) bool { return tier.Count > 0 })
}

// HasTemplates reports whether the tier may ask someone whom the configuration does not name.
func (t Tier) HasTemplates() bool { return len(t.templates()) > 0 }

func (t Tier) templates() []*expr.Template {
	return slices.Concat(t.from.templates, t.escalateTo.templates)
}

// NamesNobody reports whether the templates of a rendered tier gave no approver.
func (t Tier) NamesNobody() bool { return len(t.From) == 0 && len(t.from.templates) > 0 }

// couldAsk reports whether one of the tier's templates could give entry. One that begins with "email:" gives no group.
func (t Tier) couldAsk(entry string) bool {
	return slices.ContainsFunc(t.templates(), func(template *expr.Template) bool {
		return strings.HasPrefix(entry, "email:") || !strings.HasPrefix(template.Literal(), "email:")
	})
}

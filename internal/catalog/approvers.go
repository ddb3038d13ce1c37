package catalog

import (
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
)

// These bound what one list of approvers may render to. The length allows for any mail address.
const maxApprovers, maxApproverBytes = 100, 320

// approverList is a list of groups and "email:" addresses.
type approverList struct {
	fixed     []string
	templates []*expr.Template
}

// compileApprovers also returns the entries for people to read: the fixed ones normalized, and then the templates.
func (c *compiler) compileApprovers(key string, entries []string, scope expr.Scope) (approverList, []string) {
	var list approverList
	var written []string
	for i, entry := range entries {
		if !strings.Contains(entry, "{{") {
			list.fixed = append(list.fixed, entry)
			continue
		}
		list.templates = append(list.templates, c.Template(index(key, i), entry, scope))
		written = append(written, entry)
	}
	list.fixed = normalized(list.fixed)
	return list, slices.Concat(list.fixed, written)
}

// findStandingApprovers finds who may approve whatever an agent says: roles.approver, and all whom the tool's
// tiers name outright. An agent's own words can choose among them, and cannot add to them.
func (c *compiler) findStandingApprovers(t *Tool) {
	entries := slices.Clone(c.Roles.Approver)
	for _, tier := range t.Tiers {
		entries = slices.Concat(entries, tier.from.fixed, tier.escalateTo.fixed)
	}
	t.standingApprovers = normalized(entries)
	for _, tier := range t.Tiers {
		if len(entries) == 0 && slices.ContainsFunc(tier.templates(), isChosenByAgent) {
			c.Warnf(tier.Key,
				"nobody whom the agent names can approve, since only an approver counts: give roles.approver")
		}
	}
}

// isChosenByAgent reports whether the agent's own words can end up in the template's text.
func isChosenByAgent(template *expr.Template) bool {
	isAgents := func(origin string) bool {
		name, _, _ := strings.Cut(origin, ".")
		return name == "params" || name == "resource" || origin == "op" || origin == "op.operation_id"
	}
	hasAgents := func(e *expr.Expr) bool { return slices.ContainsFunc(e.Origins, isAgents) }
	return slices.ContainsFunc(template.Exprs, hasAgents)
}

// admit returns what stands for an entry that an agent chose. That matches only people who are approvers anyway.
func (t *Tool) admit(entry string) (admitted []string) {
	address, isAddress := strings.CutPrefix(entry, "email:")
	person, _ := t.catalog.Directory.Find(address)
	if slices.Contains(t.standingApprovers, entry) || isAddress && person.In(t.standingApprovers) {
		return []string{entry}
	}
	if plain, _ := identity.SplitCondition(entry); !isAddress || t.catalog.OIDC == nil || plain != entry {
		return nil
	}
	// Only their sign-in will show which groups they are in.
	for _, group := range t.standingApprovers {
		if !strings.HasPrefix(group, "email:") {
			admitted = append(admitted, identity.OnlyIn(entry, group))
		}
	}
	return admitted
}

func (c *Call) renderApprovers(list approverList) ([]string, error) {
	if len(list.templates) == 0 {
		return list.fixed, nil
	}
	entries, room := slices.Clone(list.fixed), maxApprovers-len(list.fixed)
	for _, template := range list.templates {
		named, err := c.renderEntries(template)
		if err != nil {
			return nil, c.ruleFailed(err)
		}
		room -= len(named)
		if room < 0 || slices.ContainsFunc(named, isUnstorable) {
			return nil, fault.New(fault.Forbidden, msg.RuleNamesTooMuch(maxApprovers, maxApproverBytes))
		}
		if !isChosenByAgent(template) {
			entries = append(entries, named...)
			continue
		}
		for _, entry := range named {
			entries = append(entries, c.admit(entry)...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(entries))), nil
}

func isUnstorable(entry string) bool {
	return len(entry) > maxApproverBytes || strings.ContainsRune(entry, 0)
}

// renderEntries gives none if the template's expressions give nothing. One that is a single expression may give a list.
func (c *Call) renderEntries(template *expr.Template) (entries []string, err error) {
	rendered, _, err := template.Render(c.garbled.Guard(c.vars, template.Exprs...))
	if err != nil {
		return nil, err
	}
	values, isList := rendered.([]any)
	if !isList {
		values = []any{rendered}
	}
	for _, value := range values {
		entry := identity.Normalize(expr.Format(value))
		if !slices.Contains([]string{"", "email:", identity.Normalize(template.Literal())}, entry) {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

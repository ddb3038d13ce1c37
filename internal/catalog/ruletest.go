package catalog

import (
	"slices"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/human"
)

// ruleRefusals are the codes with which rules can refuse a call.
var ruleRefusals = []string{
	string(fault.UnknownTool), string(fault.Forbidden), string(fault.InvalidArguments),
	string(fault.ConditionFailed), string(fault.CapExceeded),
}

// checkRuleTests finds the tests that could not be run. `countersign check` runs the others.
func (c *Catalog) checkRuleTests() {
	for i, test := range c.Tests {
		key := index("tests", i)
		c.checkExpectation(key+".expect", test.Expect)
		if test.Agent != "" {
			find(c, key+".agent", "agent", c.Agents, test.Agent)
		}
		for j, name := range test.Trail {
			find(c, index(key+".trail", j), "tool", c.Tools, name)
		}
		tool := find(c, key+".tool", "tool", c.Tools, test.Tool)
		if tool == nil {
			continue
		}
		if tool.Object == nil && c.Has(key+".object") {
			c.Errorf(key+".object", "is not used, since %s is bound to no object", tool.Name)
		}
		for _, name := range Names(test.Used) {
			if !slices.ContainsFunc(tool.Caps, func(limit *Cap) bool { return limit.Name == name }) {
				c.Errorf(key+".used."+name, "is not a cap on %s%s", tool.Name, human.Suggest(name, Names(c.Caps)))
			}
		}
	}
}

func (c *Catalog) checkExpectation(key string, expect config.Expectation) {
	switch {
	case (expect.Approvals == nil) == (expect.Refused == ""):
		c.Errorf(key, "needs exactly one of `approvals` and `refused`")
	case expect.Refused != "" && expect.From != nil:
		c.Errorf(key+".from", "goes with `approvals`; a refused call has no approvers")
	case expect.Refused != "":
		c.OneOf(key+".refused", expect.Refused, ruleRefusals...)
	}
}

package catalog

import (
	"errors"

	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/msg"
)

// Cap is a cap as it applies to one tool, against whose parameters its expressions are compiled.
type Cap struct {
	config.Cap
	Name string

	sum, by, when *expr.Expr
}

// CapShare is what one call counts for under one cap.
type CapShare struct {
	*Cap
	// Subject is the value of the cap's `by`.
	Subject string
	Amount  decimal.Decimal
}

func (c *Catalog) compileCaps() {
	for _, name := range Names(c.Caps) {
		source, key := c.Caps[name], "caps."+name
		c.checkName(key, name)
		c.OneOf(key+".then", source.Then, config.CapApproves, config.CapRefuses)
		for i, entry := range source.Tools {
			if tool := c.Tools[entry]; tool != nil && tool.IsRead() {
				c.Errorf(index(key+".tools", i), "%s is a read, which has no effect and so never counts", entry)
			}
		}
		tools := c.resolveTools(key+".tools", source.Tools)
		for _, toolName := range Names(tools) {
			if tool := tools[toolName]; !tool.IsRead() {
				tool.Caps = append(tool.Caps, c.compileCap(key, name, tool))
			}
		}
	}
}

// compileCap does not offer `now`, so that an operation counts the same at every check.
func (c *Catalog) compileCap(key, name string, tool *Tool) *Cap {
	source, scope := c.Caps[name], resourceScope
	if tool.Object != nil {
		scope = objectScope
	}
	tc, earlier := &compiler{Catalog: c, kind: tool.Target.kind, schema: tool.Schema}, len(c.Errors)
	compiled := &Cap{
		Cap: source, Name: name,
		sum:  tc.expr(key+".sum", source.Sum, scope),
		by:   tc.expr(key+".by", source.By, scope),
		when: tc.conditionWithoutNow(key+".when", source.When, scope),
	}
	if compiled.sum != nil && compiled.sum.IsBool() {
		c.Errorf(key+".sum", "`%s` is true or false, not an amount; a condition goes under `when`", compiled.sum.Source)
	}
	for i := earlier; i < len(c.Errors); i++ {
		c.Errors[i].Cause = "for the tool " + tool.Name + ", " + c.Errors[i].Cause
	}
	return compiled
}

// CapShares returns what the call counts for under each of its tool's caps that applies to it.
func (c *Call) CapShares() (shares []CapShare, err error) {
	for _, limit := range c.Caps {
		applies, err := c.test(limit.when)
		if err != nil {
			return nil, c.capFailed(limit, err)
		} else if !applies {
			continue
		}
		subject, subjectErr := c.textOf(limit.by, "")
		sum, sumErr := c.textOf(limit.sum, "1")
		if err := errors.Join(subjectErr, sumErr); err != nil {
			return nil, c.capFailed(limit, err)
		}
		amount, err := human.ParseAmount(sum)
		if errors.Is(err, human.ErrNegativeAmount) {
			return nil, fault.New(fault.InvalidArguments, msg.CapAmountNegative(limit.Name))
		} else if err != nil {
			return nil, fault.New(fault.InvalidArguments, msg.CapAmountUnreadable(limit.Name))
		}
		shares = append(shares, CapShare{Cap: limit, Subject: subject, Amount: amount})
	}
	return shares, nil
}

// textOf evaluates e to text, or returns byDefault if e is nil.
func (c *Call) textOf(e *expr.Expr, byDefault string) (string, error) {
	if e == nil {
		return byDefault, nil
	}
	value, _, err := e.Eval(c.garbled.Guard(c.vars, e))
	return expr.Format(value), err
}

func (c *Call) capFailed(limit *Cap, cause error) error {
	why := msg.CapFailed(limit.Name).Then(c.garbledNote(cause))
	return &fault.Error{Code: fault.Forbidden, Message: why, Cause: cause}
}
